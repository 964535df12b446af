//! Lets the first launch of a loop on a GPU run a *draft*: untuned code, which gives the same bits.
//!
//! A GPU's driver takes up to a second over tuned code, and many kernels run only once. A launch that comes again is tuned.

use parking_lot::Mutex;
use zonda_kernel::{Effort, Extent, Form, points_in};

use crate::facts::{ITEMS_PER_UNIT, Scale};
use crate::schedule::size_on_device;
use crate::{Facts, Program, Shares};

/// The draft of a larger body takes long to compile too, and its tuned code has few copies of it.
const MAX_SIZE: usize = 600;
/// With more instructions for each work-item of a busy GPU, a draft could run for longer than tuning takes.
const MAX_WORK: u64 = 1 << 22;
/// Once a loop has had this many kinds of launch, it is clearly worth tuning.
const MAX_DRAFTED: usize = 16;

/// The facts of the launches that have run a draft.
#[derive(Default)]
pub struct Drafted(Mutex<Vec<Facts>>);

impl Program {
    /// For a launch whose tuned code is not there yet: the facts to compile a draft for, if it should run one. It is told so
    /// only once for the same facts.
    pub fn draft(&self, facts: &Facts, extent: Extent, effort: Effort, is_reshaped: bool) -> Option<Facts> {
        let lanes = u64::from(self.target.capabilities.compute_units.max(1)) * ITEMS_PER_UNIT;
        let is_short = points_in(extent).div_ceil(lanes).saturating_mul(effort.instructions) <= MAX_WORK;
        // A schedule decides how shared sums are grouped.
        let suits = (facts.scale.work.is_some() || is_reshaped) && facts.shares == Shares::default();
        if !(suits && is_short && self.has_drafts()) {
            return None;
        }
        let mut drafted = self.drafted.0.lock();
        (drafted.len() < MAX_DRAFTED && !drafted.contains(facts)).then(|| {
            drafted.push(facts.clone());
            Facts { scale: Scale::default(), ..facts.clone() }
        })
    }

    fn has_drafts(&self) -> bool {
        let Program { target, tuning, .. } = self;
        // With fast math, a draft would give other bits than the launches after it.
        let is_exact = matches!(target.form, Form::ForEach(_)) && !target.options.fast_math;
        let would_gain = !target.capabilities.cpu && !target.capabilities.software_subnormals;
        let is_free = !tuning.once && !tuning.eager && tuning.forced.is_empty();
        let kernel = &self.parallel.body.kernel;
        let sizes = kernel.blocks.iter().flat_map(|block| &block.insts).map(|&inst| size_on_device(&kernel[inst].op));
        is_exact && would_gain && is_free && sizes.sum::<usize>() <= MAX_SIZE
    }
}
