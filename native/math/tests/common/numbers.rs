//! Numbers that find faults in arithmetic.

use fastrand::Rng;

pub const EDGES: [f64; 14] = [
    0.0,
    5e-324,
    f64::MIN_POSITIVE,
    0.5,
    1.0,
    1.5,
    2.5,
    2147483648.0,
    4503599627370496.0,
    9223372036854775808.0,
    f32::MAX as f64,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];

pub fn samples() -> usize {
    std::env::var("ZONDA_MATH_SAMPLES").map_or(10_000, |count| count.parse().unwrap())
}

/// Runs of ones and zeros make the ties and the carries that random bits nearly never do.
pub fn pattern(random: &mut Rng) -> u64 {
    let runs = (0..random.u32(1..4)).fold(0, |bits, _| bits ^ u64::MAX >> random.u32(..64));
    [random.u64(..), runs, !runs, random.u64(..) & !runs, random.u64(..) >> random.u32(..64)][random.usize(..5)]
}

pub fn double(random: &mut Rng, near: u64) -> u64 {
    let exponents = [0, 0x7fe, 0x3ff, 0x3ff - 126, near >> 52 & 0x7ff, random.u64(..0x7ff)];
    let exponent = exponents[random.usize(..6)].saturating_add_signed(random.i64(-64..64) >> random.u32(..7));
    let size = match random.u32(..8) {
        0 => EDGES[random.usize(..EDGES.len())].to_bits().saturating_add_signed(random.i64(-1..=1)),
        1 => near.wrapping_add_signed(random.i64(-3..=3)),
        _ => exponent.min(0x7ff) << 52 | pattern(random) & ((1 << 52) - 1),
    };
    size ^ u64::from(random.bool()) << 63
}
