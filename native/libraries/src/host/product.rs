//! Products of matrices on the CPU.
//!
//! Each function is `unsafe` for one reason: every element that the call describes must be valid host memory.

use gemm::Parallelism;
use half::{bf16, f16};
use rayon::prelude::*;

use super::{Narrow, Number, SHARED_WORK};
use crate::{Element, Gemm, Gemv, Matrix};

pub(super) fn element<T>(matrix: Matrix, batch: usize, row: usize, column: usize) -> *mut T {
    let steps = batch as isize * matrix.batch_stride
        + row as isize * matrix.row_stride
        + column as isize * matrix.column_stride;
    (matrix.address as *mut T).wrapping_offset(steps)
}

pub unsafe fn gemm(call: &Gemm) -> Result<(), String> {
    // SAFETY: as the caller says.
    unsafe {
        match call.input {
            Element::F32 => multiply::<f32>(call),
            Element::F64 => multiply::<f64>(call),
            Element::F16 => return (0..call.batch).try_for_each(|index| multiply_narrow::<f16>(call, index)),
            Element::Bf16 => return (0..call.batch).try_for_each(|index| multiply_narrow::<bf16>(call, index)),
            whole => return Err(format!("gemm cannot multiply {whole:?}")),
        }
    }
    Ok(())
}

/// The `gemm` crate does this on one thread, so bands of rows are spread over the threads here.
pub unsafe fn gemv(call: &Gemv) -> Result<(), String> {
    let whole = call.as_gemm();
    let rows = call.m.div_ceil(rayon::current_num_threads()).max(SHARED_WORK.div_ceil(call.n));
    let band = |first: usize| {
        let from = |matrix: Matrix| {
            let address =
                matrix.address.wrapping_add_signed((first * call.element.bytes()) as isize * matrix.row_stride);
            Matrix { address, ..matrix }
        };
        // SAFETY: the bands share no output; the caller vouches for the rest.
        unsafe { gemm(&Gemm { m: rows.min(call.m - first), a: from(whole.a), c: from(whole.c), ..whole }) }
    };
    if rows >= call.m { band(0) } else { (0..call.m).into_par_iter().step_by(rows).try_for_each(band) }
}

unsafe fn multiply<T: Number>(call: &Gemm) {
    let Gemm { batch, m, n, k, a, b, c, .. } = *call;
    let (alpha, beta) = (T::narrow(call.alpha), T::narrow(call.beta));
    let one = |index, parallelism| {
        let [a0, b0, c0] = [a, b, c].map(|matrix| element::<T>(matrix, index, 0, 0));
        // SAFETY: the products of a batch share no output; the caller vouches for the rest.
        // The crate names its scalars the other way round, and takes the column stride first.
        unsafe {
            #[rustfmt::skip]
            gemm::gemm(
                m, n, k,
                c0, c.column_stride, c.row_stride, beta.wide() != 0.0,
                a0, a.column_stride, a.row_stride,
                b0, b.column_stride, b.row_stride,
                beta, alpha, false, false, false, parallelism,
            );
        }
    };
    let work = [batch, m, n, k].into_iter().fold(1, usize::saturating_mul);
    if work < SHARED_WORK {
        (0..batch).for_each(|index| one(index, Parallelism::None));
    } else if batch >= 2 * rayon::current_num_threads() {
        (0..batch).into_par_iter().for_each(|index| one(index, Parallelism::None));
    } else {
        (0..batch).for_each(|index| one(index, Parallelism::Rayon(0)));
    }
}

/// A row-major copy in `f32`, or zeros if `read` is false.
unsafe fn widen<T: Narrow>(
    matrix: Matrix,
    index: usize,
    rows: usize,
    columns: usize,
    read: bool,
) -> Result<Vec<f32>, String> {
    let mut wide = Vec::new();
    wide.try_reserve_exact(rows * columns).map_err(|_| format!("no memory to widen a {rows} by {columns} matrix"))?;
    wide.resize(rows * columns, 0.0);
    if read {
        wide.par_chunks_mut(columns).with_min_len(SHARED_WORK.div_ceil(columns)).enumerate().for_each(
            |(row, values)| {
                for (column, value) in values.iter_mut().enumerate() {
                    // SAFETY: as the caller says.
                    *value = unsafe { *element::<T>(matrix, index, row, column) }.into();
                }
            },
        );
    }
    Ok(wide)
}

/// One product of a batch. The sums stay in `f32` until the end.
unsafe fn multiply_narrow<T: Narrow>(call: &Gemm, index: usize) -> Result<(), String> {
    let Gemm { m, n, k, .. } = *call;
    let rows_of = |start: *const f32, columns: usize| Matrix {
        address: start as usize,
        row_stride: columns as isize,
        column_stride: 1,
        batch_stride: 0,
    };
    // SAFETY: the copies outlive the product; the caller vouches for the rest.
    unsafe {
        let (a, b) = (widen::<T>(call.a, index, m, k, true)?, widen::<T>(call.b, index, k, n, true)?);
        let wide = Gemm { batch: 1, a: rows_of(a.as_ptr(), k), b: rows_of(b.as_ptr(), n), ..*call };
        if call.output == Element::F32 {
            multiply::<f32>(&Gemm {
                c: Matrix { address: element::<f32>(call.c, index, 0, 0) as usize, ..call.c },
                ..wide
            });
            return Ok(());
        }
        let mut c = widen::<T>(call.c, index, m, n, call.beta != 0.0)?;
        multiply::<f32>(&Gemm { c: rows_of(c.as_mut_ptr(), n), ..wide });
        c.par_chunks(n).with_min_len(SHARED_WORK.div_ceil(n)).enumerate().for_each(|(row, values)| {
            for (column, &value) in values.iter().enumerate() {
                *element(call.c, index, row, column) = T::rounded(value);
            }
        });
    }
    Ok(())
}

/// One matrix of a batch, as `faer` takes it.
///
/// # Safety
/// Its elements are valid host memory, and nothing else uses them while the result lives.
pub(super) unsafe fn view<'a, T>(matrix: Matrix, index: usize, [rows, columns]: [usize; 2]) -> faer::MatMut<'a, T> {
    // SAFETY: as the caller says.
    unsafe {
        let first = element::<T>(matrix, index, 0, 0);
        faer::MatMut::from_raw_parts_mut(first, rows, columns, matrix.row_stride, matrix.column_stride)
    }
}
