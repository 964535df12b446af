//! Seeded random kernels. `ZONDA_RANDOM_SEEDS=FROM..TO` asks for other seeds.

use crate::generate::generate;
use crate::{all_options, compare};

#[test]
fn random_kernels_match_the_interpreter() {
    let asked = std::env::var("ZONDA_RANDOM_SEEDS").unwrap_or_else(|_| "0..60".to_owned());
    let (from, to) = asked.split_once("..").expect("the seeds are FROM..TO");
    let mut failed = Vec::new();
    for seed in from.parse::<u64>().unwrap()..to.parse().unwrap() {
        let case = generate(seed);
        zonda_ir::verify(&case.kernel).unwrap();
        let (mut options, vectors): (Vec<_>, Vec<_>) = all_options().into_iter().partition(|it| it.width == Some(1));
        options.extend(vectors.into_iter().skip(seed as usize % 3).step_by(3));
        if std::panic::catch_unwind(|| compare(&case.kernel, case.grid, &case.inputs, &options)).is_err() {
            failed.push((case.kernel.value_count(), seed));
        }
    }
    failed.sort_unstable();
    assert!(failed.is_empty(), "the sizes and seeds of the kernels that failed: {failed:?}");
}
