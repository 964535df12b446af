//! Looks for two iterations that conflict, by rehearsing a few dozen that are likely to.
//!
//! It starts with some iterations across the range, and their neighbours. Those show how each store's address moves, and
//! so which further iteration would write what one of them has used. It reports only a conflict that it has seen.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use zonda_ir::Value;
use zonda_ir::analysis::Analyses;
use zonda_kernel::{Extent, Form};

use super::race::{Race, Role, Usage, buffer_name};
use super::rehearsal::{Buffers, Event, OFFSET_BITS, Stage, Trace};
use crate::{Facts, Program};

/// A launch with no more iterations than this has all of them rehearsed.
const FEW: u64 = 64;
/// The search ends after this many instructions, which take a fraction of a millisecond.
const MAX_STEPS: usize = 40_000;
/// How many of an iteration's accesses are aimed at.
const MAX_AIMED: usize = 12;
/// A neighbour this far off shows the slope of an index that is divided, as in `a[i / 2]`. Lines count in such parts.
const FAR: i64 = 12;
const MAX_REMEMBERED: usize = 4096;

impl Program {
    /// `identity` tells apart launches that have the same numbers, and whose buffers differ in which are the same.
    pub fn find_race(
        &self,
        facts: &Facts,
        (scalars, extent): (&[u64], Extent),
        buffers: &dyn Buffers,
        identity: &[u32],
    ) -> Option<Race> {
        let key = FxBuildHasher.hash_one((scalars, extent, identity));
        if extent.contains(&0) || self.sharing.cleared.lock().contains(&key) {
            return None;
        }
        let (body, updates) =
            (&self.parallel.body, self.sharing.updates.iter().filter(|it| it.is_atomic(facts)).collect());
        let analyses = Analyses::new(&body.kernel);
        let leaves = body.kernel.used_leaves(&analyses.cfg);
        let commuting = self.sharing.retries.iter().filter(|it| it.is_needed(facts));
        let commuting = commuting.filter_map(|retry| Some((retry.store, retry.kind?))).collect();
        let stage = Stage { body, analyses: &analyses, leaves, updates, commuting, scalars, extent, buffers };
        let mut search = Search { stage, traces: Vec::new(), by_address: FxHashMap::default(), steps: 0 };
        if let Err(Stop::Found(sides)) = search.run() {
            return Some(search.describe(sides, self.target.form));
        }
        let mut cleared = self.sharing.cleared.lock();
        if cleared.len() == MAX_REMEMBERED {
            cleared.clear();
        }
        cleared.insert(key);
        None
    }
}

/// A trace's number, and one of its events.
type Side = (usize, Event);

enum Stop {
    Found([Side; 2]),
    /// It has taken long enough, or the launch will throw an exception of its own.
    GivenUp,
}

struct Search<'a> {
    stage: Stage<'a>,
    traces: Vec<(Extent, Trace)>,
    by_address: FxHashMap<u64, SmallVec<[Side; 2]>>,
    steps: usize,
}

/// Where a store writes in the iteration whose indices are 0, and how that moves along each axis.
#[derive(Clone, Copy, PartialEq)]
struct Line {
    start: i128,
    slopes: [i128; 3],
}

/// The first few.
fn stores_in<'a>(events: impl IntoIterator<Item = &'a Event>) -> Vec<Value> {
    let stores = BTreeSet::from_iter(events.into_iter().filter(|it| it.role != Role::Read).map(|it| it.inst));
    stores.into_iter().take(MAX_AIMED).collect()
}

