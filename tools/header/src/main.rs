//! Prints the C header for a configuration and a module, the two arguments.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [config, module] = &arguments[..] else { return Err("usage: CONFIG MODULE".into()) };
    let config = cbindgen::Config::from_file(config)?;
    let header = cbindgen::Builder::new().with_config(config).with_src(module);
    header.generate()?.write(std::io::stdout());
    Ok(())
}
