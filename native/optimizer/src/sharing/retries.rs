//! Makes one step of reading an element and writing it, where that is no [update](super::updates).
//!
//! The code between the two has no effects, so it can run again. The store becomes a swap that succeeds only if the
//! element still holds what was read, and otherwise goes back to before the read.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use zonda_ir::{AtomicOp, BinaryOp, Block, Builder, Kernel, Op, Predicate, Space, Terminator, Type, Value, passes};

use super::truths::{Change, only_kind};
use super::updates::{Finder, MAX_DEPTH, Update};
use crate::proofs::Origin;
use crate::{Facts, Program};

pub struct Retry {
    pub store: Value,
    /// Any path to the store may have one of them, or none.
    pub loads: Vec<Value>,
    start: Start,
    /// None for a local array.
    pub origins: SmallVec<[Origin; 2]>,
    /// The kind of update that it amounts to, if iterations give the same in any order. It is then no race.
    pub kind: Option<AtomicOp>,
}

/// Where a try begins.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
enum Start {
    Before(Value),
    EndOf(Block),
}

impl Finder<'_> {
    /// Those that commute; and those whose element the data choose, where no search could see a race.
    pub fn retries(&self, updates: &[Update]) -> Vec<Retry> {
        let retry = |(_, store): (Block, Value)| {
            let Op::Store { pointer, value, .. } = self.kernel[store].op else { return None };
            let is_shared = matches!(self.kernel.ty(pointer).space(), Some(Space::Global | Space::Local));
            if !is_shared || updates.iter().any(|update| update.store == store) {
                return None;
            }
            let reads_it = |inst: Value| {
                matches!(self.kernel[inst].op, Op::Load { pointer: read, .. } if self.same(read, pointer, 0))
                    && self.kernel.ty(inst) == self.kernel.ty(value)
                    && updates.iter().all(|update| update.load != inst)
            };
            let ((start, loads), origins) = (self.loads_before(store, reads_it)?, self.origins.of(pointer));
            let kind = self.kind(start, [store, pointer, value], &loads).filter(|_| !origins.is_empty());
            let is_retried = kind.is_some() || self.is_chosen_by_data(pointer, 0);
            is_retried.then_some(Retry { store, loads, start, origins, kind })
        };
        self.analyses.instructions().filter_map(retry).collect()
    }

    /// The wanted loads that reach a store with no effect and no loop on the way, and a place before them all.
    fn loads_before(&self, store: Value, wanted: impl Fn(Value) -> bool) -> Option<(Start, Vec<Value>)> {
        let (kernel, analyses, (mut block, end)) = (self.kernel, self.analyses, self.places[&store]);
        let has_effect = |inst: &Value| kernel[*inst].op.has_effect();
        let (mut insts, mut loads, mut start) = (&kernel[block].insts[..end], Vec::new(), None);
        for _ in 0..MAX_DEPTH {
            let quiet = insts.rsplit(has_effect).next().unwrap_or_default();
            for &load in quiet.iter().rev().filter(|&&inst| wanted(inst)) {
                loads.push(load);
                start = Some(Start::Before(load));
            }
            let Some(parent) = analyses.dominators().parent(block).filter(|_| quiet.len() == insts.len()) else {
                break;
            };
            let (mut between, mut pending) = (Vec::new(), analyses.cfg.predecessors(block).to_vec());
            while let Some(next) = pending.pop().filter(|_| between.len() <= MAX_DEPTH) {
                if next != parent && !between.contains(&next) {
                    between.push(next);
                    pending.extend(analyses.cfg.predecessors(next));
                }
            }
            let is_level = |other: &Block| analyses.loops().innermost(*other) == analyses.loops().innermost(block);
            let passed = || between.iter().flat_map(|&it| &kernel[it].insts);
            if between.len() > MAX_DEPTH || !between.iter().chain([&parent]).all(is_level) || passed().any(has_effect) {
                break;
            }
            for &load in passed().filter(|&&inst| wanted(inst)) {
                loads.push(load);
                start = Some(Start::EndOf(parent));
            }
            (block, insts) = (parent, &kernel[parent].insts);
        }
        Some((start?, loads))
    }

    /// A counter whose first value is loaded does not count: iterations that walk ranges seldom meet.
    fn is_chosen_by_data(&self, value: Value, depth: usize) -> bool {
        match &self.kernel[value].op {
            &Op::Load { pointer, .. } if self.origins.of(pointer).iter().any(|it| self.origins.is_table(it)) => {
                self.is_chosen_by_data(pointer, depth + 1)
            }
            Op::Load { .. } | Op::Atomic { .. } => true,
            op => {
                depth < MAX_DEPTH && op.operands().into_iter().any(|operand| self.is_chosen_by_data(operand, depth + 1))
            }
        }
    }

    /// It has one if the old value decides nothing but the new one, which is a truth value, as in `a[e] = a[e] || c`; or is
    /// the old one after an update of one kind or none, as in `a[e] = c ? a[e] + 1 : a[e]`.
    fn kind(&self, start: Start, [store, pointer, value]: [Value; 3], loads: &[Value]) -> Option<AtomicOp> {
        let (kernel, analyses, mut choices) = (self.kernel, self.analyses, Vec::new());
        let (mut pending, mut seen, mut decides) = (loads.to_vec(), FxHashSet::default(), false);
        while let Some(old) = pending.pop() {
            for &(block, at) in self.users.get(&old).filter(|_| seen.insert(old)).into_iter().flatten() {
                let terminator = &kernel[block].terminator;
                match kernel[block].insts.get(at) {
                    Some(&user) if user == store => {}
                    Some(&user) if kernel[user].op.is_pure() => {
                        decides |= matches!(kernel[user].op, Op::Select(test, ..) if test == old);
                        pending.push(user);
                    }
                    Some(_) => return None,
                    None if matches!(terminator, Terminator::Yield(_)) => return None,
                    None if terminator.condition() == Some(old) && analyses.failing_side(block).is_none() => {
                        let is_before = |join| analyses.dominators().dominates(join, self.places[&store].0);
                        let join = analyses.joins().of(block).filter(|&join| is_before(join))?;
                        pending.extend(&kernel[join].params);
                        decides = true;
                    }
                    None => {
                        let passed =
                            terminator.edges().iter().flat_map(|it| it.args.iter().zip(&kernel[it.target].params));
                        pending.extend(passed.filter(|it| *it.0 == old).map(|it| *it.1));
                    }
                }
            }
        }
        self.list_choices(value, &mut choices, 0)?;
        if decides {
            let first = match start {
                Start::Before(load) => self.places[&load].0,
                Start::EndOf(block) => block,
            };
            let is_old = |choice| self.chain(choice, pointer, 0).is_some_and(|it| it.op.is_none());
            let is_truth = |&choice: &Value| kernel.as_const(choice).map_or_else(|| is_old(choice), |bits| bits <= 1);
            let (last, keeps) = (self.places[&store].0, choices.iter().any(|&choice| is_old(choice)));
            let change = Change { kernel, first, last, loads, stored: value, keeps, dependents: &seen };
            return (kernel.ty(value) == Type::I8 && choices.iter().all(is_truth)).then(|| change.kind())?;
        }
        let chains = choices.iter().map(|&it| self.chain(it, pointer, 0).filter(|it| loads.contains(&it.load)));
        only_kind(chains.collect::<Option<Vec<_>>>()?.iter().filter_map(|chain| chain.op).collect())
    }

    /// Lists what a value may be, past selections, joins and the narrowing that a store needs.
    fn list_choices(&self, value: Value, choices: &mut Vec<Value>, depth: usize) -> Option<()> {
        let kernel = self.kernel;
        let inner = match kernel[value].op {
            _ if depth == MAX_DEPTH || choices.len() == MAX_DEPTH => return None,
            Op::Select(_, a, b) if self.second_read(value).is_none() => vec![a, b],
            Op::Convert(zonda_ir::Conversion::Trunc, a) => vec![a],
            Op::Binary(BinaryOp::And, a, one) if kernel.as_const(one) == Some(1) && depth < 2 => {
                let mut bits = Vec::new();
                self.list_choices(a, &mut bits, depth + 1)?;
                if bits.iter().any(|&bit| kernel.as_const(bit).is_some()) { vec![a] } else { Vec::new() }
            }
            Op::Param => {
                let edges = self.analyses.cfg.order().iter().flat_map(|&block| kernel[block].terminator.edges());
                let passed = edges.flat_map(|edge| edge.args.iter().zip(&kernel[edge.target].params));
                passed.filter(|it| *it.1 == value).map(|it| *it.0).collect()
            }
            _ => Vec::new(),
        };
        choices.extend(inner.is_empty().then_some(value));
        inner.into_iter().try_for_each(|choice| self.list_choices(choice, choices, depth + 1))
    }
}

