//! Eigenvalues and singular values on the CPU, by the `faer` crate. The matrices of a batch are spread over the threads.

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::{evd, svd, temp_mat_scratch, temp_mat_zeroed};
use faer::mat::AsMatMut;
use faer::traits::RealField;
use rayon::prelude::*;

use super::SHARED_WORK;
use super::product::view;
use crate::{Factoring, Lapack, Matrix};

/// # Safety
/// Every element that the call describes is valid host memory.
pub(super) unsafe fn decompose<T: RealField>(call: &Lapack) -> Result<(), String> {
    let (Lapack { batch, m, n, others: [values, u, vt], .. }, thin) = (*call, svd::ComputeSvdVectors::Thin);
    let room = match call.routine {
        Factoring::Svd => svd::svd_scratch::<T>(n, n, thin, thin, Par::Seq, Default::default()),
        _ => evd::self_adjoint_evd_scratch::<T>(n, evd::ComputeEigenvectors::Yes, Par::Seq, Default::default())
            .and(temp_mat_scratch::<T>(n, n)),
    };
    let one = |buffer: &mut Option<MemBuffer>, index: usize| {
        let stack =
            MemStack::new(buffer.as_mut().ok_or_else(|| format!("no memory to decompose a {m} by {n} matrix"))?);
        // SAFETY: the matrices of a batch share no element; the caller vouches for the rest.
        let view = |matrix: Matrix, rows, columns| unsafe { view::<T>(matrix, index, [rows, columns]) };
        let (a, values) = (view(call.a, n, n), view(values, n, 1).col_mut(0).as_diagonal_mut());
        let converged = if call.routine == Factoring::Svd {
            let (u, v) = (view(u, n, n), view(vt, n, n).transpose_mut());
            svd::svd(a.as_ref(), values, Some(u), Some(v), Par::Seq, stack, Default::default()).is_ok()
        } else {
            let (mut copy, stack) = temp_mat_zeroed::<T, _, _>(n, n, stack);
            let mut copy = copy.as_mat_mut();
            copy.copy_from(a.as_ref());
            evd::self_adjoint_evd(copy.as_ref(), values, Some(a), Par::Seq, stack, Default::default()).is_ok()
        };
        converged.then_some(()).ok_or_else(|| "faer did not converge; try the provider built-in".to_string())
    };
    (0..batch)
        .into_par_iter()
        .with_min_len(SHARED_WORK.div_ceil(n * n * n))
        .try_for_each_init(|| MemBuffer::try_new(room).ok(), one)
}
