//! Finds the *rows* of a body: what one loop loads, stores or works out in each turn, and a later loop wants in the turn
//! with the same number. A member takes the same turns of both, and so can keep its part of a row to itself.

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::analysis::Analyses;
use zonda_ir::{Kernel, Op, Predicate, Type, Value};

use super::shared::Shared;
use super::survey::first_values;
use crate::lower::memory::Memory;
use crate::lower::straight::Step;
use crate::lower::turn::leading_to;

/// How many operations before a loop are compared.
const MAX_DEPTH: usize = 12;

pub struct Row {
    pub ty: Type,
    /// The first loop that has it, and the last.
    pub loops: [usize; 2],
}

#[derive(Clone, Copy)]
pub enum Use {
    /// The step's value is this row's.
    Reads(usize),
    /// The row gets what the step gives or stores.
    Writes(usize),
    /// The same, but before the turn, which then reads it.
    Fills(usize),
}

#[derive(Default)]
pub struct Rows {
    pub all: Vec<Row>,
    /// By the value of a step.
    pub uses: FxHashMap<Value, Use>,
    /// For each loop: the steps that run before any of its kept turns. They are the loads of its rows, and what leads to those.
    pub fills: Vec<Vec<Step>>,
}

/// Values have the same name if they are equal in the turns with the same number.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
struct Name(u32);

#[derive(Eq, Hash, PartialEq)]
enum Meaning {
    Itself(Value),
    /// Its first value, and its step.
    Counter(Name, Name),
    /// With names for operands.
    Result(Op, Type),
    /// What memory holds at an address, though that may change.
    Element(Name, Type),
    /// The number of turns from a start to an end.
    Count(Name, Predicate, Name),
}

struct Names<'a> {
    analyses: &'a Analyses<'a>,
    kernel: &'a Kernel,
    memory: &'a Memory<'a>,
    meanings: FxHashMap<Meaning, Name>,
    /// Within one loop.
    known: FxHashMap<Value, Name>,
}

impl Names<'_> {
    fn name(&mut self, meaning: Meaning) -> Name {
        let next = Name(self.meanings.len() as u32);
        *self.meanings.entry(meaning).or_insert(next)
    }

    fn of(&mut self, value: Value, depth: usize) -> Name {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let mut op = self.kernel[value].op.clone();
        let is_steady = matches!(op, Op::Load { pointer, volatile: false, .. } if self.memory.is_steady(pointer));
        let meaning = if depth > 0 && !op.is_leaf() && (op.is_pure() || is_steady) {
            op.operands_mut().into_iter().for_each(|operand| *operand = Value(self.of(*operand, depth - 1).0));
            if let Op::Binary(kind, a, b) = op
                && kind.is_commutative()
            {
                op = Op::Binary(kind, a.min(b), a.max(b));
            }
            Meaning::Result(op, self.kernel.ty(value))
        } else {
            Meaning::Itself(value)
        };
        let name = self.name(meaning);
        self.known.insert(value, name);
        name
    }

    /// Goes on to a loop, and names its number of turns.
    fn enter(&mut self, shared: &Shared) -> Name {
        let (counting, mut counters) = (&shared.turn.counting, FxHashMap::default());
        self.known.clear();
        for (place, (&param, step)) in counting.params.iter().zip(&counting.steps).enumerate() {
            if let (&[first], &Some(step)) = (&Vec::from_iter(first_values(self.analyses, shared, place))[..], step) {
                let meaning = Meaning::Counter(self.of(first, MAX_DEPTH), self.of(step, MAX_DEPTH));
                counters.insert(param, self.name(meaning));
            }
        }
        self.known.extend(counters);
        let [counter, end] = [counting.counted.counter.param, counting.counted.end].map(|it| self.of(it, MAX_DEPTH));
        self.name(Meaning::Count(counter, counting.counted.predicate, end))
    }

    /// Of the element that a step reaches in memory that is written; or else of its value.
    fn of_step(&mut self, inst: Value) -> Name {
        let Some(pointer) = self.kernel[inst].op.pointer().filter(|&it| !self.memory.is_steady(it)) else {
            return self.of(inst, MAX_DEPTH);
        };
        let meaning = Meaning::Element(self.of(pointer, MAX_DEPTH), self.kernel.ty(self.kernel.held(inst)));
        self.name(meaning)
    }
}

/// A step that could be one of a row's.
#[derive(Clone, Copy)]
struct Place {
    /// Of its loop.
    index: usize,
    inst: Value,
    /// Whether it has its true value in every turn.
    is_certain: bool,
    /// Whether that is cheaper to keep than to get again.
    is_costly: bool,
}

impl Rows {
    /// `differing` has the values of each loop that differ between iterations, and `effects` are those outside the loops.
    pub fn of(
        (analyses, kernel): (&Analyses, &Kernel),
        (loops, differing): (&[Shared], &[FxHashSet<Value>]),
        memory: &Memory,
        effects: &[Value],
    ) -> Rows {
        let mut names = Names { analyses, kernel, memory, meanings: Default::default(), known: Default::default() };
        let (mut numbers, mut alike) = (FxHashMap::default(), Vec::<Vec<Place>>::new());
        for (index, shared) in loops.iter().enumerate() {
            let count = names.enter(shared);
            for place in places(kernel, index, shared, &differing[index]) {
                let number = *numbers.entry((count, names.of_step(place.inst))).or_insert(alike.len());
                alike.resize(alike.len().max(number + 1), Vec::new());
                alike[number].push(place);
            }
        }
        let steps = loops.iter().flat_map(|it| &it.steps);
        let stores = steps.filter(|step| step.is_store(kernel)).map(|step| step.value());
        let written = Vec::from_iter(stores.chain(effects.iter().copied()));
        let is_undisturbed = |places: &Vec<Place>| {
            let meets = |&&other: &&Value| match [places[0].inst, other].map(|it| kernel[it].op.pointer()) {
                [Some(own), Some(other)] => memory.may_meet(own, other),
                _ => false,
            };
            written.iter().filter(meets).all(|&other| places.iter().any(|it| it.inst == other))
        };
        let header = |place: &Place| loops[place.index].turn.counting.header;
        let from_source = |places: Vec<Place>| {
            let source = places.iter().position(|it| it.is_certain && it.is_costly)?;
            let follows = |place: &&Place| analyses.dominators().dominates(header(&places[source]), header(place));
            Some(Vec::from_iter(places[source..].iter().filter(follows).copied()))
        };
        Rows::wanted(kernel, loops, alike.into_iter().filter(is_undisturbed).filter_map(from_source).collect())
    }