impl Retry {
    pub(super) fn is_needed(&self, facts: &Facts) -> bool {
        self.origins.is_empty() || self.origins.iter().any(|origin| facts.shares.contended.contains(origin.binding))
    }
}

/// The private variables of one try.
#[derive(Clone, Copy)]
struct Try {
    /// The bits that were first read.
    seen: Value,
    has_read: Value,
    has_lost: Value,
}

/// By their stores.
pub(super) struct Retried(FxHashMap<Value, Try>);

/// Adds the ways back, which are not yet taken. The loads and stores stay, so that they can still be watched.
pub(super) fn make_room(kernel: &mut Kernel, program: &Program, facts: &Facts) -> Retried {
    let needed = Vec::from_iter(program.sharing.retries.iter().filter(|retry| retry.is_needed(facts)));
    let mut word = || kernel.reserve("try", Space::Private, 8, 8);
    let tries = needed.iter().map(|it| (it.store, Try { seen: word(), has_read: word(), has_lost: word() }));
    let (tries, mut headers) = (FxHashMap::from_iter(tries), FxHashMap::default());
    if tries.is_empty() {
        return Retried(tries);
    }
    let mut begin = |ir: &mut Builder, start: Start| {
        let header = ir.kernel.add_block();
        ir.jump(header, &[]);
        ir.block = header;
        headers.insert(start, header);
        for retry in needed.iter().filter(|retry| retry.start == start) {
            let (bits, Try { seen, has_read, .. }) = (bits_type(ir.ty(retry.loads[0])), tries[&retry.store]);
            for (variable, ty) in [(seen, bits), (has_read, Type::I32)] {
                let zero = ir.int(ty, 0);
                ir.store(variable, zero);
            }
        }
    };
    let starts = FxHashSet::from_iter(needed.iter().map(|retry| retry.start));
    for block in kernel.block_ids().filter(|&block| starts.contains(&Start::EndOf(block))) {
        let (terminator, mut ir) = (kernel[block].terminator.clone(), Builder::new(kernel, block));
        begin(&mut ir, Start::EndOf(block));
        ir.kernel[ir.block].terminator = terminator;
    }
    passes::rewrite(kernel, |ir, inst| {
        if starts.contains(&Start::Before(inst)) {
            begin(ir, Start::Before(inst));
        }
        None
    });
    for block in kernel.block_ids() {
        let (insts, terminator) = (std::mem::take(&mut kernel[block].insts), kernel[block].terminator.clone());
        let mut ir = Builder::new(kernel, block);
        for inst in insts {
            ir.kernel[ir.block].insts.push(inst);
            for retry in needed.iter().filter(|retry| retry.loads.contains(&inst)) {
                tries[&retry.store].note(&mut ir, inst);
            }
            if let Some(retry) = needed.iter().find(|retry| retry.store == inst) {
                let (has_lost, onward) = (is_set(&mut ir, tries[&inst].has_lost), ir.kernel.add_block());
                ir.branch(has_lost, headers[&retry.start], onward);
                ir.block = onward;
            }
        }
        ir.kernel[ir.block].terminator = terminator;
    }
    Retried(tries)
}

