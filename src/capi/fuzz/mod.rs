//! Fuzz targets for all that Tuff reads back from storage; `make fuzz` runs them. Each panics if
//! the library misbehaves.

mod cache;
mod import;

#[cfg(feature = "fuzz")]
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    use std::sync::LazyLock;
    // One program serves both targets, since an instrumented build is slow.
    static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
        // The first call silences panics, and the fuzzer's own hook must see them.
        let hook = std::panic::take_hook();
        super::handle::tuff_release(0);
        std::panic::set_hook(hook);
        match std::env::var("TUFF_FUZZ_TARGET").as_deref() {
            Ok("cache") => cache::run,
            Ok("import") => |input| _ = import::run(input),
            _ => panic!("set TUFF_FUZZ_TARGET to cache or import"),
        }
    });
    TARGET(input);
});
