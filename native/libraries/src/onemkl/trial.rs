//! Small calls with known results. A part of oneMKL is used on a device only once it has got its own right there.
//!
//! oneMKL has other code for each kind of processor, needs Intel's OpenCL driver for transforms even on Level Zero,
//! and does not promise that sums of bytes are exact.

use crate::{Call, Element, Factoring, Fft, Gemm, Lapack, Matrix, Signal, SparseProduct};

pub struct Trial {
    /// What the memory starts as. The result is at its start.
    pub memory: Vec<u32>,
    /// Takes the addresses of that memory and of a workspace.
    pub call: fn(usize, usize) -> Call,
    pub is_right: fn(&[u32]) -> bool,
}

const FLOAT: Element = Element::F32;

fn bits<const N: usize>(floats: [f32; N]) -> Vec<u32> {
    floats.map(f32::to_bits).into()
}

fn starts_with(memory: &[u32], expected: &[f32]) -> bool {
    memory.iter().zip(expected).all(|(&bits, expected)| (f32::from_bits(bits) - expected).abs() < 1e-4)
}

fn by_columns(address: usize, rows: usize) -> Matrix {
    Matrix { address, row_stride: 1, column_stride: rows as isize, batch_stride: 0 }
}

/// The sums would be wrong if pairs of products saturated in 16 bits, or if they passed through floats.
pub fn bytes() -> Trial {
    const SIDE: usize = 64;
    const DEPTH: usize = 2049;
    let call = |at, _| {
        let (b, c) = (by_columns(at + 4 * SIDE * SIDE, DEPTH), by_columns(at, SIDE));
        let (input, output, a, m, n, k) = (Element::I8, Element::I32, b.transposed(), SIDE, SIDE, DEPTH);
        Call::Gemm(Gemm { input, output, tf32: false, batch: 1, m, n, k, alpha: 1.0, beta: 0.0, a, b, c })
    };
    Trial {
        memory: vec![u32::from_ne_bytes([127; 4]); SIDE * SIDE + SIDE * DEPTH / 4],
        call,
        is_right: |memory| memory[..SIDE * SIDE] == [127 * 127 * DEPTH as u32; SIDE * SIDE],
    }
}

pub fn transform() -> Trial {
    let call = |at, workspace| {
        let (signal, element) = (Signal { outer: 1, rank: 1, sizes: [4, 1, 1], inner: 1 }, FLOAT);
        Call::Fft(Fft { element, inverse: false, real: false, signal, alpha: 1.0, input: at, output: at, workspace })
    };
    Trial {
        memory: bits([1.0, 0.0, 2.0, 0.0, 3.0, 0.0, 4.0, 0.0]),
        call,
        is_right: |memory| starts_with(memory, &[10.0, 0.0, -2.0, 2.0, -2.0, 0.0, -2.0, -2.0]),
    }
}

/// Its last number becomes the status.
pub fn factoring() -> Trial {
    let call = |at, workspace| {
        let (routine, element, a, statuses) = (Factoring::Cholesky, FLOAT, by_columns(at, 2), at + 16);
        Call::Lapack(Lapack {
            routine,
            element,
            batch: 1,
            m: 2,
            n: 2,
            width: 0,
            a,
            others: [a; 3],
            statuses,
            workspace,
        })
    };
    Trial {
        memory: bits([4.0, 2.0, 0.0, 10.0, 1.0]),
        call,
        is_right: |memory| starts_with(memory, &[2.0, 1.0, 0.0, 3.0]) && memory[4] == 0,
    }
}

/// The output starts as NaNs, since it must not be read.
pub fn sparse_product() -> Trial {
    let call = |at, workspace| {
        let [y, x, values, columns, row_starts] = [0, 4, 8, 12, 16].map(|word| at + 4 * word);
        let [x, y] = [x, y].map(|address| by_columns(address, 2));
        let (element, m, n, k, entries, alpha, beta) = (FLOAT, 2, 1, 2, 4, 1.0, 0.0);
        let product =
            SparseProduct { element, m, n, k, entries, alpha, beta, row_starts, columns, values, x, y, workspace };
        Call::SparseProduct(product)
    };
    let floats = [[f32::NAN; 4], [1.0, 10.0, 0.0, 0.0], [1.0, 2.0, 3.0, 4.0]].map(bits).concat();
    Trial {
        memory: [floats, vec![0, 1, 1, 0], vec![0, 2, 4]].concat(),
        call,
        is_right: |memory| starts_with(memory, &[21.0, 34.0]),
    }
}
