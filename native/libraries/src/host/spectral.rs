//! Eigenvalues and singular values on the CPU, by the `faer` crate. The matrices of a batch are spread over the threads.

use std::sync::Arc;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::{evd, svd};
use faer::traits::RealField;
use faer::{MatMut, Par};
use rayon::prelude::*;
use zonda_ze::{CommandList, Order};

use super::SHARED_WORK;
use super::product::element;
use crate::provider::Library;
use crate::{Call, Element, Matrix, Spectral};

pub struct Faer;

impl Library for Faer {
    fn supports(&self, call: &Call) -> bool {
        matches!(call, Call::Spectral(Spectral { element: Element::F32 | Element::F64, m: 1.., n: 1.., .. }))
    }

    unsafe fn append(self: Arc<Self>, list: &mut CommandList, &call: &Call, order: Order<'_>) -> zonda_ze::Result<()> {
        // SAFETY: the caller vouches for the operands, which on this engine are host memory.
        unsafe {
            list.append_callback(false, order, move |_| match call {
                Call::Spectral(call) if call.element == Element::F32 => decompose::<f32>(&call),
                Call::Spectral(call) => decompose::<f64>(&call),
                _ => Err(format!("faer cannot do {call:?}")),
            })
        }
    }
}

/// # Safety
/// Every element that the call describes is valid host memory.
unsafe fn decompose<T: RealField>(call: &Spectral) -> Result<(), String> {
    let Spectral { batch, m, n, .. } = *call;
    let (k, thin) = (m.min(n), svd::ComputeSvdVectors::Thin);
    let room = match call.v {
        Some(_) => svd::svd_scratch::<T>(m, n, thin, thin, Par::Seq, Default::default()),
        None => evd::self_adjoint_evd_scratch::<T>(n, evd::ComputeEigenvectors::Yes, Par::Seq, Default::default()),
    };
    let one = |buffer: &mut Option<MemBuffer>, index: usize| {
        let stack =
            MemStack::new(buffer.as_mut().ok_or_else(|| format!("no memory to decompose a {m} by {n} matrix"))?);
        // SAFETY: the matrices of a batch share no output, and `a` is only read; the caller vouches for the rest.
        let view = |matrix: Matrix, rows, columns| unsafe {
            let first = element::<T>(matrix, index, 0, 0);
            MatMut::from_raw_parts_mut(first, rows, columns, matrix.row_stride, matrix.column_stride)
        };
        let (a, u) = (view(call.a, m, n), Some(view(call.u, m, k)));
        let values = view(call.values, k, 1).col_mut(0).as_diagonal_mut();
        let converged = match call.v {
            Some(v) => {
                svd::svd(a.as_ref(), values, u, Some(view(v, n, k)), Par::Seq, stack, Default::default()).is_ok()
            }
            None => evd::self_adjoint_evd(a.as_ref(), values, u, Par::Seq, stack, Default::default()).is_ok(),
        };
        converged.then_some(()).ok_or_else(|| "faer did not converge; try the provider built-in".to_string())
    };
    (0..batch)
        .into_par_iter()
        .with_min_len(SHARED_WORK.div_ceil(m * n * k))
        .try_for_each_init(|| MemBuffer::try_new(room).ok(), one)
}
