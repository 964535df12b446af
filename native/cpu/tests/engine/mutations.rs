//! Damaged modules are built or refused, and nothing else happens. `ZONDA_SPIRV_CORPUS` names a folder of more modules,
//! and `ZONDA_MUTATIONS` how often each is damaged.

use fastrand::Rng;
use zonda_engine::{Error, Source};
use zonda_ir::Module;

use crate::generate::generate;

const HEADER_WORDS: usize = 5;

fn corpus() -> Vec<(String, Vec<u32>)> {
    let own = |seed| {
        let mut kernel = generate(seed).kernel;
        zonda_ir::passes::optimize(&mut kernel);
        (kernel.name.clone(), zonda_spirv::write(&Module { kernels: vec![kernel] }).unwrap())
    };
    let Some(folder) = std::env::var_os("ZONDA_SPIRV_CORPUS") else { return (0..8).map(own).collect() };
    let read = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.unwrap().path();
        let words = std::fs::read(&path).unwrap().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        (path.display().to_string(), words)
    };
    std::fs::read_dir(folder).unwrap().map(read).collect()
}

/// Mostly keeps instructions whole, so that the damage gets past the parser.
fn damage(words: &mut Vec<u32>, rng: &mut Rng) {
    let next = |&at: &usize| Some(at + (*words.get(at)? >> 16).max(1) as usize);
    let starts: Vec<_> = std::iter::successors(Some(HEADER_WORDS), next).take_while(|&at| at <= words.len()).collect();
    let Some(last) = starts.len().checked_sub(2) else { return };
    let [this, other] = [(); 2].map(|()| rng.usize(..=last)).map(|at| starts[at]..starts[at + 1]);
    let operand = rng.usize(this.start + usize::from(this.len() > 1)..this.end);
    match rng.u32(..10) {
        0 => drop(words.drain(this)),
        1 => drop(words.splice(this.start..this.start, words[other].to_vec())),
        2 => words[this.start] = words[this.start] & 0xffff_0000 | rng.u32(..370),
        3 => words[operand] = rng.choice([0, 1, 3, 64, 1 << 20, 1 << 31, u32::MAX]).unwrap(),
        4 => words[rng.usize(this)] ^= 1 << rng.u32(..32),
        5 => words[operand] = words[operand].wrapping_add_signed(rng.i32(-3..4)),
        6 => words[operand] = rng.u32(..200),
        7 if this.len() > 1 => {
            words[this.start] -= 1 << 16;
            words.remove(operand);
        }
        _ => words[operand] = words[rng.usize(other)],
    }
}

#[test]
fn damaged_modules_are_built_or_refused() {
    let device = zonda_cpu::discover().devices.remove(0);
    let build = |words: &[u32]| {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        device.build(Source::Spirv { bytes: &bytes, options: "", constants: &[] }).map(drop)
    };
    let count = std::env::var("ZONDA_MUTATIONS").map_or(150, |count| count.parse().unwrap());
    let (mut refused, mut failed) = (0, Vec::new());
    for (name, whole) in corpus() {
        assert_eq!(build(&whole), Ok(()), "{name}");
        for seed in 0..count {
            let (mut words, mut rng) = (whole.clone(), Rng::with_seed(seed));
            (0..rng.u32(1..4)).for_each(|_| damage(&mut words, &mut rng));
            match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| build(&words))) {
                Ok(Ok(())) => {}
                Ok(Err(Error::Build(_))) => refused += 1,
                _ => failed.push((name.clone(), seed)),
            }
        }
    }
    assert!(failed.is_empty() && refused > 0, "{refused} were refused; the seeds of those that failed: {failed:?}");
}
