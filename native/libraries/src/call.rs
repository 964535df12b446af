//! The calls. Their shapes are checked, and no output overlaps an input, before they get here.
//!
//! BLAS rules hold: with `beta` 0 the output is not read, and with `alpha` 0 the inputs are not.

#[repr(i32)]
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Element {
    F16,
    F32,
    F64,
    Bf16,
}

impl Element {
    pub fn bytes(self) -> usize {
        match self {
            Element::F16 | Element::Bf16 => 2,
            Element::F32 => 4,
            Element::F64 => 8,
        }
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
    /// The same as `input`, or `F32` for 16-bit elements.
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

/// Transforms packed complex numbers in the shape `outer` by `n` by `inner` along `n`, and scales them by `alpha`.
#[derive(Clone, Copy, Debug)]
pub struct Fft {
    pub element: Element,
    pub inverse: bool,
    pub outer: usize,
    pub n: usize,
    pub inner: usize,
    pub alpha: f64,
    pub input: usize,
    /// It may be the input.
    pub output: usize,
}

/// `a = u·diag(values)·vᵀ`, `batch` times, where `a` is `m` by `n` and finite. The values are a column.
#[derive(Clone, Copy, Debug)]
pub struct Spectral {
    pub element: Element,
    pub batch: usize,
    pub m: usize,
    pub n: usize,
    pub a: Matrix,
    pub values: Matrix,
    pub u: Matrix,
    /// For singular values, largest first. Without it `a` is symmetric, and its eigenvalues come smallest first.
    pub v: Option<Matrix>,
}

#[derive(Clone, Copy, Debug)]
pub enum Call {
    Gemm(Gemm),
    Gemv(Gemv),
    Axpy(Axpy),
    Dot(Dot),
    Nrm2(Nrm2),
    Fft(Fft),
    Spectral(Spectral),
}

impl Gemm {
    /// The same product, as `cᵀ = bᵀ·aᵀ`.
    pub(crate) fn transposed(self) -> Gemm {
        Gemm { m: self.n, n: self.m, a: self.b.transposed(), b: self.a.transposed(), c: self.c.transposed(), ..self }
    }

    pub(crate) fn has_usual_types(&self) -> bool {
        self.input == self.output || (self.input.bytes(), self.output) == (2, Element::F32)
    }
}

impl Gemv {
    pub(crate) fn as_gemm(self) -> Gemm {
        let Gemv { element, m, n, alpha, beta, a, x, y } = self;
        let (b, c) = (x.as_column(), y.as_column());
        Gemm { input: element, output: element, tf32: false, batch: 1, m, n: 1, k: n, alpha, beta, a, b, c }
    }
}
