#![no_main]

use std::sync::LazyLock;

use zonda_fuzz::ClassPath;

static CLASSES: LazyLock<ClassPath> = LazyLock::new(|| ClassPath::read("classes".as_ref()));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    zonda_fuzz::class_file(bytes, &CLASSES);
});
