//! What happens when iterations share an element.
//!
//! An update such as `a[e] += v` is made atomic, unless it is proved that no two iterations write one element. Some other
//! ways of changing an element are retried until no other iteration has come between. Any other conflict that follows from
//! the launch's numbers is searched for before the launch, which is then refused. Those that depend on data are watched
//! for as the kernel runs, if that is asked for.

mod atomize;
mod forks;
mod overwrites;
mod race;
mod rehearsal;
mod retries;
mod search;
mod shadows;
mod truths;
mod updates;
mod watch;

use std::sync::OnceLock;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use zonda_ir::analysis::Analyses;
use zonda_ir::{AtomicOp, Op, Value};
use zonda_kernel::{Extent, Form, ParallelLoop, Target, points_in};

pub use self::atomize::atomize;
pub use self::forks::separate;
pub use self::race::Race;
pub use self::rehearsal::{Buffers, Word};
use self::retries::Retry;
use self::shadows::Layout;
pub use self::shadows::{Shadowed, race_table};
use self::updates::{Finder, Update};
use crate::proofs::{Apartness, Origin, Origins, used_values};
use crate::{Bits, Tuning};

/// A smaller launch is over before gathering could pay.
const LEAST_GATHERED: u64 = 4096;
/// The sizes of a group's own copy of a buffer, in bytes.
const COPY_SIZES: [u32; 5] = [1 << 8, 1 << 10, 1 << 12, 1 << 14, 1 << 15];

/// What code may assume of how a launch's iterations share. The default is right only where they do not.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Shares {
    /// The bindings whose updates must be atomic. A table's stands for its rows.
    pub(crate) contended: Bits,
    /// Whether the launch is large, and has atomics that could be gathered.
    pub(crate) gathers: bool,
    /// The bindings that each group may keep a copy of, each with a size in bytes that its buffer does not exceed.
    pub(crate) copies: Vec<(usize, u32)>,
    /// Whether the code looks for conflicts as it runs. It then takes a [`race_table`] as one more binding.
    pub watched: bool,
}

impl Shares {
    pub(crate) fn common(&self, other: &Shares) -> Shares {
        let copies = self.copies.iter().copied().filter(|copy| other.copies.contains(copy)).collect();
        Shares {
            contended: self.contended.union(&other.contended),
            gathers: self.gathers && other.gathers,
            copies,
            watched: self.watched,
        }
    }

    pub(crate) fn strength(&self) -> i64 {
        i64::from(self.gathers) + self.copies.len() as i64 - i64::from(self.contended.count())
    }
}

pub struct Sharing {
    pub updates: Vec<Update>,
    retries: Vec<Retry>,
    /// The bindings that have either.
    updated: Vec<Origin>,
    /// Those that nothing touches but updates or atomics of one kind whose old values go unused, each with the size of
    /// an element, and whether any of those is no atomic yet.
    accumulated: Vec<(Origin, u32, bool)>,
    apartness: Apartness,
    /// A hash of the numbers of each launch in which the search has found nothing.
    cleared: Mutex<FxHashSet<u64>>,
    shadows: OnceLock<Layout>,
}

impl Sharing {
    pub fn new(parallel: &ParallelLoop, analyses: &Analyses, target: &Target) -> Sharing {
        let origins = Origins::new(&parallel.body);
        let finder = Finder::new(analyses, &origins);
        let updates = finder.as_ref().map(Finder::updates).unwrap_or_default();
        let retried = finder.as_ref().filter(|_| !target.options.unchecked);
        let mut retries = retried.map(|it| it.retries(&updates)).unwrap_or_default();
        let is_wide = |value: &Value| analyses.kernel.ty(*value).bits() == 64;
        retries.retain(|it| target.capabilities.int64_atomics || !is_wide(&analyses.kernel[it.store].op.operands()[1]));
        let of_retries = retries.iter().flat_map(|retry| &retry.origins);
        let mut updated = Vec::from_iter(updates.iter().flat_map(|update| &update.origins).chain(of_retries).copied());
        updated.sort_unstable();
        updated.dedup();
        // No race is searched for in these, so all that matters is whether their updates must be atomic.
        let only = (target.options.unchecked || matches!(target.form, Form::Groups(_))).then_some(&updated[..]);
        let apartness = Apartness::new(parallel, analyses, &origins, target.form, only);
        let accumulated = accumulated(analyses, &origins, &updates);
        Sharing {
            updates,
            retries,
            updated,
            accumulated,
            apartness,
            cleared: Mutex::default(),
            shadows: OnceLock::new(),
        }
    }

