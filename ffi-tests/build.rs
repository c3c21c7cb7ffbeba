//! Compiles every file in c/ into the harness, and links it to the shared library.
//!
//! This crate does not depend on the library's, which would compile that a second time. It takes
//! the library from TUFF_LIBRARY, or from `cargo build --release`.

use std::path::{self, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=c");
    println!("cargo::rerun-if-changed=../include/tuff.h");
    println!("cargo::rerun-if-env-changed=TUFF_LIBRARY");

    let files = fs::read_dir("c")?.map(|entry| Ok(entry?.path()));
    let mut sources: Vec<PathBuf> = files.collect::<io::Result<_>>()?;
    sources.retain(|file| file.extension().is_some_and(|extension| extension == "c"));
    sources.sort();
    let objects = cc::Build::new()
        .files(sources)
        .include("../include")
        .std("c99")
        .opt_level(0)
        .define("_GNU_SOURCE", None)
        .flag("-pedantic")
        .warnings(true)
        .warnings_into_errors(true)
        .compile_intermediates();

    let library = env::var_os("TUFF_LIBRARY").unwrap_or("../target/release/libtuff.so".into());
    let folder = path::absolute(library)?.with_file_name("");
    let folder = folder.display();
    // Objects, not an archive: nothing refers to a case, so the linker would leave it out.
    let objects = objects.iter().map(|object| object.display().to_string());
    let paths = [format!("-L{folder}"), format!("-Wl,-rpath,{folder}")];
    for argument in objects.chain(paths).chain(["-ltuff", "-lm", "-lc"].map(String::from)) {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}
