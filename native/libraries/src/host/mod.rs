//! The providers of the CPU engine. That of BLAS is the `gemm` crate, with loops of our own for vectors.

mod dense;
mod elimination;
mod fourier;
mod product;
mod real_fourier;
mod spectral;
mod vectors;

use std::sync::Arc;

use half::{bf16, f16};
use zonda_ze::{CommandList, NativeQueue, Order};

use crate::provider::Library;
use crate::{Call, Element};

pub use dense::Faer;
pub use fourier::RustFft;

/// Multiply-adds below which waking another thread costs more than it saves.
const SHARED_WORK: usize = 1 << 17;

pub struct Host;

trait Number: Copy + Send + Sync + 'static {
    fn wide(self) -> f64;
    fn narrow(value: f64) -> Self;
    /// `self + alpha·x`, in the precision that products of this type have.
    fn add_scaled(self, alpha: f64, x: Self) -> Self;
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            fn wide(self) -> f64 {
                self.into()
            }

            fn narrow(value: f64) -> Self {
                value as $ty
            }

            fn add_scaled(self, alpha: f64, x: Self) -> Self {
                self + alpha as $ty * x
            }
        }
    )*};
}

numbers!(f32, f64);

macro_rules! narrow_numbers {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            fn wide(self) -> f64 {
                self.to_f64()
            }

            fn narrow(value: f64) -> Self {
                Self::from_f64(value)
            }

            fn add_scaled(self, alpha: f64, x: Self) -> Self {
                Self::from_f32(self.to_f32().add_scaled(alpha, x.to_f32()))
            }
        }

        impl Narrow for $ty {
            fn rounded(value: f32) -> Self {
                Self::from_f32(value)
            }
        }
    )*};
}

/// A type whose products are summed in `f32`.
trait Narrow: Number + Into<f32> {
    fn rounded(value: f32) -> Self;
}

narrow_numbers!(f16, bf16);

/// Calls a function that is generic in the type of its elements.
macro_rules! typed {
    ($function:ident($call:ident)) => {
        match $call.element {
            Element::F16 => vectors::$function::<f16>($call),
            Element::Bf16 => vectors::$function::<bf16>($call),
            Element::F32 => vectors::$function::<f32>($call),
            Element::F64 => vectors::$function::<f64>($call),
            whole => return Err(format!("gemm has no vectors of {whole:?}")),
        }
    };
}

impl Library for Host {
    fn supports(&self, call: &Call) -> bool {
        match call {
            Call::Gemm(gemm) => gemm.has_usual_types(),
            Call::Fft(_) | Call::Lapack(_) | Call::SparseProduct(_) => false,
            _ => true,
        }
    }

    unsafe fn append(self: Arc<Self>, list: &mut CommandList, &call: &Call, order: Order<'_>) -> zonda_ze::Result<()> {
        // SAFETY: as the caller says.
        unsafe { list.append_callback(false, order, move |queue| self.enqueue(queue, &call)) }
    }
}

impl Host {
    /// # Safety
    /// The call is supported, and its memory is good until the queue has passed it.
    unsafe fn enqueue(&self, _: &NativeQueue, call: &Call) -> Result<(), String> {
        // SAFETY: the caller vouches for the operands, which on this engine are host memory.
        unsafe {
            match call {
                Call::Gemm(gemm) => product::gemm(gemm)?,
                Call::Gemv(gemv) => product::gemv(gemv)?,
                Call::Axpy(call) => typed!(axpy(call)),
                Call::Dot(call) => typed!(dot(call)),
                Call::Nrm2(call) => typed!(nrm2(call)),
                Call::Fft(_) | Call::Lapack(_) | Call::SparseProduct(_) => {
                    return Err(format!("gemm cannot do {call:?}"));
                }
            }
        }
        Ok(())
    }
}
