//! The sound inputs that damage starts from.

use std::fs;
use std::path::Path;
use std::process::Command;

use zonda_ir::Module;

const TEXTS: [&str; 3] = [
    include_str!("../../../native/spirv/tests/kernels/arithmetic.zir"),
    include_str!("../../../native/spirv/tests/kernels/control.zir"),
    include_str!("../../../native/spirv/tests/kernels/groups.zir"),
];
const FROM_CLANG: &[u8] = include_bytes!("../../../java/zonda/src/test/resources/dev/zonda/levelzero/kernels.spv");

/// Fills a folder for each target, and `classes` with what the Java kernels refer to.
pub fn write_seeds(folder: &Path) {
    let [ir, spirv, kernels, classes] = ["ir", "spirv", "class_file", "classes"].map(|name| {
        fs::create_dir_all(folder.join(name)).unwrap();
        folder.join(name)
    });
    fs::write(spirv.join("clang"), FROM_CLANG).unwrap();
    for (index, text) in TEXTS.iter().enumerate() {
        let words = zonda_spirv::write(&text.parse::<Module>().unwrap()).unwrap();
        fs::write(ir.join(index.to_string()), text).unwrap();
        fs::write(spirv.join(index.to_string()), Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())))
            .unwrap();
    }
    // Asked as it runs, since another checkout may share the cached build.
    let source = Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").expect("cargo runs this")).join("Seeds.java");
    run(Command::new("javac").args(["-g", "-d"]).args([&classes, &source]));
    run(Command::new("java").arg("-cp").arg(&classes).arg("Seeds").args([&classes, &kernels]));
}

fn run(command: &mut Command) {
    assert!(command.status().expect("a JDK should be on the path").success(), "{command:?} failed");
}
