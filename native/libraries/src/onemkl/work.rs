//! The calls that oneMKL takes, in the form that the shims read.

use crate::column_major::{Classic, Operand};
use crate::{Call, Element, Factoring, Fft, Lapack, Matrix, Signal, SparseProduct};

/// A batch has one stride. With axes on both sides of the block, each outer index takes a call of its own.
const MAX_TRANSFORMS: usize = 16;
/// Each matrix of a batch takes a call, so smaller ones are faster all at once, in the built-in kernels.
const LEAST_IN_BATCH: usize = 128;

const _: () = assert!(
    matches!(
        [size_of::<Classic>(), size_of::<Transform>(), size_of::<Factors>(), size_of::<Product>()],
        [120, 64, 152, 112]
    ),
    "the shims have the same structures"
);

#[derive(Clone, Copy, Debug)]
pub enum Work {
    Blas(Classic),
    /// The transform is made `count` times, so many bytes apart.
    Dft {
        transform: Transform,
        input: usize,
        output: usize,
        count: usize,
        bytes: usize,
    },
    Lapack(Factors),
    Sparse(Product),
}

/// All that a plan depends on.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    element: Element,
    pub real: bool,
    inverse: bool,
    in_place: bool,
    rank: usize,
    sizes: [usize; 3],
    batch: usize,
    /// Along the last axis. If it is 1, the signals follow each other; else they are interleaved.
    stride: usize,
    scale: f64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factors {
    routine: Factoring,
    element: Element,
    batch: usize,
    m: usize,
    n: usize,
    width: usize,
    operands: [Operand; 4],
    statuses: usize,
    workspace: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Product {
    element: Element,
    m: usize,
    n: usize,
    k: usize,
    entries: usize,
    alpha: f64,
    beta: f64,
    row_starts: usize,
    columns: usize,
    values: usize,
    x: usize,
    y: usize,
    /// From one row to the next.
    x_stride: usize,
    y_stride: usize,
}

impl Work {
    pub fn of(call: &Call) -> Option<Work> {
        match *call {
            Call::Fft(fft) => of_fft(fft),
            Call::Lapack(lapack) => of_lapack(lapack).map(Work::Lapack),
            Call::SparseProduct(product) => of_sparse(product).map(Work::Sparse),
            _ => Classic::of(call).filter(suits_blas).map(Work::Blas),
        }
    }
}

impl Transform {
    pub fn placed(self, in_place: bool) -> Transform {
        Transform { in_place, ..self }
    }
}

fn suits_blas(call: &Classic) -> bool {
    match call.input {
        // Its scales are floats, and its sums do not wrap, so none may overflow.
        Element::I8 => (call.alpha, call.beta) == (1.0, 0.0) && call.k < 1 << 17,
        // It does not promise to add in floats when the result has 16 bits.
        _ => call.output.bytes() > 2,
    }
}

fn of_fft(Fft { element, inverse, real, signal, alpha, input, output, .. }: Fft) -> Option<Work> {
    let (Signal { outer, rank, sizes, inner }, complex) = (signal, 2 * element.bytes());
    let (count, batch) = if inner == 1 { (1, outer) } else { (outer, inner) };
    let in_place = !real && input == output;
    let transform = Transform { element, real, inverse, in_place, rank, sizes, batch, stride: inner, scale: alpha };
    let bytes = sizes.iter().product::<usize>() * inner * complex;
    let suits = (inner == 1 || !real) && count <= MAX_TRANSFORMS && (input | output).is_multiple_of(complex);
    suits.then_some(Work::Dft { transform, input, output, count, bytes })
}

fn of_lapack(call: Lapack) -> Option<Factors> {
    let Lapack { routine, element, batch, m, n, width, a, others: [b, c, d], statuses, workspace } = call;
    let operand = |it: Matrix| {
        // The stride of a single column says nothing.
        let leading = it.column_stride.max(m as isize).try_into().ok()?;
        Some(Operand { address: it.address, batch_stride: it.batch_stride as i64, leading, transposed: false })
    };
    let operands = [operand(a)?, operand(b)?, operand(c)?, operand(d)?];
    let suits = batch == 1 || m.min(n) >= LEAST_IN_BATCH;
    suits.then_some(Factors { routine, element, batch, m, n, width, operands, statuses, workspace })
}

fn of_sparse(call: SparseProduct) -> Option<Product> {
    let SparseProduct { element, m, n, k, entries, alpha, beta, row_starts, columns, values, x, y, .. } = call;
    let stride = |it: Matrix, rows| {
        let stride = if rows == 1 { n } else { it.row_stride.try_into().ok()? };
        (stride >= n && (n == 1 || it.column_stride == 1)).then_some(stride)
    };
    let (x_stride, y_stride, x, y) = (stride(x, k)?, stride(y, m)?, x.address, y.address);
    let product =
        Product { element, m, n, k, entries, alpha, beta, row_starts, columns, values, x, y, x_stride, y_stride };
    (n > 0 && entries > 0 && alpha != 0.0).then_some(product)
}
