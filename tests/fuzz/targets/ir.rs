#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    zonda_fuzz::ir(bytes);
});
