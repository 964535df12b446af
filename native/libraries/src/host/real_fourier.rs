//! Fourier transforms of rows of reals on the CPU, by the `realfft` crate, which builds on `rustfft`.

use std::sync::Arc;

use rayon::prelude::*;
use realfft::{ComplexToReal, FftError, RealFftPlanner, RealToComplex};
use rustfft::FftNum;
use rustfft::num_complex::Complex;

use super::Number;
use super::fourier::PIECE;
use crate::Fft;
use crate::recent::Recent;

/// By their length.
#[derive(Default)]
pub(super) struct RealPlans<T> {
    forward: Recent<usize, Arc<dyn RealToComplex<T>>>,
    inverse: Recent<usize, Arc<dyn ComplexToReal<T>>>,
}

impl<T: FftNum + Number> RealPlans<T> {
    /// # Safety
    /// Every element that the call describes is valid host memory, and its input and output are apart.
    pub unsafe fn transform(&self, call: &Fft) -> Result<(), String> {
        let (n, alpha) = (call.signal.sizes[0], T::narrow(call.alpha));
        // SAFETY: as the caller says.
        let outcome = unsafe {
            if call.inverse {
                let plan = self.inverse.get(n, || Ok(RealFftPlanner::new().plan_fft_inverse(n)))?;
                each_row(call, [n / 2 + 1, n], plan.make_scratch_vec(), |from, to: &mut [T], scratch| {
                    plan.process_with_scratch(from, to, scratch)?;
                    to.iter_mut().for_each(|number| *number = *number * alpha);
                    Ok(())
                })
            } else {
                let plan = self.forward.get(n, || Ok(RealFftPlanner::new().plan_fft_forward(n)))?;
                each_row(call, [n, n / 2 + 1], plan.make_scratch_vec(), |from: &mut [T], to, scratch| {
                    from.iter_mut().for_each(|number| *number = *number * alpha);
                    plan.process_with_scratch(from, to, scratch)
                })
            }
        };
        outcome.map_err(|error| error.to_string())
    }
}

/// The crate overwrites what it reads, so `run` gets a copy of each row of the input.
///
/// # Safety
/// The call's input and output are rows of these types and lengths.
unsafe fn each_row<From: Copy + Sync, To: Send, T: FftNum>(
    call: &Fft,
    [read, written]: [usize; 2],
    scratch: Vec<Complex<T>>,
    run: impl Fn(&mut [From], &mut [To], &mut [Complex<T>]) -> Result<(), FftError> + Sync,
) -> Result<(), FftError> {
    let rows = call.signal.outer;
    // SAFETY: as the caller says.
    let (input, output) = unsafe {
        (
            std::slice::from_raw_parts(call.input as *const From, rows * read),
            std::slice::from_raw_parts_mut(call.output as *mut To, rows * written),
        )
    };
    let pairs = input.par_chunks(read).zip(output.par_chunks_mut(written)).with_min_len(PIECE.div_ceil(read));
    pairs.try_for_each_init(
        || (Vec::new(), scratch.clone()),
        |(copy, scratch), (from, to)| {
            from.clone_into(copy);
            run(copy, to, scratch)
        },
    )
}
