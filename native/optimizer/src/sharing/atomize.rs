//! Makes the updates of a launch's contended buffers atomic.

use rustc_hash::FxHashMap;
use zonda_ir::analysis::is_invariant;
use zonda_ir::passes::{self, Replacements};
use zonda_ir::{AtomicOp, BinaryOp, Builder, Conversion, Copier, Kernel, Op, Predicate, Terminator, Type, Value};
use zonda_kernel::{CompileError, Function};

use super::updates::Update;
use super::{overwrites, retries};
use crate::{Facts, Program};

impl Update {
    pub(super) fn is_atomic(&self, facts: &Facts) -> bool {
        self.origins.iter().any(|origin| facts.shares.contended.contains(origin.binding))
    }

    /// The writes that may reach its element while it is under way. `None` if it is sure to store where it has read, and
    /// to find there nothing of its own iteration's.
    pub(super) fn rivals(&self, facts: &Facts) -> Option<Vec<Value>> {
        let is_aliased = self.origins.iter().any(|origin| facts.shared.contains(origin.binding));
        let rivals = [&self.own_writes[..], if is_aliased { &self.other_writes } else { &[] }].concat();
        let may_move = self.rereads_index && facts.shared.count() > 0;
        (may_move || self.old != self.load || !rivals.is_empty()).then_some(rivals)
    }
}

/// `body` is a copy of the program's, in which the updates were found. Says whether it has changed.
pub fn atomize(body: &mut Function, program: &Program, facts: &Facts) -> Result<bool, CompileError> {
    let atomic = Vec::from_iter(program.sharing.updates.iter().filter(|update| update.is_atomic(facts)));
    let (kernel, device) = (&mut body.kernel, &program.target.capabilities);
    if !device.int64_atomics && atomic.iter().any(|update| kernel.ty(update.load).bits() == 64) {
        let reason = "iterations may update the same element, and this device has no atomics on long or double";
        let error = CompileError::unsupported(reason, "use int or float, or another device");
        return Err(CompileError { stack: Vec::from_iter(program.parallel.start.clone()), ..error });
    }
    let changes = Vec::from_iter(atomic.iter().filter_map(|update| Change::new(kernel, update)));
    for (block, side) in atomic.iter().filter(|update| update.is_alone).filter_map(|update| update.guard) {
        kernel[block].terminator = Terminator::Jump(kernel[block].terminator.edges()[side].clone());
    }
    let (retried, mut replacements) = (retries::make_room(kernel, program, facts), Replacements::default());
    let mut hand_on = |ir: &mut Builder, change: &Change, old: Value| {
        // A guard that stays is only a first look, which spares the atomic when it could change nothing.
        if change.update.guard.is_none() && !change.update.is_alone {
            let copies = change.apply(ir, old).1.values;
            copies.into_iter().for_each(|(original, copy)| replacements.add(original, copy));
        }
    };
    let overwrites = overwrites::set_apart(kernel, &changes, facts, &mut hand_on);
    if facts.shares.watched {
        super::watch::watch(body, program, facts, &atomic, &overwrites.plain_stores);
    }
    let (kernel, chosen) = (&mut body.kernel, FxHashMap::from_iter(changes.iter().map(|it| (it.update.store, it))));
    let changed = passes::rewrite(kernel, |ir, store| {
        let change = *chosen.get(&store)?;
        let old = match change.as_one_atomic(ir) {
            Some((op, operand)) => ir.atomic(op, change.pointer, operand),
            None => passes::swap_loop(ir, change.pointer, ir.ty(change.value), |ir, old| change.apply(ir, old).0),
        };
        match overwrites.waiting.get(&store) {
            Some(waiting) => ir.store(waiting.old, old),
            None => hand_on(ir, change, old),
        }
        Some(old)
    });
    replacements.apply(kernel);
    Ok(retried.swap(kernel) || changed || facts.shares.watched)
}

pub(super) struct Change<'u> {
    pub update: &'u Update,
    pointer: Value,
    pub value: Value,
    /// For a guarded update, the outcome of its test that stores.
    holds: Option<bool>,
}

impl<'u> Change<'u> {
    fn new(kernel: &Kernel, update: &'u Update) -> Option<Change<'u>> {
        let Op::Store { pointer, value, .. } = kernel[update.store].op else { return None };
        Some(Change { update, pointer, value, holds: update.guard.map(|(_, side)| side == 0) })
    }

    /// The new value that follows from an old one, and what has stood for each instruction on the way.
    pub fn apply(&self, ir: &mut Builder, old: Value) -> (Value, Copier) {
        let mut copier = Copier::default();
        copier.values.insert(self.update.old, old);
        let last = self.update.path.iter().fold(old, |_, &inst| copier.inst(ir, inst));
        let new = match self.holds {
            Some(true) => ir.select(last, self.value, old),
            Some(false) => ir.select(last, old, self.value),
            None => last,
        };
        (new, copier)
    }

    /// The atomic that does the same, and its operand. That is what the update makes of the atomic's identity.
    fn as_one_atomic(&self, ir: &mut Builder) -> Option<(AtomicOp, Value)> {
        let (&Update { op, ref path, .. }, ty) = (self.update, ir.ty(self.value));
        let kernel = &*ir.kernel;
        let ops = || path.iter().map(|&inst| &kernel[inst].op);
        let converts = |test: fn(Conversion) -> bool| ops().any(|op| matches!(*op, Op::Convert(it, _) if test(it)));
        let is_exact = match op {
            _ if ty == Type::F16 || op.is_float() != ty.is_float() => false,
            // A sum that all iterations share may be regrouped. Any other must round as it does in Java.
            AtomicOp::FAdd | AtomicOp::FMul => {
                let is_single = matches!(ops().collect::<Vec<_>>()[..], [Op::Binary(..)]);
                is_single || is_invariant(kernel, self.pointer) && !converts(|it| it != Conversion::FResize)
            }
            AtomicOp::Lower | AtomicOp::Raise => !converts(|_| true) && self.takes_only_better(kernel),
            AtomicOp::SMin | AtomicOp::SMax | AtomicOp::Minimum | AtomicOp::Maximum => !converts(|_| true),
            _ => !converts(|it| !matches!(it, Conversion::SExt | Conversion::ZExt | Conversion::Trunc)),
        };
        let identity = ir.kernel.constant(ty, op.identity(ty).filter(|_| is_exact)?);
        let operand = match ir.kernel[self.value].op {
            _ if self.holds.is_some() => self.value,
            Op::Binary(its, a, b) if op.binary() == Some(its) && [a, b].contains(&self.update.old) => {
                if a == self.update.old { b } else { a }
            }
            _ => self.apply(ir, identity).0,
        };
        Some((op, operand))
    }

    /// Whether a float is taken only when it is strictly better, and so never when it is a NaN or the other zero.
    fn takes_only_better(&self, kernel: &Kernel) -> bool {
        let is_strict = |test: Value| matches!(kernel[test].op, Op::Compare(Predicate::FLt, ..));
        match (&self.update.path[..], self.holds) {
            (&[test], Some(holds)) => holds && is_strict(test),
            (&[test, choice], None) => {
                is_strict(test) && matches!(kernel[choice].op, Op::Select(.., old) if old == self.update.old)
            }
            (&[only], None) => matches!(kernel[only].op, Op::Binary(BinaryOp::FMin | BinaryOp::FMax, ..)),
            _ => false,
        }
    }
}
