//! Finds the stores that only update what was there, by an operation whose order does not matter.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use zonda_ir::analysis::{Access, Analyses};
use zonda_ir::eval::float_value;
use zonda_ir::{AtomicOp, BinaryOp, Block, Conversion, Kernel, Op, Predicate, Space, Terminator, Type, UnaryOp, Value};

use crate::proofs::{Origin, Origins};

/// How deep two expressions are compared, and how many branches may lie between the old value and the new.
pub(super) const MAX_DEPTH: usize = 12;
/// How many instructions may.
const MAX_CHAIN: usize = 100;
/// How far down in the test of a [second read](Finder::second_read) its address is.
const ADDRESS_DEPTH: usize = 4;

pub struct Update {
    pub load: Value,
    /// What the path starts from: the load, or a [choice](Finder::second_read) between that and an earlier one.
    pub old: Value,
    pub store: Value,
    pub origins: SmallVec<[Origin; 2]>,
    /// Its kind. Updates of one kind give the same in any order, but for rounding.
    pub op: AtomicOp,
    /// The instructions that make the new value from the old, or that test the old, in order.
    pub path: Vec<Value>,
    /// For `if (v > a[e]) a[e] = v`: the block whose branch that is, and the side that stores.
    pub guard: Option<(Block, usize)>,
    /// Whether nothing else depends on the old value. If something does, it is a count that hands out numbers, or a
    /// guard that does more than store.
    pub is_alone: bool,
    /// What may write the element between the load and the store: through its own buffer, and through any other.
    pub own_writes: Vec<Value>,
    pub other_writes: Vec<Value>,
    /// Whether the index is read a second time, from an array that could turn out to be written under another name.
    pub rereads_index: bool,
}

/// A block, and a place among its instructions. The terminator comes last.
pub(super) type Place = (Block, usize);

pub(super) struct Finder<'a> {
    pub analyses: &'a Analyses<'a>,
    pub kernel: &'a Kernel,
    pub origins: &'a Origins<'a>,
    pub places: FxHashMap<Value, Place>,
    pub users: FxHashMap<Value, SmallVec<[Place; 2]>>,
    written: Vec<Origin>,
    /// The values that no chain leads to, each with the pointer that it was looked for from.
    unchained: RefCell<FxHashSet<(Value, Value)>>,
}

/// The way from an old value to a new one.
pub(super) struct Chain {
    pub load: Value,
    old: Value,
    pub op: Option<AtomicOp>,
    path: Vec<Value>,
}

