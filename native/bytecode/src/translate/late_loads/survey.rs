//! Finds the values that have been read from an element, and that wait to be stored there again.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::analysis::{Cfg, Dominators};
use zonda_ir::{Block, Conversion, Kernel, Op, Type, Value};

use super::pointer_parts;

/// How many instructions may follow from a value before it is used.
const MAX_PATH: usize = 64;
/// How deep two addresses are compared.
const MAX_DEPTH: usize = 8;

/// A block, and a place among its instructions. The terminator comes last.
type Place = (Block, usize);

pub struct Waiting {
    /// A load, or the parameter where several meet.
    pub old: Value,
    pub arms: Vec<Arm>,
    /// What each arm has done to its load.
    pub widening: Option<Conversion>,
    pub need: Need,
    /// The blocks that it waits through. Those where it starts and where it is needed are `ends`.
    pub between: FxHashSet<Block>,
    ends: Vec<Block>,
    /// Whether nothing will use the first read while its note stands.
    pub is_unused_first: bool,
}

/// One way for the value to come. It has no load if that is not from global memory.
pub struct Arm {
    pub block: Block,
    pub load: Option<Value>,
}

/// Where it is read again. A path is the instructions that have followed from it by then, in order.
pub enum Need {
    /// One load is repeated before all of its uses.
    Everywhere { block: Block, before: Option<Value>, path: Vec<Value> },
    /// Only a store knows again which of several elements is meant. Each has its path.
    AtStores(BTreeMap<Value, Vec<Value>>),
}

impl Waiting {
    pub fn spans(&self, block: Block) -> bool {
        self.between.contains(&block) || self.ends.contains(&block)
    }
}

pub struct Code<'k> {
    kernel: &'k Kernel,
    cfg: &'k Cfg,
    dominators: Dominators,
    places: BTreeMap<Value, Place>,
    users: FxHashMap<Value, Vec<Place>>,
    stores: Vec<Value>,
}

