//! Tells the linker what rustc leaves out.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        let major = env!("CARGO_PKG_VERSION_MAJOR");
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libtuff.so.{major}");
        #[cfg(unix)]
        link_soname(major);
        // Its worker threads last as long as the process, so its code must too.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}

/// A program that is linked in the target folder looks there for the SONAME.
#[cfg(unix)]
fn link_soname(major: &str) {
    let out = std::env::var("OUT_DIR").expect("cargo sets it");
    // It is there already after the first build.
    _ = std::os::unix::fs::symlink("libtuff.so", format!("{out}/../../../libtuff.so.{major}"));
}
