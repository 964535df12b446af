//! The provider of LAPACK's routines on the CPU, which rests on the `faer` crate.

use std::sync::Arc;

use zonda_ze::{CommandList, Order};

use super::elimination::eliminate;
use super::spectral::decompose;
use crate::provider::Library;
use crate::{Call, Element, Factoring, Lapack};

/// The built-in kernels are faster with a batch of smaller matrices.
const LEAST_SIDE: usize = 8;

pub struct Faer;

impl Library for Faer {
    fn supports(&self, call: &Call) -> bool {
        let Call::Lapack(call) = call else { return false };
        match call.routine {
            Factoring::Eigh | Factoring::Svd => true,
            Factoring::Lu | Factoring::LuSolve => call.batch == 1 || call.m.min(call.n) >= LEAST_SIDE,
            _ => false,
        }
    }

    unsafe fn append(self: Arc<Self>, list: &mut CommandList, &call: &Call, order: Order<'_>) -> zonda_ze::Result<()> {
        // SAFETY: the caller vouches for the operands, which on this engine are host memory.
        unsafe {
            list.append_callback(false, order, move |_| match call {
                Call::Lapack(call @ Lapack { routine: Factoring::Lu | Factoring::LuSolve, .. }) => {
                    if call.element == Element::F32 {
                        eliminate::<f32>(&call)
                    } else {
                        eliminate::<f64>(&call)
                    }
                    Ok(())
                }
                Call::Lapack(call) if call.element == Element::F32 => decompose::<f32>(&call),
                Call::Lapack(call) => decompose::<f64>(&call),
                _ => Err(format!("faer cannot do {call:?}")),
            })
        }
    }
}