impl<'a> Finder<'a> {
    /// `None` if the kernel reads nothing that it writes.
    pub fn new(analyses: &'a Analyses, origins: &'a Origins) -> Option<Finder<'a>> {
        let (kernel, accesses) = (analyses.kernel, analyses.accesses());
        let is_load = |access: &&Access| matches!(kernel[access.inst].op, Op::Load { .. });
        let origins_of = |access: &Access| origins.of(access.base);
        let written = Vec::from_iter(accesses.iter().filter(|it| !is_load(it)).flat_map(origins_of));
        let rereads = accesses.iter().filter(is_load).flat_map(origins_of).any(|origin| written.contains(&origin));
        if !rereads && kernel.variables.iter().all(|variable| variable.space != Space::Local) {
            return None;
        }
        let (places, users, unchained) = Default::default();
        let mut finder = Finder { analyses, kernel, origins, places, users, written, unchained };
        for &block in analyses.cfg.order() {
            let insts = &kernel[block].insts;
            let mut add = |operand, at| finder.users.entry(operand).or_default().push((block, at));
            for (&inst, at) in insts.iter().zip(0..) {
                kernel[inst].op.operands().into_iter().for_each(|operand| add(operand, at));
            }
            kernel[block].terminator.operands().for_each(|operand| add(operand, insts.len()));
            finder.places.extend(insts.iter().zip(0..).map(|(&inst, at)| (inst, (block, at))));
        }
        Some(finder)
    }

    pub fn updates(&self) -> Vec<Update> {
        self.analyses.accesses().iter().filter_map(|access| self.update(access.inst)).collect()
    }

    fn update(&self, store: Value) -> Option<Update> {
        let Op::Store { pointer, value, .. } = self.kernel[store].op else { return None };
        let (Chain { load, old, op, path }, guard) = match self.chain(value, pointer, 0) {
            Some(chain) => (chain, None),
            None => self.guarded(store, pointer, value)?,
        };
        let (op, place) = (op?, self.places[&store]);
        let inside = |user: &Place| {
            let inst = self.kernel[user.0].insts.get(user.1);
            inst.map_or(guard.is_some_and(|guard| guard.0 == user.0), |inst| *inst == store || path.contains(inst))
        };
        if old != load && self.users[&load].len() > 1 || self.kernel.ty(load) != self.kernel.ty(value) {
            return None;
        }
        let users = std::iter::once(&old).chain(&path).flat_map(|value| &self.users[value]);
        let mut others = Vec::from_iter(users.filter(|user| !inside(user)));
        if guard.is_none() && self.only_lead_to_other_stores(&others, load, &path) {
            others.clear();
        }
        let follows = |user: &&Place| {
            if user.0 == place.0 { user.1 > place.1 } else { self.analyses.dominators().dominates(place.0, user.0) }
        };
        let counts = op == AtomicOp::Add && others.iter().all(follows);
        // Each link is used once by the next, so nothing else on the path depends on the old value.
        let links = std::iter::once(&old).chain(&path).flat_map(|value| &self.users[value]).filter(|it| inside(it));
        let selections = path.iter().filter(|&&inst| matches!(self.kernel[inst].op, Op::Select(..))).count();
        if links.count() != path.len() + 1 + selections || !(others.is_empty() || counts) {
            return None;
        }
        let origins = self.origins.of(pointer);
        let is_own = |write: &Value| {
            let pointer = self.kernel[*write].op.pointer();
            pointer.is_some_and(|it| self.origins.of(it).iter().any(|origin| origins.contains(origin)))
        };
        let writes = self.writes_between(load, store)?.into_iter().filter(|&write| !self.are_apart(load, write));
        let (own_writes, other_writes) = writes.partition(is_own);
        let is_alone = others.is_empty() && guard.is_none_or(|guard| self.only_stores(guard));
        let rereads_index = self.kernel[load].op.pointer() != Some(pointer);
        (!self.is_set_first(store, pointer)).then_some(Update {
            load,
            old,
            store,
            origins,
            op,
            path,
            guard,
            is_alone,
            own_writes,
            other_writes,
            rereads_index,
        })
    }

    /// Whether these users of a load each start a way of their own to a store of the same element. A sum and the one in
    /// its handler share a load like that, and neither is less of an update for it.
    fn only_lead_to_other_stores(&self, users: &[&Place], load: Value, own: &[Value]) -> bool {
        let chain = |access: &Access| match self.kernel[access.inst].op {
            Op::Store { pointer, value, .. } => self.chain(value, pointer, 0),
            _ => None,
        };
        let is_rival =
            |it: &Chain| it.load == load && it.op.is_some() && !it.path.iter().any(|inst| own.contains(inst));
        !users.is_empty() && {
            let rivals = self.analyses.accesses().iter().filter_map(chain).filter(is_rival);
            let links = Vec::from_iter(rivals.flat_map(|rival| rival.path).map(|inst| self.places[&inst]));
            users.iter().all(|user| links.contains(user))
        }
    }

    /// Whether two values are equal. The same element of an array that the kernel does not write is.
    pub fn same(&self, a: Value, b: Value, depth: usize) -> bool {
        let [mut first, mut second] = [a, b].map(|value| self.kernel[value].op.clone());
        let is_steady = |pointer| {
            let origins = self.origins.of(pointer);
            !origins.is_empty() && origins.iter().all(|origin| !self.written.contains(origin))
        };
        if a == b
            || depth == MAX_DEPTH
            || !(first.is_pure() || matches!(first, Op::Load { pointer, .. } if is_steady(pointer)))
        {
            return a == b;
        }
        let mut operands = [first.operands(), second.operands()];
        let may_swap = matches!(first, Op::Binary(op, ..) if op.is_commutative());
        [&mut first, &mut second].into_iter().flat_map(Op::operands_mut).for_each(|operand| *operand = a);
        let all_same = |[x, y]: &[SmallVec<[Value; 3]>; 2]| x.iter().zip(y).all(|(&x, &y)| self.same(x, y, depth + 1));
        (first, self.kernel.ty(a)) == (second, self.kernel.ty(b))
            && (all_same(&operands)
                || may_swap && {
                    operands[0].reverse();
                    all_same(&operands)
                })
    }

    pub fn chain(&self, value: Value, pointer: Value, depth: usize) -> Option<Chain> {
        if depth == MAX_CHAIN || self.unchained.borrow().contains(&(value, pointer)) {
            return None;
        }
        let found = self.link(value, pointer, depth);
        self.unchained.borrow_mut().extend(found.is_none().then_some((value, pointer)));
        found
    }

    /// The translator may read an element again, and choose that value unless the iteration has written there since the
    /// first read. No other choice tests an address. Gives the second load.
    pub fn second_read(&self, value: Value) -> Option<Value> {
        let Op::Select(test, load, _) = self.kernel[value].op else { return None };
        let Op::Load { pointer, .. } = self.kernel[load].op else { return None };
        let (mut level, address) = (vec![test], Op::Convert(Conversion::Bitcast, pointer));
        for _ in 0..ADDRESS_DEPTH {
            level = level.iter().flat_map(|&it| self.kernel[it].op.operands()).collect();
            if level.iter().any(|&it| self.kernel[it].op == address) {
                return Some(load);
            }
        }
        None
    }

    fn link(&self, value: Value, pointer: Value, depth: usize) -> Option<Chain> {
        let from = |operand| self.chain(operand, pointer, depth + 1);
        let (mut chain, op) = match self.kernel[value].op {
            Op::Load { pointer: read, .. } => {
                return self.same(read, pointer, 0).then(|| Chain {
                    load: value,
                    old: value,
                    op: None,
                    path: Vec::new(),
                });
            }
            // Such an update compares its addresses as it runs.
            _ if let Some(load) = self.second_read(value) => {
                let [own, read] = [pointer, self.kernel[load].op.pointer()?].map(|it| self.origins.of(it));
                let may_be_same = own.iter().any(|origin| read.contains(origin));
                return may_be_same.then(|| Chain { load, old: value, op: None, path: Vec::new() });
            }
            Op::Convert(conversion, a) if conversion != Conversion::Bitcast => (from(a)?, None),
            Op::Unary(UnaryOp::Not, a) => (from(a)?, Some(AtomicOp::Xor)),
            // `bytes[e] & 255` only reads the byte as unsigned.
            Op::Binary(BinaryOp::And, a, mask)
                if matches!(self.kernel[a].op, Op::Convert(Conversion::SExt, narrow)
                    if self.kernel.as_const(mask) == Some(self.kernel.ty(narrow).mask()))
                    && let Some(chain) =
                        from(a).filter(|chain| chain.op.is_none() && self.kernel.ty(chain.load).bits() < 32) =>
            {
                (chain, None)
            }
            Op::Fma(_, _, sum) => (from(sum)?, Some(AtomicOp::FAdd)),
            Op::Binary(op @ (BinaryOp::Sub | BinaryOp::FSub), a, _) => (from(a)?, kind_of(op)),
            Op::Binary(op, a, b) => {
                let kind = kind_of(op)?;
                (from(a).or_else(|| from(b))?, Some(kind))
            }
            Op::Select(test, a, b) => {
                let sides = [(a, b, false), (b, a, true)].into_iter();
                let mut old = sides.filter_map(|(old, new, holds)| Some((from(old)?, old, new, holds)));
                let (mut chain, old, new, holds) = old.next()?;
                chain.path.push(test);
                (chain, Some(self.extreme(test, holds, old, |other| self.same(other, new, 0))?))
            }
            _ => return None,
        };
        chain.path.push(value);
        let agrees = chain.op.is_none() || op.is_none() || chain.op == op;
        agrees.then_some(Chain { op: op.or(chain.op), ..chain })
    }

    /// The kind of update that takes a new value where a comparison of it with `old` comes out as `holds`.
    fn extreme(&self, test: Value, holds: bool, old: Value, is_new: impl Fn(Value) -> bool) -> Option<AtomicOp> {
        use Predicate::*;
        let Op::Compare(predicate @ (SLt | SLe | FLt | FLe), a, b) = self.kernel[test].op else { return None };
        let raises = (a == old) == holds;
        (a == old && is_new(b) || b == old && is_new(a)).then_some(match (predicate.is_float(), raises) {
            (false, false) => AtomicOp::SMin,
            (false, true) => AtomicOp::SMax,
            (true, false) => AtomicOp::Lower,
            (true, true) => AtomicOp::Raise,
        })
    }

    /// Other tests may come between the guard and the store.
    fn guarded(&self, store: Value, pointer: Value, value: Value) -> Option<(Chain, Option<(Block, usize)>)> {
        let only_way_in =
            |&block: &Block| if let &[from] = self.analyses.cfg.predecessors(block) { Some(from) } else { None };
        let mut way = std::iter::successors(Some(self.places[&store].0), only_way_in).take(MAX_DEPTH);
        way.find_map(|block| {
            let from = only_way_in(&block).filter(|&from| self.analyses.failing_side(from).is_none())?;
            let Terminator::Branch(test, ref edges) = self.kernel[from].terminator else { return None };
            let side = usize::from(edges[1].target == block);
            self.kernel[test].op.operands().into_iter().find_map(|old| {
                let mut chain = self.chain(old, pointer, 0).filter(|chain| chain.op.is_none())?;
                let is_widened = !chain.path.is_empty();
                let is_new = |other| self.same(other, value, 0) || is_widened && self.same_but_for_width(other, value);
                chain.path.push(test);
                Some((Chain { op: Some(self.extreme(test, side == 0, old, is_new)?), ..chain }, Some((from, side))))
            })
        })
    }

    /// The translator may have done a value's last operation in floats, where Java does it in doubles and narrows that.
    fn same_but_for_width(&self, a: Value, b: Value) -> bool {
        let bare = |mut value: Value| loop {
            match self.kernel[value].op {
                Op::Convert(_, inner) => value = inner,
                _ => break value,
            }
        };
        let is_same = |a, b| {
            let constants = [a, b].map(|it| Some(float_value(self.kernel.ty(it), self.kernel.as_const(it)?)));
            self.same(bare(a), bare(b), 0) || constants[0].is_some() && constants[0] == constants[1]
        };
        is_same(a, b)
            || match (&self.kernel[bare(a)].op, &self.kernel[bare(b)].op) {
                (&Op::Unary(op, x), &Op::Unary(other, y)) => op == other && is_same(x, y),
                (&Op::Binary(op, x, y), &Op::Binary(other, u, v)) => {
                    op == other
                        && (is_same(x, u) && is_same(y, v) || op.is_commutative() && is_same(x, v) && is_same(y, u))
                }
                _ => false,
            }
    }

    /// Whether a guard's two sides differ by one store alone.
    fn only_stores(&self, (block, side): (Block, usize)) -> bool {
        let edges = self.kernel[block].terminator.edges();
        let (storing, other) = (&self.kernel[edges[side].target], &edges[1 - side]);
        let rejoins = match &storing.terminator {
            Terminator::Jump(edge) => (edge.target, &edge.args) == (other.target, &other.args),
            Terminator::Return => {
                self.kernel[other.target].insts.is_empty()
                    && matches!(self.kernel[other.target].terminator, Terminator::Return)
            }
            _ => false,
        };
        rejoins && storing.insts.iter().filter(|&&inst| !self.kernel[inst].op.is_pure()).count() == 1
    }

    /// Those to global memory. `None` if there is a barrier.
    fn writes_between(&self, load: Value, store: Value) -> Option<Vec<Value>> {
        let ((home, first), (last, end)) = (self.places[&load], self.places[&store]);
        let (mut pending, mut seen, mut writes) = (vec![(last, end)], FxHashSet::default(), Vec::new());
        while let Some((block, end)) = pending.pop() {
            let start = if block == home && first < end { first } else { 0 };
            for &inst in &self.kernel[block].insts[start..end] {
                match &self.kernel[inst].op {
                    Op::Barrier(_) => return None,
                    // The store comes round again in a loop that the load is not in.
                    _ if inst == store => return None,
                    Op::Load { .. } => {}
                    op => {
                        writes.extend(op.pointer().filter(|&it| self.kernel.ty(it) == Type::GLOBAL_PTR).and(Some(inst)))
                    }
                }
            }
            if block != home || first >= end {
                let earlier = self.analyses.cfg.predecessors(block).iter().filter(|&&from| seen.insert(from));
                pending.extend(earlier.map(|&from| (from, self.kernel[from].insts.len())));
            }
        }
        Some(writes)
    }

    /// Whether two accesses are a fixed number of elements from each other.
    fn are_apart(&self, a: Value, b: Value) -> bool {
        let [Some(a), Some(b)] = [a, b].map(|inst| self.analyses.accesses().iter().find(|it| it.inst == inst)) else {
            return false;
        };
        (a.base, a.element, &a.index.terms) == (b.base, b.element, &b.index.terms)
            && a.index.constant as u32 != b.index.constant as u32
            && a.bytes.max(b.bytes) <= a.element
    }

    /// Whether the iteration has already given the element a value of its own, as in `c[e] = 0; ... c[e] += v`. It
    /// could then not share it anyway.
    fn is_set_first(&self, store: Value, pointer: Value) -> bool {
        let place = self.places[&store];
        self.users.get(&pointer).into_iter().flatten().any(|&(block, at)| {
            let precedes =
                if block == place.0 { at < place.1 } else { self.analyses.dominators().dominates(block, place.0) };
            let inst = self.kernel[block].insts.get(at).filter(|_| precedes);
            inst.is_some_and(|&inst| match self.kernel[inst].op {
                Op::Store { value, .. } => {
                    self.chain(value, pointer, 0).is_none() && self.guarded(inst, pointer, value).is_none()
                }
                _ => false,
            })
        })
    }
}

fn kind_of(op: BinaryOp) -> Option<AtomicOp> {
    Some(match op {
        BinaryOp::Add | BinaryOp::Sub => AtomicOp::Add,
        BinaryOp::FAdd | BinaryOp::FSub => AtomicOp::FAdd,
        BinaryOp::Mul => AtomicOp::Mul,
        BinaryOp::FMul => AtomicOp::FMul,
        BinaryOp::And => AtomicOp::And,
        BinaryOp::Or => AtomicOp::Or,
        BinaryOp::Xor => AtomicOp::Xor,
        BinaryOp::SMin => AtomicOp::SMin,
        BinaryOp::SMax => AtomicOp::SMax,
        BinaryOp::Minimum => AtomicOp::Minimum,
        BinaryOp::Maximum => AtomicOp::Maximum,
        BinaryOp::FMin => AtomicOp::Lower,
        BinaryOp::FMax => AtomicOp::Raise,
        _ => return None,
    })
}