impl Search<'_> {
    fn run(&mut self) -> Result<(), Stop> {
        let extent @ [x, y, z] = self.stage.extent;
        if x.saturating_mul(y).saturating_mul(z) <= FEW {
            return (0..x * y * z).try_for_each(|at| self.visit([at % x, at / x % y, at / x / y]).map(drop));
        }
        let (mut starts, mut lines) = (Vec::new(), Vec::new());
        // The middle comes first, since the edges are often left out. Its neighbours cover each colour of a pattern.
        for eighths in [[4, 4, 4], [0, 0, 0], [8, 8, 8], [1, 6, 3], [7, 2, 5]] {
            let point = [0, 1, 2].map(|axis| (u128::from(extent[axis] - 1) * eighths[axis] / 8) as u64);
            let start = self.visit(point)?;
            let mut around = Vec::new();
            for (axis, step) in (0..3).flat_map(|axis| [1, -1, 2, -2, 3, FAR, -FAR].map(|step| (axis, step))) {
                let mut near = point;
                near[axis] = point[axis].wrapping_add_signed(step);
                if near[axis] < extent[axis] {
                    around.push((axis, step, self.visit(near)?));
                }
            }
            starts.extend([start].into_iter().chain(around.first().map(|near| near.2)));
            let far = Vec::from_iter(around.iter().copied().filter(|near| near.1.abs() == FAR).chain(around.clone()));
            for line in [self.lines(start, &around), self.lines(start, &far)].concat() {
                lines.extend(Some(line).filter(|line| !lines.contains(line)));
            }
        }
        // A row that is too long for its stride runs into the next at its end, and so does a plane.
        for [by_y, by_z] in [[0, 0], [1, 0], [0, 1], [1, 1]] {
            let inner = |count: u64, by: u64| ((count - 1) / 2).saturating_sub(by);
            starts.push(self.visit([x - 1, inner(y, by_y), inner(z, by_z)])?);
            starts.push(self.visit([inner(x, by_y), y - 1, inner(z, by_z)])?);
        }
        for start in starts {
            let addresses = Vec::from_iter(self.traces[start].1.events.iter().map(|event| event.address));
            let ends = addresses.iter().take(MAX_AIMED - 2).chain(addresses.iter().skip(MAX_AIMED - 2).rev().take(2));
            for (line, &address) in ends.flat_map(|address| lines.iter().map(move |line| (line, address))) {
                if let Some(point) = line.reaching(address, extent) {
                    self.visit(point)?;
                    // Division rounds down, so the line may fall short by one.
                    self.visit([(point[0] + 1).min(x - 1), point[1], point[2]])?;
                }
            }
        }
        self.visit_ends_of_stores()
    }

    /// A test of the indices is often out by one, so this closes in on the first and the last place where a store starts
    /// or stops being made.
    fn visit_ends_of_stores(&mut self) -> Result<(), Stop> {
        let mut known = Vec::from_iter(0..self.traces.len());
        known.sort_by_key(|&trace| [2, 1, 0].map(|axis| self.traces[trace].0[axis]));
        for store in stores_in(self.traces.iter().flat_map(|it| &it.1.events)) {
            let makes = |search: &Self, trace: usize| search.traces[trace].1.events.iter().any(|it| it.inst == store);
            let mut changes = known.array_windows().filter(|&&[a, b]| makes(self, a) != makes(self, b));
            for &[mut near, mut far] in [changes.next(), changes.next_back()].into_iter().flatten() {
                loop {
                    let middle = [0, 1, 2].map(|axis| self.traces[near].0[axis].midpoint(self.traces[far].0[axis]));
                    match self.visit(middle)? {
                        trace if trace == near || trace == far => break,
                        trace if makes(self, trace) == makes(self, near) => near = trace,
                        trace => far = trace,
                    }
                }
            }
        }
        Ok(())
    }

    /// For each store of an iteration, judging by where it first writes there and in some neighbours.
    fn lines(&self, start: usize, around: &[(usize, i64, usize)]) -> Vec<Line> {
        let first = |trace: usize, inst: Value| {
            self.traces[trace]
                .1
                .events
                .iter()
                .find(|it| it.inst == inst)
                .map(|it| i128::from(it.address) * i128::from(FAR))
        };
        let (point, trace) = &self.traces[start];
        let line = |inst: Value| {
            let address = first(start, inst)?;
            let slope =
                |&(_, step, near): &(usize, i64, usize)| Some((first(near, inst)? - address) / i128::from(step));
            let slopes = [0, 1, 2].map(|axis| around.iter().filter(|near| near.0 == axis).find_map(slope).unwrap_or(0));
            Some(Line {
                start: address - (0..3).map(|axis| slopes[axis] * i128::from(point[axis])).sum::<i128>(),
                slopes,
            })
        };
        stores_in(&trace.events).into_iter().filter_map(line).collect()
    }

    fn rehearse(&mut self, point: Extent, preset: Option<(u64, u64)>) -> Result<Trace, Stop> {
        let trace =
            (self.steps < MAX_STEPS).then(|| self.stage.rehearse(point, preset)).flatten().ok_or(Stop::GivenUp)?;
        self.steps += trace.steps + self.stage.analyses.kernel.value_count() / 16;
        Ok(trace)
    }

    /// Rehearses an iteration unless that has been done, compares it with those before, and gives its trace's number.
    fn visit(&mut self, point: Extent) -> Result<usize, Stop> {
        if let Some(known) = self.traces.iter().position(|known| known.0 == point) {
            return Ok(known);
        }
        let (trace, own) = (self.rehearse(point, None)?, self.traces.len());
        let events = trace.events.clone();
        self.traces.push((point, trace));
        for &event in &events {
            for other in self.by_address.get(&event.address).cloned().unwrap_or_default() {
                let sides = if other.1.role == Role::Read { [(own, event), other] } else { [other, (own, event)] };
                if self.conflict(sides)? {
                    return Err(Stop::Found(sides));
                }
            }
        }
        for event in events {
            let known = self.by_address.entry(event.address).or_default();
            // One of each kind is enough to meet, but for stores of different values.
            let is_alike = |it: &Side| it.1.inst == event.inst && (event.role == Role::Read || it.1.bits == event.bits);
            known.extend((known.len() < MAX_AIMED && !known.iter().any(is_alike)).then_some((own, event)));
        }
        Ok(own)
    }

    fn conflict(&mut self, [(_, first), (trace, second)]: [Side; 2]) -> Result<bool, Stop> {
        Ok(match (first.role, second.role) {
            (Role::Read, _) => false,
            (Role::Update(a), Role::Update(b)) => a != b,
            (_, Role::Write | Role::Update(_)) if first.rewrites || second.rewrites => true,
            _ if first.bits == second.bits => false,
            // A value that is read need not be used. But one that the iteration wrote itself cannot be preset.
            (_, Role::Read) => {
                let (point, known) = (self.traces[trace].0, &self.traces[trace].1);
                let earlier =
                    known.events.iter().take_while(|it| (it.inst, it.address) != (second.inst, second.address));
                let is_own = earlier.into_iter().any(|it| it.address == second.address && it.role != Role::Read);
                let effects = known.effects;
                is_own && !second.is_guarded
                    || self.rehearse(point, Some((first.address, first.bits)))?.effects != effects
            }
            _ => true,
        })
    }

    fn describe(&self, sides: [Side; 2], form: Form) -> Race {
        let (body, written) = (self.stage.body, sides[0].1);
        let bytes = body.kernel[written.inst].op.operands().last().map_or(1, |&value| body.kernel.ty(value).bytes());
        let index = written.address % (1 << OFFSET_BITS) / u64::from(bytes);
        let usages = sides.map(|(trace, Event { inst, role, .. })| Usage { inst, point: self.traces[trace].0, role });
        let mut race =
            Race::new(&body.kernel, form, usages, format!("element {index} of {}", buffer_name(body, written.inst)));
        if written.is_guarded {
            race.hint = "to find where a minimum or a maximum is, call reduce with a record of the value and its index";
        }
        race
    }
}

impl Line {
    /// An iteration whose store is at this address or, if it is in a loop, may come to it.
    fn reaching(&self, address: u64, extent: Extent) -> Option<Extent> {
        let last = extent.map(|count| i128::from(count) - 1);
        let lowest = self.start + (0..3).map(|axis| self.slopes[axis].min(0) * last[axis]).sum::<i128>();
        let (mut left, mut axes, mut point) = (i128::from(address) * i128::from(FAR) - lowest, [0, 1, 2], [0; 3]);
        axes.sort_unstable_by_key(|&axis| -self.slopes[axis].abs());
        for axis in axes.into_iter().filter(|&axis| self.slopes[axis] != 0) {
            let steps = (left / self.slopes[axis].abs()).clamp(0, last[axis]);
            left -= steps * self.slopes[axis].abs();
            point[axis] = if self.slopes[axis] < 0 { last[axis] - steps } else { steps } as u64;
        }
        (left.abs() < 1 << OFFSET_BITS).then_some(point)
    }
}
