//! Eigenvalues and singular values on the CPU, by the `faer` crate. The matrices of a batch are spread over the threads.

use std::sync::Arc;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::{evd, svd, temp_mat_scratch, temp_mat_zeroed};
use faer::mat::AsMatMut;
use faer::traits::RealField;
use faer::{MatMut, Par};
use rayon::prelude::*;
use zonda_ze::{CommandList, Order};

use super::SHARED_WORK;
use super::product::element;
use crate::provider::Library;
use crate::{Call, Element, Factoring, Lapack, Matrix};

pub struct Faer;

impl Library for Faer {
    fn supports(&self, call: &Call) -> bool {
        matches!(call, Call::Lapack(Lapack { routine: Factoring::Eigh | Factoring::Svd, .. }))
    }

    unsafe fn append(self: Arc<Self>, list: &mut CommandList, &call: &Call, order: Order<'_>) -> zonda_ze::Result<()> {
        // SAFETY: the caller vouches for the operands, which on this engine are host memory.
        unsafe {
            list.append_callback(false, order, move |_| match call {
                Call::Lapack(call) if call.element == Element::F32 => decompose::<f32>(&call),
                Call::Lapack(call) => decompose::<f64>(&call),
                _ => Err(format!("faer cannot do {call:?}")),
            })
        }
    }
}

/// # Safety
/// Every element that the call describes is valid host memory.
unsafe fn decompose<T: RealField>(call: &Lapack) -> Result<(), String> {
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
        let view = |matrix: Matrix, rows, columns| unsafe {
            let first = element::<T>(matrix, index, 0, 0);
            MatMut::from_raw_parts_mut(first, rows, columns, matrix.row_stride, matrix.column_stride)
        };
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
