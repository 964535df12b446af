//! Complex Fourier transforms on the CPU, by the `rustfft` crate.

use std::sync::Arc;

use rayon::prelude::*;
use rustfft::num_complex::Complex;
use rustfft::{FftDirection, FftNum, FftPlanner};
use zonda_ze::{CommandList, Order};

use super::Number;
use super::real_fourier::RealPlans;
use crate::provider::Library;
use crate::recent::Recent;
use crate::{Call, Element, Fft, Signal};

/// The crate does each transform on one thread. Beyond this, the built-in kernels are faster, since they use them all.
const LONGEST: usize = 1 << 18;
/// About how many numbers a thread takes at a time.
pub(super) const PIECE: usize = 1 << 13;
/// So many columns are gathered together, so that whole cache lines are used.
const COLUMNS: usize = 8;

/// By their length and direction.
type Plans<T> = Recent<(usize, FftDirection), Arc<dyn rustfft::Fft<T>>>;

#[derive(Default)]
pub struct RustFft {
    floats: Plans<f32>,
    doubles: Plans<f64>,
    real_floats: RealPlans<f32>,
    real_doubles: RealPlans<f64>,
}

impl Library for RustFft {
    fn supports(&self, call: &Call) -> bool {
        let Call::Fft(Fft { real, signal: Signal { rank: 1, sizes: [1..=LONGEST, ..], inner, .. }, .. }) = *call else {
            return false;
        };
        !real || inner == 1
    }

    unsafe fn append(self: Arc<Self>, list: &mut CommandList, &call: &Call, order: Order<'_>) -> zonda_ze::Result<()> {
        // SAFETY: the caller vouches for the operands, which on this engine are host memory.
        unsafe {
            list.append_callback(false, order, move |_| match call {
                Call::Fft(fft) if fft.real && fft.element == Element::F32 => self.real_floats.transform(&fft),
                Call::Fft(fft) if fft.real => self.real_doubles.transform(&fft),
                Call::Fft(fft) if fft.element == Element::F32 => transform(&self.floats, &fft),
                Call::Fft(fft) => transform(&self.doubles, &fft),
                _ => Err(format!("rustfft cannot do {call:?}")),
            })
        }
    }
}

/// # Safety
/// Every element that the call describes is valid host memory.
unsafe fn transform<T: FftNum + Number>(plans: &Plans<T>, call: &Fft) -> Result<(), String> {
    let Signal { outer, sizes: [n, ..], inner, .. } = call.signal;
    let direction = if call.inverse { FftDirection::Inverse } else { FftDirection::Forward };
    let plan = plans.get((n, direction), || Ok(FftPlanner::new().plan_fft(n, direction)))?;
    let (alpha, zero) = (T::narrow(call.alpha), Complex::new(T::zero(), T::zero()));
    // Each piece is some neighbouring rows, or else some neighbouring columns of one block.
    let (lines, blocks, step) = if inner == 1 { (outer, 1, n) } else { (inner, outer, 1) };
    let share = PIECE.div_ceil(n).max(if inner == 1 { 1 } else { COLUMNS }).min(lines.max(1));
    let per_block = lines.div_ceil(share);
    let buffers = || (vec![zero; if inner == 1 { 0 } else { share * n }], vec![zero; plan.get_inplace_scratch_len()]);
    let run = |(gathered, scratch): &mut (Vec<_>, Vec<_>), piece: usize| {
        let first = piece % per_block * share;
        let (count, start) = (share.min(lines - first), piece / per_block * n * inner + first * step);
        // SAFETY: the pieces share no element; the caller vouches for the rest.
        unsafe {
            let [from, to] = [call.input, call.output].map(|address| (address as *mut Complex<T>).add(start));
            if inner == 1 {
                to.copy_from(from, count * n);
                let rows = std::slice::from_raw_parts_mut(to, count * n);
                plan.process_with_scratch(rows, scratch);
                if call.alpha != 1.0 {
                    rows.iter_mut().for_each(|number| *number = number.scale(alpha));
                }
                return;
            }
            for j in 0..n {
                (0..count).for_each(|line| gathered[line * n + j] = *from.add(j * inner + line));
            }
            plan.process_with_scratch(&mut gathered[..count * n], scratch);
            for j in 0..n {
                (0..count).for_each(|line| *to.add(j * inner + line) = gathered[line * n + j].scale(alpha));
            }
        }
    };
    match blocks * per_block {
        1 => run(&mut buffers(), 0),
        pieces => (0..pieces).into_par_iter().for_each_init(buffers, run),
    }
    Ok(())
}
