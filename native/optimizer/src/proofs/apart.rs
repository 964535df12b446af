//! Proves from a launch's numbers that no two of its iterations meet in a buffer.
//!
//! Two accesses meet where the difference of their [`Form`]s is zero. That is one equation for each level, in bounded
//! integers. If every solution has the same indices on both sides, only an iteration can meet itself.

use parking_lot::Mutex;
use smallvec::SmallVec;
use zonda_ir::analysis::{Analyses, Dependence, is_invariant};
use zonda_ir::{BinaryOp, Block, Builtin, Kernel, Op, Value};
use zonda_kernel::{Extent, Form as Loop, ParallelLoop, Parameter};

use super::forms::{Form, Former, Sum};
use super::interval::Interval;
use super::pointers::{Origin, Origins};
use super::ranges::Ranges;
use super::tape::{Bounds, Results, Step, Tape};
use crate::Bits;

/// Each pair of a buffer's distinct accesses is looked at in each launch.
const MAX_SITES: usize = 24;
/// A variable that could have more values than this in a solution is not tried value by value.
const MAX_TRIED: i128 = 3;

#[derive(PartialEq)]
struct Site {
    form: Form,
    bytes: u32,
    writes: bool,
    /// The range of each of the buffer's `keys`, where the access is.
    key_ranges: Vec<Bounds>,
}

struct Buffer {
    binding: usize,
    /// Values that together tell iterations apart. `None` is an index that the kernel never looks at.
    keys: Vec<Option<Value>>,
    /// `None` where some address has no form.
    sites: Option<Vec<Site>>,
}

/// The buffers that plain stores write, without those where it is clear for any launch that iterations keep apart.
#[derive(Default)]
pub struct Apartness {
    tape: Tape,
    buffers: Vec<Buffer>,
    /// The numbers of the last launch, which the next one often repeats, and what they came to.
    latest: Mutex<(Vec<u64>, Extent, Meetings)>,
}

/// The bindings in which iterations may meet. A table's binding stands for its rows, which are taken to be distinct.
#[derive(Clone, Default)]
pub struct Meetings {
    /// Two may write one element.
    pub writing: Bits,
    /// One may write what another reads or writes.
    pub any: bool,
}

impl Apartness {
    /// With `only`, it looks at nothing but the stores to those buffers.
    pub fn new(
        parallel: &ParallelLoop,
        analyses: &Analyses,
        origins: &Origins,
        form: Loop,
        only: Option<&[Origin]>,
    ) -> Apartness {
        let kernel = analyses.kernel;
        let accesses = analyses.accesses().iter().map(|it| (it, kernel[it.inst].op.pointer().unwrap_or(it.base)));
        let plain =
            Vec::from_iter(accesses.filter(|it| matches!(kernel[it.0.inst].op, Op::Load { .. } | Op::Store { .. })));
        let writes = |inst: Value| matches!(kernel[inst].op, Op::Store { .. });
        let mut written = Vec::<Origin>::new();
        for origin in plain.iter().filter(|it| writes(it.0.inst)).flat_map(|it| origins.of(it.1)) {
            written.extend(
                Some(origin)
                    .filter(|origin| !written.contains(origin) && only.is_none_or(|only| only.contains(origin))),
            );
        }
        if !matches!(form, Loop::Groups(_)) && !written.is_empty() {
            for (argument, _) in analyses.dependences(form.axes()).iter().filter(|it| *it.1 == Dependence::Independent)
            {
                let parameter = parallel.body.parameter_of(*argument);
                written.retain(|origin| parameter != Some(Parameter::Address(origin.binding as u32)));
            }
        }
        if written.is_empty() {
            return Apartness::default();
        }

        let (mut tape, mut buffers) = (Tape::default(), Vec::new());
        let mut ranges = Ranges::new(&mut tape, &parallel.body, analyses);
        for origin in written {
            let own =
                plain.iter().filter(|it| origins.of(it.1).contains(&origin) && (only.is_none() || writes(it.0.inst)));
            let formed = own.map(|&(it, pointer)| Some((it, Former::form(&mut ranges, parallel, pointer, it.block)?)));
            let Some(formed) = formed.collect::<Option<Vec<_>>>() else {
                buffers.push(Buffer { binding: origin.binding, keys: Vec::new(), sites: None });
                continue;
            };
            let stored = formed.iter().filter(|it| writes(it.0.inst)).flat_map(|it| &it.1.levels);
            let variables = Vec::from_iter(stored.flat_map(|sum| &sum.terms).map(|term| term.variable));
            let (keys, mut sites) = (keys(analyses, form, &variables), Vec::new());
            for (access, form) in formed {
                let key_ranges = keys.iter().map(|key| key.range(&mut ranges, access.block)).collect();
                let site = Site { form, bytes: access.bytes, writes: writes(access.inst), key_ranges };
                match sites.iter_mut().find(|it: &&mut Site| {
                    (&it.form, it.bytes, &it.key_ranges) == (&site.form, site.bytes, &site.key_ranges)
                }) {
                    Some(known) => known.writes |= site.writes,
                    None => sites.push(site),
                }
            }
            // Stores come first, so that it is the loads that go unproved when there are too many.
            sites.sort_by_key(|site| !site.writes);
            let keys = keys.iter().map(|key| if let Key::Used(value) = *key { Some(value) } else { None }).collect();
            buffers.push(Buffer { binding: origin.binding, keys, sites: Some(sites) });
        }
        let sites = buffers.iter_mut().flat_map(|buffer| buffer.sites.iter_mut().flatten());
        let bounds = sites.flat_map(|Site { form, key_ranges, .. }| {
            form.levels.iter_mut().chain(&mut form.ints).flat_map(Sum::bounds_mut).chain(key_ranges)
        });
        tape.finish(bounds.collect());
        Apartness { tape, buffers, ..Apartness::default() }
    }