    /// Of the candidates, each of which has its source first, those that a later loop still needs if it has the others.
    fn wanted(kernel: &Kernel, loops: &[Shared], candidates: Vec<Vec<Place>>) -> Rows {
        let is_store = |place: &Place| kernel[place.inst].op.has_effect();
        let later = |places: &[Place]| Vec::from_iter(places.iter().copied().filter(|it| it.index != places[0].index));
        let given = candidates.iter().flat_map(|it| later(it)).filter(|it| !is_store(it));
        let given = FxHashSet::from_iter(given.map(|it| it.inst));
        let needed = FxHashSet::from_iter(loops.iter().flat_map(|shared| needed(kernel, shared, &given)));
        let mut rows = Rows::default();
        for places in candidates {
            let is_needed = |place: &Place| given.contains(&place.inst) && needed.contains(&place.inst);
            let Some(last) = places.iter().rfind(|it| is_needed(it)) else { continue };
            let (number, source) = (rows.all.len(), places[0]);
            rows.all.push(Row { ty: kernel.ty(kernel.held(source.inst)), loops: [source.index, last.index] });
            // A loop's fills may come before its source, so it works its own repeats out again.
            let is_repeat = |place: &Place| place.index == source.index && kernel[place.inst].op.is_pure();
            let users = places.iter().filter(|place| place.inst == source.inst || !is_repeat(place));
            rows.uses.extend(users.map(|place| match place.inst == source.inst || is_store(place) {
                true => (place.inst, Use::Writes(number)),
                false => (place.inst, Use::Reads(number)),
            }));
        }
        rows.fills = loops.iter().map(|shared| rows.fill(kernel, shared)).collect();
        for step in rows.fills.iter().flatten() {
            if let Some(&Use::Writes(row)) = rows.uses.get(&step.value()) {
                rows.uses.insert(step.value(), Use::Fills(row));
            }
        }
        rows
    }

    fn fill(&self, kernel: &Kernel, shared: &Shared) -> Vec<Step> {
        let early = shared.steps.iter().take_while(|step| step.is_pure(kernel) || step.is_load(kernel));
        let loads = early.filter(|step| step.is_load(kernel)).map(|step| step.value());
        let sources = Vec::from_iter(loads.filter(|inst| matches!(self.uses.get(inst), Some(Use::Writes(_)))));
        leading_to(kernel, &shared.steps, &sources, |_| false)
    }

    pub fn are_used_by(&self, shared: &Shared) -> bool {
        shared.steps.iter().any(|step| self.uses.contains_key(&step.value()))
    }

    /// The most registers that one turn of them takes at a time.
    pub fn registers(&self) -> u32 {
        let after = |index: usize| {
            let live = self.all.iter().filter(|row| (row.loops[0]..row.loops[1]).contains(&index));
            live.map(|row| row.ty.registers()).sum()
        };
        (0..self.fills.len()).map(after).max().unwrap_or(0)
    }
}

fn places(kernel: &Kernel, index: usize, shared: &Shared, differing: &FxHashSet<Value>) -> Vec<Place> {
    let (mut doubtful, mut computed, mut places) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
    for &step in &shared.steps {
        let Step::Inst { inst, guard } = step else { continue };
        let op = &kernel[inst].op;
        // Where its guard does not hold, a step gives zero. What memory holds is true, however it came there.
        let is_guarded = !op.is_cheap() && kernel.as_const(guard) != Some(1);
        if is_guarded || op.is_pure() && step.inputs(kernel).any(|it| doubtful.contains(&it)) {
            doubtful.insert(inst);
        }
        if op.is_pure() && (!op.is_cheap() || step.inputs(kernel).any(|it| computed.contains(&it))) {
            computed.insert(inst);
        }
        let ty = kernel.ty(kernel.held(inst));
        if (ty.is_int() || ty.is_float()) && (step.is_store(kernel) || !shared.turn.is_serial(step)) {
            // A cache serves well what all iterations load.
            let is_costly = computed.contains(&inst) || op.pointer().is_some_and(|it| differing.contains(&it));
            places.push(Place { index, inst, is_certain: !doubtful.contains(&inst), is_costly });
        }
    }
    places
}

/// The values that a turn takes or works out, if it is given some.
fn needed(kernel: &Kernel, shared: &Shared, given: &FxHashSet<Value>) -> FxHashSet<Value> {
    let mut needed = FxHashSet::from_iter(shared.turn.carried.iter().map(|pair| pair[1]));
    for &step in shared.steps.iter().rev() {
        let is_wanted = needed.contains(&step.value()) && !given.contains(&step.value());
        if is_wanted || step.is_store(kernel) || matches!(step, Step::Check(_)) {
            needed.extend(step.inputs(kernel));
        }
    }
    needed
}