    /// Also says whether the launch may have a race. `shared` is that of its [`Facts`](crate::Facts), and `bytes` gives
    /// the size of a binding's buffer.
    pub fn shares(
        &self,
        (target, tuning): (&Target, &Tuning),
        (scalars, extent): (&[u64], Extent),
        shared: &Bits,
        bytes: impl Fn(usize) -> Option<u64>,
    ) -> (Shares, bool) {
        let (meetings, mut shares) = (self.apartness.meetings(scalars, extent), Shares::default());
        let aliased = self.updated.iter().filter(|origin| shared.contains(origin.binding)).count();
        for origin in &self.updated {
            // A row may be in its table twice, or two updated arrays may be one.
            let is_doubled = shared.contains(origin.binding) && (origin.indirect || aliased > 1);
            if is_doubled || meetings.writing.contains(origin.binding) {
                shares.contended.insert(origin.binding);
            }
        }

        let (device, total) = (&target.capabilities, points_in(extent));
        let mut room = device.local_memory_bytes.saturating_sub(1 << 10);
        for &(origin, element, is_plain) in self.accumulated.iter().filter(|_| tuning.eager || total >= LEAST_GATHERED)
        {
            if shared.contains(origin.binding) || is_plain && !shares.contended.contains(origin.binding) {
                continue;
            }
            shares.gathers = true;
            // Each group clears and hands on its whole copy, so it should have several iterations for each element.
            let is_worth = |size: u32| tuning.eager || u64::from(size / element * device.compute_units) * 8 <= total;
            let bytes = bytes(origin.binding).filter(|_| !origin.indirect).unwrap_or(u64::MAX);
            let size = COPY_SIZES.into_iter().find(|&size| bytes <= size.into());
            if let Some(size) = size.filter(|&size| size <= room && is_worth(size)) {
                shares.copies.push((origin.binding, size));
                room -= size;
            }
        }
        // The work-items of a group may share, since they can wait for each other. Only watching them can tell.
        let (is_checked, has_groups) = (!target.options.unchecked, matches!(target.form, Form::Groups(_)));
        let may_race = is_checked && !has_groups && (meetings.any || shared.count() > 0);
        shares.watched = tuning.watches && (may_race || is_checked && has_groups);
        (shares, may_race)
    }
}

fn accumulated(analyses: &Analyses, origins: &Origins, updates: &[Update]) -> Vec<(Origin, u32, bool)> {
    let kernel = analyses.kernel;
    let used = std::cell::LazyCell::new(|| used_values(kernel, &analyses.cfg));
    let update_of = |inst: Value| updates.iter().find(|it| it.load == inst || it.store == inst);
    let mut all = std::collections::BTreeMap::<Origin, Vec<(Option<AtomicOp>, u32, bool)>>::new();
    for access in analyses.accesses() {
        let op = match kernel[access.inst].op {
            Op::Atomic { op, .. } => Some(op).filter(|_| op != AtomicOp::Exchange && !used.contains(&access.inst)),
            _ => update_of(access.inst)
                .filter(|it| it.is_alone && it.own_writes.is_empty() && it.old == it.load)
                .map(|it| it.op),
        };
        let is_plain = !matches!(kernel[access.inst].op, Op::Atomic { .. });
        for origin in kernel[access.inst].op.pointer().into_iter().flat_map(|pointer| origins.of(pointer)) {
            all.entry(origin).or_default().push((op, access.bytes, is_plain));
        }
    }
    let alike = all
        .into_iter()
        .filter(|(_, uses)| uses.iter().all(|it| it.0.is_some() && (it.0, it.1) == (uses[0].0, uses[0].1)));
    alike.map(|(origin, uses)| (origin, uses[0].1, uses.iter().any(|it| it.2))).collect()
}
