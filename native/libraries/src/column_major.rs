//! Calls in the form that every vendor's BLAS takes: column-major matrices, positive strides and 32-bit sizes.

use crate::{Call, Element, Matrix, Vector};

/// A matrix or a vector. A vector's `leading` is its increment.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Operand {
    pub address: usize,
    pub batch_stride: i64,
    pub leading: i32,
    pub transposed: bool,
}

#[repr(i32)]
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Routine {
    /// `c = alpha·a·b + beta·c`.
    Gemm,
    /// The same, where `a` is stored as `m` by `n`, and `b` and `c` are vectors.
    Gemv,
    /// `c += alpha·a`, over `n`.
    Axpy,
    /// `c = a·b`, over `n`.
    Dot,
    /// `c = |a|`, over `n`.
    Nrm2,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Classic {
    pub routine: Routine,
    pub input: Element,
    pub output: Element,
    pub tf32: bool,
    pub batch: i32,
    pub m: i32,
    pub n: i32,
    pub k: i32,
    pub alpha: f64,
    pub beta: f64,
    pub a: Operand,
    pub b: Operand,
    pub c: Operand,
}

fn size(value: usize) -> Option<i32> {
    value.try_into().ok()
}

/// The stride of an axis of one element says nothing, so it is ignored.
fn as_stored(matrix: Matrix, rows: usize, columns: usize, batch: usize) -> Option<Operand> {
    let leading = if columns > 1 { usize::try_from(matrix.column_stride).ok()? } else { rows };
    let batch_stride = if batch > 1 { matrix.batch_stride as i64 } else { 0 };
    let fits = (rows == 1 || matrix.row_stride == 1) && leading >= rows && batch_stride >= 0;
    fits.then_some(Operand { address: matrix.address, batch_stride, leading: size(leading)?, transposed: false })
}

fn either_way(matrix: Matrix, rows: usize, columns: usize, batch: usize) -> Option<Operand> {
    let transposed = || Some(Operand { transposed: true, ..as_stored(matrix.transposed(), columns, rows, batch)? });
    as_stored(matrix, rows, columns, batch).or_else(transposed)
}

fn vector(vector: Vector, n: usize) -> Option<Operand> {
    let leading = if n > 1 { vector.stride.try_into().ok().filter(|&stride| stride > 0)? } else { 1 };
    Some(Operand { address: vector.address, leading, ..Operand::default() })
}

impl Classic {
    /// `None` if a vendor's library cannot express the call. No size is zero.
    pub fn of(call: &Call) -> Option<Classic> {
        let blank = |routine, element, n| {
            let [a, b, c] = [Operand::default(); 3];
            let (input, output, n) = (element, element, size(n)?);
            Some(Classic {
                routine,
                input,
                output,
                tf32: false,
                batch: 1,
                m: 1,
                n,
                k: 1,
                alpha: 1.0,
                beta: 0.0,
                a,
                b,
                c,
            })
        };
        let of_vectors = |routine, element, n| blank(routine, element, n).filter(|_| element.bytes() > 2);
        let scalar = |address| Operand { address, leading: 1, ..Operand::default() };
        Some(match *call {
            Call::Gemm(gemm) => {
                let stored = as_stored(gemm.c, gemm.m, gemm.n, gemm.batch).is_some();
                let g = Some(if stored { gemm } else { gemm.transposed() })
                    .filter(|g| g.has_usual_types() || g.input == Element::I8)?;
                Classic {
                    output: g.output,
                    tf32: g.tf32 && g.input == Element::F32,
                    batch: size(g.batch)?,
                    m: size(g.m)?,
                    k: size(g.k)?,
                    alpha: g.alpha,
                    beta: g.beta,
                    a: either_way(g.a, g.m, g.k, g.batch)?,
                    b: either_way(g.b, g.k, g.n, g.batch)?,
                    c: as_stored(g.c, g.m, g.n, g.batch)?,
                    ..blank(Routine::Gemm, g.input, g.n)?
                }
            }
            Call::Gemv(g) if g.element.bytes() == 2 => Classic::of(&Call::Gemm(g.as_gemm()))?,
            Call::Gemv(g) => {
                let (a, b, c) = (either_way(g.a, g.m, g.n, 1)?, vector(g.x, g.n)?, vector(g.y, g.m)?);
                let (m, n) = if a.transposed { (g.n, g.m) } else { (g.m, g.n) };
                Classic { m: size(m)?, alpha: g.alpha, beta: g.beta, a, b, c, ..blank(Routine::Gemv, g.element, n)? }
            }
            Call::Axpy(v) => Classic {
                alpha: v.alpha,
                a: vector(v.x, v.n)?,
                c: vector(v.y, v.n)?,
                ..of_vectors(Routine::Axpy, v.element, v.n)?
            },
            Call::Dot(v) => Classic {
                a: vector(v.x, v.n)?,
                b: vector(v.y, v.n)?,
                c: scalar(v.result),
                ..of_vectors(Routine::Dot, v.element, v.n)?
            },
            Call::Nrm2(v) => {
                Classic { a: vector(v.x, v.n)?, c: scalar(v.result), ..of_vectors(Routine::Nrm2, v.element, v.n)? }
            }
            Call::Fft(_) | Call::Lapack(_) | Call::SparseProduct(_) => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Gemm;

    fn matrix(address: usize, row_stride: isize, column_stride: isize) -> Matrix {
        Matrix { address, row_stride, column_stride, batch_stride: 0 }
    }

    fn product(a: Matrix, b: Matrix, c: Matrix) -> Option<Classic> {
        let (input, output) = (Element::F32, Element::F32);
        Classic::of(&Call::Gemm(Gemm {
            input,
            output,
            tf32: false,
            batch: 1,
            m: 2,
            n: 3,
            k: 5,
            alpha: 1.0,
            beta: 0.0,
            a,
            b,
            c,
        }))
    }

    #[test]
    fn a_row_major_product_swaps_its_operands() {
        let call = product(matrix(100, 5, 1), matrix(200, 1, 8), matrix(300, 3, 1)).unwrap();
        assert_eq!((call.m, call.n, call.k, call.c.leading), (3, 2, 5, 3));
        assert_eq!(call.a, Operand { address: 200, batch_stride: 0, leading: 8, transposed: true });
        assert_eq!(call.b, Operand { address: 100, batch_stride: 0, leading: 5, transposed: false });
    }

    #[test]
    fn stepped_reversed_and_broadcast_matrices_have_no_classic_form() {
        for a in [matrix(100, 10, 2), matrix(100, -5, 1), matrix(100, 0, 1)] {
            assert!(product(a, matrix(200, 3, 1), matrix(300, 3, 1)).is_none());
        }
    }
}
