//! Lets the addresses that a loop moves on by equal steps share one counter of 64 bits.
//!
//! Else each turn would work out every `int` index anew, and extend it. Only an access that is made in every turn is
//! changed: its index cannot wrap from one turn to the next, as that would take it 2^31 elements away.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::BinaryOp::{self, Add, Mul, Shl, Sub};
use zonda_ir::analysis::{Cfg, Dominators, Loop, Loops};
use zonda_ir::{Block, Conversion, Type};

use super::{Access, Exit, Function, Inst, Op, Ty, Var};

/// How many operations may lie between an index and the loop's counters.
const MAX_DEPTH: u32 = 8;
const LONG: Ty = Ty::scalar(Type::I64);

/// It leaves unused values behind.
pub(super) fn share_counters(function: &mut Function, cfg: &Cfg, dominators: &Dominators) {
    let loops = Loops::new(cfg, dominators);
    let is_in_every_turn = |index: usize, block: Block| dominators.dominates(block, loops.all[index].latches[0]);
    // A loop inside would have better use for the registers.
    let outer = loops.all.iter().filter_map(|inner| inner.parent.filter(|&it| is_in_every_turn(it, inner.header)));
    let outer = FxHashSet::from_iter(outer);
    for (index, cycle) in loops.all.iter().enumerate().filter(|(index, _)| !outer.contains(index)) {
        let Some(mut walk) = Walk::new(function, cfg, cycle) else { continue };
        for &block in cycle.blocks.iter().filter(|&&block| is_in_every_turn(index, block)) {
            for Inst { result, mut op } in std::mem::take(&mut walk.function[block].insts) {
                if let Op::Load(access) | Op::Store(access, _) | Op::Prefetch(access) = &mut op {
                    *access = walk.counted(*access).unwrap_or(*access);
                }
                walk.function[block].insts.push(Inst { result, op });
            }
        }
        walk.finish();
    }
}

/// An index as values from before the loop: what it is in the first turn, and what each turn adds.
#[derive(Clone, Copy)]
struct Linear {
    first: Var,
    step: Var,
}

struct Walk<'f> {
    function: &'f mut Function,
    entry: Block,
    header: Block,
    latch: Block,
    /// The loop's own values. A parameter has no operation.
    own: FxHashMap<Var, Option<Op>>,
    /// The indices of the loads whose masks change, and which in some turns may touch nothing.
    unsteady: FxHashSet<Var>,
    /// What has been added before the loop.
    made: FxHashMap<Op, Var>,
    /// The new counters, by their step.
    counters: BTreeMap<Var, Var>,
}

