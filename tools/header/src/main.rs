//! Prints include/tuff.h. Run it from the project's root.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let config = cbindgen::Config::from_file("cbindgen.toml")?;
    let header = cbindgen::Builder::new().with_config(config).with_src("src/capi/mod.rs");
    header.generate()?.write(std::io::stdout());
    Ok(())
}