    pub fn meetings(&self, scalars: &[u64], extent: Extent) -> Meetings {
        if self.buffers.is_empty() || extent.contains(&0) {
            return Meetings::default();
        }
        let Some(mut latest) = self.latest.try_lock() else { return self.work_out(scalars, extent) };
        if (&latest.0[..], latest.1) != (scalars, extent) {
            scalars.clone_into(&mut latest.0);
            (latest.1, latest.2) = (extent, self.work_out(scalars, extent));
        }
        latest.2.clone()
    }

    fn work_out(&self, scalars: &[u64], extent: Extent) -> Meetings {
        let (mut meetings, mut results) = (Meetings::default(), Results::default());
        self.tape.run(scalars, extent, &mut results);
        for Buffer { binding, keys, sites } in &self.buffers {
            let all = sites.as_deref().unwrap_or_default();
            let (stores, loads) = all.split_at(all.partition_point(|site| site.writes));
            let meets = |others: &[Site], store| others.iter().any(|other| may_meet(keys, [store, other], &results));
            let any_of = |test: &dyn Fn(usize) -> bool| (0..stores.len()).any(test);
            if sites.is_none() || stores.len() > MAX_SITES || any_of(&|at| meets(&stores[at..], &stores[at])) {
                meetings.writing.insert(*binding);
                meetings.any = true;
            }
            meetings.any = meetings.any || all.len() > MAX_SITES || any_of(&|at| meets(loads, &stores[at]));
        }
        meetings
    }
}

enum Key {
    Used(Value),
    /// An index, or a work-item's place in its group, that the kernel does not use; with how many values it has.
    Unused(Step),
}

impl Key {
    fn range(&self, ranges: &mut Ranges, block: Block) -> Bounds {
        match *self {
            Key::Used(value) => ranges.of(value, block),
            Key::Unused(count) => ranges.below(count),
        }
    }
}

/// The indices; or, for one that is not among the addresses' `variables`, its quotient and remainder.
fn keys(analyses: &Analyses, form: Loop, variables: &[Value]) -> Vec<Key> {
    let (kernel, mut keys) = (analyses.kernel, Vec::new());
    let leaves = kernel.used_leaves(&analyses.cfg);
    let mut wanted = Vec::from_iter((0..form.axes()).map(|axis| (Op::Index(axis), Step::Count(axis.into()))));
    if let Loop::Groups(size) = form {
        let count = |axis: u8| Step::Fixed(Interval::point(size[usize::from(axis)].into()));
        wanted.extend((0..3).map(|axis| (Op::Builtin(Builtin::LocalId, axis), count(axis))));
    }
    for (op, count) in wanted {
        let mut pending = Vec::from_iter(leaves.iter().copied().find(|&leaf| kernel[leaf].op == op));
        keys.extend(pending.is_empty().then_some(Key::Unused(count)));
        while let Some(value) = pending.pop() {
            match digits(analyses, value).filter(|_| !variables.contains(&value) && keys.len() + pending.len() < 8) {
                Some(digits) => pending.extend(digits),
                None => keys.push(Key::Used(value)),
            }
        }
    }
    keys
}

/// A quotient and a remainder that the kernel works out, and that together give `whole`.
fn digits(analyses: &Analyses, whole: Value) -> Option<[Value; 2]> {
    use BinaryOp::*;
    let kernel: &Kernel = analyses.kernel;
    // Java's division by -1 is a division of the negated number by 1.
    let is_whole = |value: Value| match kernel[value].op {
        Op::Select(test, negated, other) if other == whole && is_invariant(kernel, test) => {
            matches!(kernel[negated].op, Op::Binary(Sub, zero, it) if it == whole && kernel.as_const(zero) == Some(0))
        }
        _ => value == whole,
    };
    let parts = Vec::from_iter(analyses.instructions().filter_map(|(_, inst)| match kernel[inst].op {
        Op::Binary(op, a, b) if is_whole(a) && is_invariant(kernel, b) => Some((inst, op, b)),
        _ => None,
    }));
    let completes = |(op, by): (BinaryOp, Value), (other, with): (BinaryOp, Value)| match (op, other) {
        (SDiv, SRem) => by == with,
        (AShr | LShr, And) => kernel
            .as_const(by)
            .zip(kernel.as_const(with))
            .is_some_and(|(bits, mask)| mask.trailing_ones() as u64 == bits),
        _ => false,
    };
    parts
        .iter()
        .find_map(|high| Some([high.0, parts.iter().find(|low| completes((high.1, high.2), (low.1, low.2)))?.0]))
}

