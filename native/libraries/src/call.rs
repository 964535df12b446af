//! The calls. Their shapes are checked, and no output overlaps an input, before they get here.
//!
//! BLAS rules hold: with `beta` 0 the output is not read, and with `alpha` 0 the inputs are not.

#[repr(i32)]
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Element {
    F16,
    F32,
    F64,
    Bf16,
    I8,
    I32,
    I64,
}

impl Element {
    pub fn bytes(self) -> usize {
        match self {
            Element::I8 => 1,
            Element::F16 | Element::Bf16 => 2,
            Element::F32 | Element::I32 => 4,
            Element::F64 | Element::I64 => 8,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        !matches!(self, Element::I8 | Element::I32 | Element::I64)
    }
}

/// The address of the first element, and strides in elements.
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    pub address: usize,
    pub row_stride: isize,
    pub column_stride: isize,
    /// 0 uses one input for the whole batch.
    pub batch_stride: isize,
}

impl Matrix {
    pub fn transposed(self) -> Matrix {
        Matrix { row_stride: self.column_stride, column_stride: self.row_stride, ..self }
    }
}

/// The address of the first element, and the stride in elements.
#[derive(Clone, Copy, Debug)]
pub struct Vector {
    pub address: usize,
    pub stride: isize,
}

impl Vector {
    fn as_column(self) -> Matrix {
        Matrix { address: self.address, row_stride: self.stride, column_stride: 1, batch_stride: 0 }
    }
}

/// `c = alpha·a·b + beta·c`, `batch` times, where `a` is `m` by `k` and `b` is `k` by `n`.
#[derive(Clone, Copy, Debug)]
pub struct Gemm {
    /// Products of 16-bit elements are summed in `F32`.
    pub input: Element,
    /// The same as `input`, or `F32` for 16-bit elements; `I32` for bytes.
    pub output: Element,
    /// Lets a provider round `F32` inputs to TF32.
    pub tf32: bool,
    pub batch: usize,
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub alpha: f64,
    pub beta: f64,
    pub a: Matrix,
    pub b: Matrix,
    pub c: Matrix,
}

/// `y = alpha·a·x + beta·y`, where `a` is `m` by `n`.
#[derive(Clone, Copy, Debug)]
pub struct Gemv {
    pub element: Element,
    pub m: usize,
    pub n: usize,
    pub alpha: f64,
    pub beta: f64,
    pub a: Matrix,
    pub x: Vector,
    pub y: Vector,
}

/// `y = alpha·x + y`.
#[derive(Clone, Copy, Debug)]
pub struct Axpy {
    pub element: Element,
    pub n: usize,
    pub alpha: f64,
    pub x: Vector,
    pub y: Vector,
}

#[derive(Clone, Copy, Debug)]
pub struct Dot {
    pub element: Element,
    pub n: usize,
    pub x: Vector,
    pub y: Vector,
    /// Where on the device the one element goes.
    pub result: usize,
}

/// The Euclidean length of `x`.
#[derive(Clone, Copy, Debug)]
pub struct Nrm2 {
    pub element: Element,
    pub n: usize,
    pub x: Vector,
    /// Where on the device the one element goes.
    pub result: usize,
}

/// The shape of a signal: a block of one to three axes that are transformed, with those before it and those after it.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Signal {
    pub outer: usize,
    pub rank: usize,
    pub sizes: [usize; 3],
    pub inner: usize,
}

/// Transforms packed floats or doubles, and scales the result by `alpha`. Complex numbers are pairs.
#[derive(Clone, Copy, Debug)]
pub struct Fft {
    pub element: Element,
    pub inverse: bool,
    /// Whether the signal is real. Its spectrum then has `n / 2 + 1` numbers along the last axis of the block, and an
    /// inverse may overwrite that.
    pub real: bool,
    pub signal: Signal,
    pub alpha: f64,
    pub input: usize,
    /// It may be the input, if both are complex.
    pub output: usize,
    pub workspace: usize,
}

/// LAPACK's routines, which work in place on `a`. Each is followed by its other operands. A vector is a column.
#[repr(i32)]
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Factoring {
    /// `getrf`: the pivots, as `I64`s from 1.
    Lu,
    /// `getrs`: pivots that swap nothing, and the right-hand sides, whose rows are already in the factors' order.
    LuSolve,
    /// `potrf`, on the lower triangle.
    Cholesky,
    /// `potrs`: the right-hand sides.
    CholeskySolve,
    /// `geqrf`: the reflections' scales.
    Qr,
    /// `orgqr`: those scales.
    QrBasis,
    /// `syevd`, of a finite matrix: the values.
    Eigh,
    /// `gesvd`, of a finite square: the values, `u` and `vᵀ`.
    Svd,
}

/// A routine on `batch` matrices of `m` by `n` floats or doubles, none of them empty. All operands are column-major.
#[derive(Clone, Copy, Debug)]
pub struct Lapack {
    pub routine: Factoring,
    pub element: Element,
    pub batch: usize,
    pub m: usize,
    pub n: usize,
    /// The columns of the last of the others.
    pub width: usize,
    pub a: Matrix,
    pub others: [Matrix; 3],
    /// An `I32` for each matrix, which becomes LAPACK's `info`.
    pub statuses: usize,
    pub workspace: usize,
}

/// `y = alpha·a·x + beta·y`, where `a` is `m` by `k` in compressed rows with `I32` indices, and `x` has `n` columns.
#[derive(Clone, Copy, Debug)]
pub struct SparseProduct {
    pub element: Element,
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub entries: usize,
    pub alpha: f64,
    pub beta: f64,
    pub row_starts: usize,
    pub columns: usize,
    pub values: usize,
    pub x: Matrix,
    pub y: Matrix,
    pub workspace: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Call {
    Gemm(Gemm),
    Gemv(Gemv),
    Axpy(Axpy),
    Dot(Dot),
    Nrm2(Nrm2),
    Fft(Fft),
    Lapack(Lapack),
    SparseProduct(SparseProduct),
}

impl Lapack {
    /// Where one matrix of the batch starts in an operand whose elements have so many bytes.
    pub(crate) fn address(matrix: Matrix, index: usize, bytes: usize) -> usize {
        matrix.address.wrapping_add_signed(matrix.batch_stride * (index * bytes) as isize)
    }
}

impl Gemm {
    /// The same product, as `cᵀ = bᵀ·aᵀ`.
    pub(crate) fn transposed(self) -> Gemm {
        Gemm { m: self.n, n: self.m, a: self.b.transposed(), b: self.a.transposed(), c: self.c.transposed(), ..self }
    }

    pub(crate) fn has_usual_types(&self) -> bool {
        self.input == self.output && self.input.is_float() || (self.input.bytes(), self.output) == (2, Element::F32)
    }
}

impl Gemv {
    pub(crate) fn as_gemm(self) -> Gemm {
        let Gemv { element, m, n, alpha, beta, a, x, y } = self;
        let (b, c) = (x.as_column(), y.as_column());
        Gemm { input: element, output: element, tf32: false, batch: 1, m, n: 1, k: n, alpha, beta, a, b, c }
    }
}