impl<'f> Walk<'f> {
    /// For a loop that is often run, and has one way in and one way back.
    fn new(function: &'f mut Function, cfg: &Cfg, cycle: &Loop) -> Option<Walk<'f>> {
        let (&[latch], &[a, b]) = (&cycle.latches[..], cfg.predecessors(cycle.header)) else { return None };
        if function[cycle.header].cold {
            return None;
        }
        let mut own = FxHashMap::default();
        for &block in &cycle.blocks {
            own.extend(function[block].params.iter().map(|&param| (param, None)));
            own.extend(function[block].insts.iter().map(|inst| (inst.result, Some(inst.op))));
        }
        let unsteady = FxHashSet::from_iter(own.values().filter_map(|op| match op {
            Some(Op::Load(access)) if access.mask.is_some_and(|mask| own.contains_key(&mask)) => access.index,
            _ => None,
        }));
        let (entry, (made, counters)) = (if a == latch { b } else { a }, Default::default());
        Some(Walk { function, entry, header: cycle.header, latch, own, unsteady, made, counters })
    }

    /// The same access, from an address that is found before the loop and one of the new counters.
    fn counted(&mut self, access: Access) -> Option<Access> {
        let Op::Convert(Conversion::SExt, index) = (*self.own.get(&access.index?)?)? else { return None };
        let is_unsteady = self.unsteady.contains(&access.index?);
        if is_unsteady || self.function.ty(index).vector || self.own.contains_key(&access.base) {
            return None;
        }
        let Linear { first, step } = self.linear(index, MAX_DEPTH)?;
        let ([first, step], scale) = ([first, step].map(|it| self.extended(it)), u64::from(access.scale));
        let scale = self.function.bits(LONG, scale);
        let skipped = self.binary(Mul, first, scale);
        Some(Access { base: self.binary(Add, access.base, skipped), index: Some(self.counter(step)), ..access })
    }

    fn linear(&mut self, var: Var, depth: u32) -> Option<Linear> {
        let Some(&definition) = self.own.get(&var) else {
            return Some(Linear { first: var, step: self.function.bits(self.function.ty(var), 0) });
        };
        let (op, a, b) = match definition {
            None => return self.induction(var),
            Some(Op::Binary(op, a, b)) => (op, a, b),
            Some(_) => return None,
        };
        let (a, b) = if op == Mul && self.own.contains_key(&b) { (b, a) } else { (a, b) };
        let scales = matches!(op, Mul | Shl) && !self.own.contains_key(&b);
        if !(scales || matches!(op, Add | Sub)) {
            return None;
        }
        let (a, b) = (self.linear(a, depth.checked_sub(1)?)?, self.linear(b, depth - 1)?);
        let step = self.binary(op, a.step, if scales { b.first } else { b.step });
        Some(Linear { first: self.binary(op, a.first, b.first), step })
    }

    /// For a parameter of the header to which each turn adds the same.
    fn induction(&self, param: Var) -> Option<Linear> {
        let place = self.function[self.header].params.iter().position(|&it| it == param)?;
        let [first, next] = [self.entry, self.latch].map(|from| self.function[from].exit.operands()[place]);
        let Op::Binary(Add, a, b) = (*self.own.get(&next)?)? else { return None };
        let (_, step) = [(a, b), (b, a)].into_iter().find(|it| it.0 == param && !self.own.contains_key(&it.1))?;
        Some(Linear { first, step })
    }

    fn counter(&mut self, step: Var) -> Var {
        *self.counters.entry(step).or_insert_with(|| self.function.add_var(LONG))
    }

    /// Starts the new counters, and moves them on.
    fn finish(self) {
        for (step, counter) in self.counters {
            let next = self.function.add_var(LONG);
            self.function[self.header].params.push(counter);
            self.function[self.latch].insts.push(Inst { result: next, op: Op::Binary(Add, counter, step) });
            for (from, arg) in [(self.entry, self.function.bits(LONG, 0)), (self.latch, next)] {
                let Exit::Jump(_, args) = &mut self.function[from].exit else { unreachable!("only jumps meet") };
                args.push(arg);
            }
        }
    }

    fn extended(&mut self, int: Var) -> Var {
        match self.function.as_bits(int) {
            Some(bits) => self.function.bits(LONG, Type::I32.signed(bits) as u64),
            None => self.before(Op::Convert(Conversion::SExt, int), LONG),
        }
    }

    /// Constants are folded, so that equal steps are seen to be equal.
    fn binary(&mut self, op: BinaryOp, a: Var, b: Var) -> Var {
        let ty = self.function.ty(a);
        match (op, self.function.as_bits(a), self.function.as_bits(b)) {
            (Add, Some(a), Some(b)) => self.function.bits(ty, a.wrapping_add(b)),
            (Sub, Some(a), Some(b)) => self.function.bits(ty, a.wrapping_sub(b)),
            (Mul, Some(a), Some(b)) => self.function.bits(ty, a.wrapping_mul(b)),
            (Shl, Some(a), Some(b @ ..32)) => self.function.bits(ty, a << b),
            (Add | Sub, _, Some(0)) | (Mul, _, Some(1)) | (Mul | Shl, Some(0), _) => a,
            (Add, Some(0), _) | (Mul, Some(1), _) => b,
            _ => self.before(Op::Binary(op, a, b), ty),
        }
    }

    fn before(&mut self, op: Op, ty: Ty) -> Var {
        *self.made.entry(op).or_insert_with(|| {
            let result = self.function.add_var(ty);
            self.function[self.entry].insts.push(Inst { result, op });
            result
        })
    }
}