fn bits_type(ty: Type) -> Type {
    Type::int_of_width(ty.bits()).unwrap_or(ty)
}

fn is_set(ir: &mut Builder, flag: Value) -> Value {
    let word = ir.load(Type::I32, flag);
    ir.compare_imm(Predicate::Ne, word, 0)
}

impl Try {
    fn note(self, ir: &mut Builder, load: Value) {
        if let Op::Load { volatile, .. } = &mut ir.kernel[load].op {
            *volatile = true;
        }
        let (bits, has_read) = (ir.bits(load), is_set(ir, self.has_read));
        let earlier = ir.load(ir.ty(bits), self.seen);
        let (first, one) = (ir.select(has_read, earlier, bits), ir.int(Type::I32, 1));
        ir.store(self.seen, first);
        ir.store(self.has_read, one);
    }

    fn holds(self, ir: &mut Builder, current: Value) -> Value {
        let (bits, has_read, always) = (ir.bits(current), is_set(ir, self.has_read), ir.bool(true));
        let seen = ir.load(ir.ty(bits), self.seen);
        let is_same = ir.compare(Predicate::Eq, bits, seen);
        ir.select(has_read, is_same, always)
    }
}

impl Retried {
    /// Replaces the stores, and says whether there were any.
    pub(super) fn swap(self, kernel: &mut Kernel) -> bool {
        passes::rewrite(kernel, |ir, store| {
            let (own, &Op::Store { pointer, value, .. }) = (*self.0.get(&store)?, &ir.kernel[store].op) else {
                return None;
            };
            let old = passes::swap_loop(ir, pointer, ir.ty(value), |ir, current| {
                let holds = own.holds(ir, current);
                ir.select(holds, value, current)
            });
            let (has_won, [no, yes]) = (own.holds(ir, old), [0, 1].map(|bit| ir.int(Type::I32, bit)));
            let has_lost = ir.select(has_won, no, yes);
            ir.store(own.has_lost, has_lost);
            Some(old)
        })
    }
}
