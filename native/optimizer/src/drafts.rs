//! Lets the first launch of a loop on a GPU run a *draft*: untuned code, which gives the same bits.
//!
//! A GPU's driver takes up to a second over tuned code, and many kernels run only once. A launch that comes again is tuned.

use parking_lot::Mutex;
use zonda_ir::Op;
use zonda_kernel::{Effort, Extent, Form, points_in};

use crate::facts::{ITEMS_PER_UNIT, Scale};
use crate::pipeline::{self, Launch};
use crate::schedule::size_on_device;
use crate::{Facts, Program, Shares};

/// The draft of a larger body takes long to compile too, and its tuned code has few copies of it.
const MAX_SIZE: usize = 600;
/// With more instructions for each work-item of a busy GPU, a draft could run for longer than tuning takes.
const MAX_WORK: u64 = 1 << 24;
/// Once a loop has had this many kinds of launch, it is clearly worth tuning.
const MAX_DRAFTED: usize = 16;

/// The facts of the launches that have run a draft.
#[derive(Default)]
pub struct Drafted(Mutex<Vec<Facts>>);

impl Program {
    /// For a launch whose tuned code is not there yet: the facts to compile a draft for, if it should run one. It is told so
    /// only once for the same facts.
    pub fn draft(
        &self,
        facts: &Facts,
        scalars: &[u64],
        extent: Extent,
        effort: Effort,
        is_reshaped: bool,
    ) -> Option<Facts> {
        let lanes = u64::from(self.target.capabilities.compute_units.max(1)) * ITEMS_PER_UNIT;
        let is_short = points_in(extent).div_ceil(lanes).saturating_mul(effort.instructions) <= MAX_WORK;
        // A schedule decides how shared sums are grouped.
        let may_draft = is_short && facts.shares == Shares::default() && self.has_drafts();
        let transposes = || pipeline::transposes(self, &Launch { target: &self.target, facts, scalars, extent });
        if !(may_draft && (facts.scale.work.is_some() || is_reshaped || transposes())) {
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
        let kernel = &self.parallel.body.kernel;
        let insts = || kernel.blocks.iter().flat_map(|block| &block.insts).map(|&inst| &kernel[inst]);
        // With fast math, a draft's arithmetic could give other bits than that of the launches after it.
        let only_moves_floats = || {
            insts().all(|it| !it.ty.is_float() || matches!(it.op, Op::Load { .. } | Op::Select(..) | Op::Convert(..)))
        };
        let is_exact = matches!(target.form, Form::ForEach(_)) && (!target.options.fast_math || only_moves_floats());
        let would_gain = !target.capabilities.cpu && !target.capabilities.software_subnormals;
        let is_free = !tuning.once && !tuning.eager && tuning.forced.is_empty();
        is_exact && would_gain && is_free && insts().map(|it| size_on_device(&it.op)).sum::<usize>() <= MAX_SIZE
    }
}
