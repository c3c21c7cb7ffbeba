//! Prints a C header. The arguments are cbindgen's configuration, and then source files. Each file
//! becomes a section, under the first paragraph of its module's documentation.

use std::error::Error;

use cbindgen::{Builder, Config};

const SECTIONS: &str = "// SECTIONS";

fn generate(builder: Builder) -> Result<String, Box<dyn Error>> {
    let mut text = Vec::new();
    builder.generate()?.write(&mut text);
    Ok(String::from_utf8(text)?)
}

fn section(whole: &Config, path: &str) -> Result<String, Box<dyn Error>> {
    let source = std::fs::read_to_string(path)?;
    let mut config = whole.clone();
    (config.header, config.include_guard, config.cpp_compat) = (None, None, false);
    (config.includes, config.sys_includes) = (Vec::new(), Vec::new());
    // cbindgen would leave out a type that no function of this file uses.
    let declared = |line: &str| {
        let rest = line.strip_prefix("pub type ").or(line.strip_prefix("pub struct "))?;
        rest.split(' ').next().filter(|name| name.starts_with("tuff_")).map(String::from)
    };
    config.export.include = source.lines().filter_map(declared).collect();
    let items = generate(Builder::new().with_config(config).with_src(path))?;

    let heading = source.lines().map_while(|line| line.strip_prefix("//! "));
    let heading: String = heading.map(|line| format!("// {line}\n")).collect();
    let rule = format!("// {}\n", "=".repeat(97));
    Ok(format!("{rule}{heading}{rule}\n{}\n\n", items.trim()))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let mut config = Config::from_file(arguments.next().ok_or("usage: CONFIG FILE...")?)?;
    let sections = arguments.map(|path| section(&config, &path)).collect::<Result<String, _>>()?;
    config.after_includes = Some(SECTIONS.into());
    let (open, close) = ("extern \"C\" {", "}");
    let for_cpp = |line: &str| format!("#ifdef __cplusplus\n{line}\n#endif");
    let body = format!("\n{}\n\n{sections}{}", for_cpp(open), for_cpp(close));
    print!("{}", generate(Builder::new().with_config(config))?.replace(SECTIONS, &body));
    Ok(())
}
