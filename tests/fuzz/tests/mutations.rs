//! The fuzzer's targets, with a few thousand seeded changes of bytes.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use fastrand::Rng;
use zonda_fuzz::ClassPath;

const MUTATIONS: u64 = 700;

static SEEDS: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("seeds");
    _ = fs::remove_dir_all(&folder);
    zonda_fuzz::write_seeds(&folder);
    folder
});

fn damage(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let [at, other] = [(); 2].map(|()| rng.usize(..bytes.len()));
    match rng.u32(..8) {
        0 => _ = bytes.remove(at),
        1 => bytes.insert(at, bytes[other]),
        2 => bytes[at] = rng.u8(..),
        3 | 4 => bytes[at] = bytes[at].wrapping_add_signed(rng.i8(-4..5)),
        _ => bytes[at] = bytes[other],
    }
}

fn survives(name: &str, target: impl Fn(&[u8]) -> bool) {
    for entry in fs::read_dir(SEEDS.join(name)).unwrap() {
        let path = entry.unwrap().path();
        let whole = fs::read(&path).unwrap();
        assert!(target(&whole), "{path:?} is refused");
        let mut refused = 0;
        for seed in 0..MUTATIONS {
            let (mut bytes, mut rng) = (whole.clone(), Rng::with_seed(seed));
            (0..rng.u32(1..3)).for_each(|_| damage(&mut bytes, &mut rng));
            let Ok(accepted) = catch_unwind(AssertUnwindSafe(|| target(&bytes))) else {
                let kept = SEEDS.join(format!("failed-{name}"));
                fs::write(&kept, bytes).unwrap();
                panic!("the input is in {kept:?}");
            };
            refused += u64::from(!accepted);
        }
        assert!(refused > 0 && refused < MUTATIONS, "{refused} mutations of {path:?} are refused");
    }
}

#[test]
fn the_spirv_reader_survives() {
    survives("spirv", zonda_fuzz::spirv);
}

#[test]
fn the_ir_parser_survives() {
    survives("ir", zonda_fuzz::ir);
}

#[test]
fn the_class_file_front_end_survives() {
    let classes = ClassPath::read(&SEEDS.join("classes"));
    survives("class_file", |bytes| zonda_fuzz::class_file(bytes, &classes));
}