impl<'k> Code<'k> {
    pub fn new(kernel: &'k Kernel, cfg: &'k Cfg, blocks: &[Block]) -> Code<'k> {
        let (places, users, stores) = Default::default();
        let mut code = Code { kernel, cfg, dominators: Dominators::new(cfg), places, users, stores };
        for &block in blocks {
            let insts = &kernel[block].insts;
            let operands = insts.iter().map(|&inst| kernel[inst].op.operands());
            for (operands, at) in operands.chain([kernel[block].terminator.operands().collect()]).zip(0..) {
                operands.into_iter().for_each(|operand| code.users.entry(operand).or_default().push((block, at)));
            }
            code.places.extend(insts.iter().zip(0..).map(|(&inst, at)| (inst, (block, at))));
            code.stores.extend(insts.iter().filter(|&&inst| matches!(kernel[inst].op, Op::Store { .. })));
            code.places.extend(kernel[block].params.iter().map(|&param| (param, (block, 0))));
        }
        code
    }

    fn is_global_load(&self, value: Value) -> bool {
        matches!(self.kernel[value].op, Op::Load { pointer, volatile: false, align }
            if self.kernel.ty(pointer) == Type::GLOBAL_PTR && align == self.kernel.ty(value).bytes())
    }

    pub fn loads(&self) -> impl Iterator<Item = Value> {
        self.places.keys().copied().filter(|&value| self.is_global_load(value))
    }

    /// Those to global memory, each with its block and its bytes.
    pub fn writes(&self) -> FxHashMap<Value, (Block, u32)> {
        let write = |(&inst, &(block, _)): (&Value, &Place)| {
            let (pointer, written) = match self.kernel[inst].op {
                Op::Store { pointer, value, .. } => (pointer, value),
                Op::Atomic { pointer, .. } | Op::CompareSwap { pointer, .. } => (pointer, inst),
                _ => return None,
            };
            (self.kernel.ty(pointer) == Type::GLOBAL_PTR).then(|| (inst, (block, self.kernel.ty(written).bytes())))
        };
        self.places.iter().filter_map(write).collect()
    }

    /// Those of some values that wait, and are wanted. No instruction follows from two of them.
    pub fn waiting(&self, values: impl Iterator<Item = Value>, wanted: impl Fn(&Waiting) -> bool) -> Vec<Waiting> {
        let mut taken = FxHashSet::default();
        let one = |old: Value| {
            let followers = self.followers(old)?;
            let waiting = self.survey(old, &followers).filter(&wanted)?;
            followers.iter().all(|&it| taken.insert(it)).then_some(waiting)
        };
        values.filter(|value| self.places.contains_key(value)).filter_map(one).collect()
    }

    /// Whether it waits through an effect or a shuffle, and through no barrier, after which others may have changed the element.
    pub fn passes_only_own_effects(&self, waiting: &Waiting) -> bool {
        let is_own = |inst: &Value| matches!(&waiting.need, Need::AtStores(stores) if stores.contains_key(inst));
        let passed = |&block: &Block| self.kernel[block].insts.iter().take_while(|inst| !is_own(inst));
        let ops = || waiting.between.iter().chain(&waiting.ends).flat_map(passed).map(|&inst| &self.kernel[inst].op);
        ops().any(|op| op.has_effect() || op.is_collective()) && !ops().any(|op| matches!(op, Op::Barrier(_)))
    }

    fn inst_at(&self, (block, at): Place) -> Option<Value> {
        self.kernel[block].insts.get(at).copied()
    }

    fn users_of(&self, value: Value) -> impl Iterator<Item = Place> {
        self.users.get(&value).into_iter().flatten().copied()
    }

    /// The value, and the pure instructions that depend on it, in order.
    fn followers(&self, old: Value) -> Option<Vec<Value>> {
        let (mut followers, mut done) = (vec![old], 0);
        while let Some(&value) = followers.get(done).filter(|_| done < MAX_PATH) {
            for user in self.users_of(value).filter_map(|user| self.inst_at(user)) {
                followers.extend((self.kernel[user].op.is_pure() && !followers.contains(&user)).then_some(user));
            }
            done += 1;
        }
        followers[1..].sort_by_key(|inst| (self.cfg.position(self.places[inst].0), self.places[inst].1));
        let are_numbers = followers.iter().all(|&it| self.kernel.ty(it).space().is_none());
        (done == followers.len() && are_numbers).then_some(followers)
    }

    fn survey(&self, old: Value, followers: &[Value]) -> Option<Waiting> {
        let (kernel, home) = (self.kernel, self.places[&old].0);
        let (arms, widening) = self.arms(old)?;
        let loads = Vec::from_iter(arms.iter().filter_map(|arm| arm.load));
        let is_use = |user: &Place| self.inst_at(*user).is_none_or(|inst| !followers.contains(&inst));
        let uses = Vec::from_iter(followers.iter().flat_map(|&value| self.users_of(value)).filter(is_use));
        let stores_back = |inst: &Value| {
            let Op::Store { pointer, value, .. } = kernel[*inst].op else { return false };
            let is_alike = |&load: &Value| self.look_alike(kernel[load].op.operands()[0], pointer, 0);
            kernel.ty(pointer) == Type::GLOBAL_PTR
                && loads.iter().any(|load| kernel.ty(*load) == kernel.ty(value) && is_alike(load))
        };
        let path_to = |place: Place| {
            Vec::from_iter(followers[1..].iter().copied().filter(|it| self.precedes(self.places[it], place)))
        };
        let (need, places, is_unused_first) = if loads == [old] {
            let place @ (block, _) = uses.iter().copied().reduce(|a, b| self.before_both(a, b))?;
            let is_later = |other: Place| other == place || self.precedes(place, other);
            let path = path_to(place);
            let is_ordered = followers[1..].iter().all(|it| path.contains(it) || is_later(self.places[it]));
            let is_stored = || self.stores.iter().any(|store| is_later(self.places[store]) && stores_back(store));
            if block == home || !is_ordered || !is_stored() || !self.can_compute_again(kernel[old].op.operands()[0]) {
                return None;
            }
            (Need::Everywhere { block, before: self.inst_at(place), path }, vec![place], true)
        } else {
            let stores = Vec::from_iter(uses.iter().filter_map(|&it| self.inst_at(it)).filter(stores_back));
            let is_store = |&it: &Place| {
                self.inst_at(it).is_some_and(|inst| {
                    matches!(kernel[inst].op, Op::Store { pointer, .. }
                if stores.contains(&inst) || kernel.ty(pointer) != Type::GLOBAL_PTR)
                })
            };
            let paths = stores.iter().map(|&store| (store, path_to(self.places[&store]))).collect();
            (Need::AtStores(paths), stores.iter().map(|store| self.places[store]).collect(), uses.iter().all(is_store))
        };
        let mut ends = Vec::from_iter(places.iter().map(|place| place.0));
        let between = FxHashSet::from_iter(ends.iter().flat_map(|&end| self.blocks_between(home, end)));
        let is_needed_once = !ends.is_empty() && ends.iter().all(|end| !between.contains(end));
        ends.push(home);
        is_needed_once.then_some(Waiting { old, arms, widening, need, between, ends, is_unused_first })
    }

    fn arms(&self, old: Value) -> Option<(Vec<Arm>, Option<Conversion>)> {
        let (kernel, home) = (self.kernel, self.places[&old].0);
        let Some(position) = kernel[home].params.iter().position(|&param| param == old) else {
            return self.is_global_load(old).then(|| (vec![Arm { block: home, load: Some(old) }], None));
        };
        let (mut arms, mut widening) = (Vec::new(), None);
        for &block in self.cfg.predecessors(home) {
            let [edge] = kernel[block].terminator.edges() else { return None };
            let (load, conversion) = match kernel[edge.args[position]].op {
                Op::Convert(conversion @ (Conversion::SExt | Conversion::ZExt), narrow) => (narrow, Some(conversion)),
                _ => (edge.args[position], None),
            };
            let mut since = kernel[block].insts.iter().rev().take_while(|&&it| !kernel[it].op.has_effect());
            let load = Some(load).filter(|&load| self.is_global_load(load) && since.any(|&it| it == load));
            widening = if load.is_some() { conversion } else { widening };
            arms.push(Arm { block, load });
        }
        Some((arms, widening))
    }

    fn can_compute_again(&self, value: Value) -> bool {
        self.kernel[value].op != Op::Param && pointer_parts(self.kernel, value).all(|part| self.can_compute_again(part))
    }

    /// Whether the first is always reached before the second.
    fn precedes(&self, first: Place, second: Place) -> bool {
        if first.0 == second.0 { first.1 < second.1 } else { self.dominators.dominates(first.0, second.0) }
    }

    /// The last place that both are at or after.
    fn before_both(&self, a: Place, b: Place) -> Place {
        let mut above = std::iter::successors(Some(a.0), |&block| self.dominators.parent(block));
        let block = above.find(|&block| self.dominators.dominates(block, b.0)).unwrap_or(a.0);
        let within = [a, b].into_iter().filter(|place| place.0 == block).map(|place| place.1);
        (block, within.fold(self.kernel[block].insts.len(), usize::min))
    }

    /// It is only a guess that they are equal, which the note then settles.
    fn look_alike(&self, a: Value, b: Value, depth: usize) -> bool {
        let [first, second] = [a, b].map(|value| &self.kernel[value].op);
        let [ours, theirs] = [first, second].map(Op::operands);
        a == b
            || std::mem::discriminant(first) == std::mem::discriminant(second)
                && (*first == Op::Param || !ours.is_empty())
                && (depth == MAX_DEPTH || ours.iter().zip(&theirs).all(|(&a, &b)| self.look_alike(a, b, depth + 1)))
    }

    /// Those on the ways from a block to one that it dominates. The last is among them only if a loop comes back to it.
    fn blocks_between(&self, first: Block, last: Block) -> FxHashSet<Block> {
        let mut between = FxHashSet::default();
        let mut pending = if first == last { Vec::new() } else { self.cfg.predecessors(last).to_vec() };
        while let Some(block) = pending.pop() {
            if block != first && between.insert(block) {
                pending.extend(self.cfg.predecessors(block));
            }
        }
        between
    }
}