/// One unknown of an equation. A key that has the same factor on both sides gives one, which is its difference.
#[derive(Clone, Copy)]
struct Unknown {
    /// Positive.
    factor: i128,
    low: i128,
    high: i128,
    /// The key's bit, or else 0.
    key: u32,
}

type Unknowns = SmallVec<[Unknown; 8]>;

fn may_meet(keys: &[Option<Value>], sites: [&Site; 2], results: &Results) -> bool {
    let mut differing = 0;
    for key in 0..keys.len() {
        let [a, b] = sites.map(|site| results[site.key_ranges[key]]);
        if a.is_empty() || b.is_empty() {
            return false;
        }
        differing |= u32::from(a.as_point().is_none() || a.as_point() != b.as_point()) << key;
    }
    let [a, b] = sites.map(|site| &site.form);
    if a.levels.len() != b.levels.len() || !a.ints.iter().chain(&b.ints).all(|int| int.fits_an_int(results)) {
        return differing != 0;
    }
    for (level, sums) in a.levels.iter().zip(&b.levels).enumerate() {
        let Some((mut unknowns, constant)) = equation(keys, [sums.0, sums.1], results) else { continue };
        unknowns.sort_unstable_by_key(|unknown| -unknown.factor);
        let slack = sites.map(|site| if level == 0 { i128::from(site.bytes) - 1 } else { 0 });
        let solved = unknowns.iter().fold(0, |all, unknown| all | unknown.key);
        differing &= solve(&unknowns, -slack[0] - constant, slack[1] - constant).map_or(0, |found| found | !solved);
    }
    differing != 0
}

/// The first sum less the second. `None` if a factor is unknown, or the numbers could overflow.
fn equation(keys: &[Option<Value>], sums: [&Sum; 2], results: &Results) -> Option<(Unknowns, i128)> {
    let (mut unknowns, mut constant) = (Unknowns::new(), 0);
    let mut add = |factor: i128, (low, high): (i128, i128), key| {
        let (factor, low, high) = if factor < 0 { (-factor, -high, -low) } else { (factor, low, high) };
        match unknowns.iter_mut().find(|known| known.factor == factor && known.key | key == 0) {
            Some(known) => (known.low, known.high) = (known.low + low, known.high + high),
            None => unknowns.extend((factor != 0).then_some(Unknown { factor, low, high, key })),
        }
        (factor.checked_mul(high.max(-low))? < 1 << 60).then_some(())
    };
    for (side, sign) in [(0, 1), (1, -1)] {
        constant += sign * i128::from(results[sums[side].constant].as_point()?);
        for term in &sums[side].terms {
            let (factor, range) = (results[term.factor].as_point()?, results[term.range].wide());
            let twin = sums[1 - side].terms.iter().find(|it| it.variable == term.variable);
            let twin = twin.filter(|twin| results[twin.factor].as_point() == Some(factor));
            match twin.zip(keys.iter().position(|&key| key == Some(term.variable))) {
                Some(_) if side == 1 => {}
                Some((twin, key)) => {
                    let other = results[twin.range].wide();
                    add(factor.into(), (range.0 - other.1, range.1 - other.0), 1 << key)?;
                }
                None => add(sign * i128::from(factor), range, 0)?,
            }
        }
    }
    Some((unknowns, constant))
}

/// The keys that may differ when the unknowns, largest factor first, add up to something from `low` to `high`. `None`
/// if they cannot.
fn solve(unknowns: &[Unknown], low: i128, high: i128) -> Option<u32> {
    let Some((&Unknown { factor, key, .. }, rest)) = unknowns.split_first() else {
        return (low..=high).contains(&0).then_some(0);
    };
    let (least, most) =
        rest.iter().fold((0, 0), |sums, it| (sums.0 + it.factor * it.low, sums.1 + it.factor * it.high));
    let first = (-(most - low).div_euclid(factor)).max(unknowns[0].low);
    let last = (high - least).div_euclid(factor).min(unknowns[0].high);
    if last - first >= MAX_TRIED || rest.len() > 6 && last > first {
        return Some(solve(rest, low - factor * last, high - factor * first)? | key);
    }
    let with = |value: i128| {
        Some(solve(rest, low - factor * value, high - factor * value)? | if value == 0 { 0 } else { key })
    };
    (first..=last).filter_map(with).reduce(|a, b| a | b)
}
