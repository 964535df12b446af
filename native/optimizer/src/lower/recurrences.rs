//! Puts loops that go from element to element in the form that schedules know.

use zonda_ir::analysis::{Analyses, LoopTest, Polynomial};
use zonda_ir::{BinaryOp, Builder, Copier, Kernel, Op, Predicate, Space, Terminator, Type, Value};
use zonda_kernel::Function;

use super::memory::Memory;
use super::straight::{Run, only_if};
use super::turn::{Turn, innermost, leading_to, with_throws};
use crate::Bits;

/// Gives each loop that counts down by one a second counter, which counts up and ends it. Says whether there was any.
pub fn count_up(kernel: &mut Kernel) -> bool {
    let analyses = Analyses::new(kernel);
    let falling =
        Vec::from_iter(analyses.loops().all.iter().zip(analyses.inductions()).filter_map(|(cycle, inductions)| {
            let edges = kernel[cycle.header].terminator.edges();
            let inside = edges.iter().position(|edge| cycle.blocks.contains(&edge.target))?;
            let leaves = edges.iter().any(|edge| !cycle.blocks.contains(&edge.target));
            let test = LoopTest::of(kernel, cycle.header, inside).filter(|_| leaves && inductions.counted.is_none())?;
            let counter =
                inductions.all.iter().find(|it| it.param == test.high && it.constant_step(kernel) == Some(-1))?;
            let ty = kernel.ty(test.low);
            // No number is below the least one, so a loop down to that would never end.
            let ends = match test.predicate {
                Predicate::SLe => kernel.as_const(test.low).is_some_and(|low| ty.signed(low) >= -1),
                predicate => predicate == Predicate::SLt && cycle.values(kernel).all(|value| value != test.low),
            };
            let outside =
                Vec::from_iter(analyses.cfg.predecessors(cycle.header).iter().filter(|it| !cycle.blocks.contains(it)));
            let &[&entry] = &outside[..] else { return None };
            let entering =
                Vec::from_iter(kernel[entry].terminator.edges().iter().filter(|it| it.target == cycle.header));
            let [edge] = entering[..] else { return None };
            ends.then(|| (cycle.clone(), inside, entry, test, edge.args[counter.place]))
        }));
    for (cycle, inside, entry, LoopTest { predicate, low, .. }, first) in falling.iter().cloned() {
        let mut ir = Builder::new(kernel, entry);
        let low = ir.binary_imm(BinaryOp::Sub, low, (predicate == Predicate::SLe).into());
        let (runs, span) = (ir.compare(Predicate::SLt, low, first), ir.binary(BinaryOp::Sub, first, low));
        let zero = ir.int(ir.ty(low), 0);
        let (count, turn) = (ir.select(runs, span, zero), ir.kernel.add_param(cycle.header, ir.ty(low)));
        ir.block = cycle.header;
        let next = ir.binary_imm(BinaryOp::Add, turn, 1);
        let test =
            if inside == 0 { ir.compare(Predicate::ULt, turn, count) } else { ir.compare(Predicate::ULe, count, turn) };
        if let Terminator::Branch(condition, _) = &mut kernel[cycle.header].terminator {
            *condition = test;
        }
        for (from, given) in cycle.latches.iter().map(|&latch| (latch, next)).chain([(entry, zero)]) {
            let edges = kernel[from].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.target == cycle.header).for_each(|edge| edge.args.push(given));
        }
    }
    !falling.is_empty()
}

/// Hands what a turn stores to the next turn's load of it, as in `a[k] = a[k - 1] + b[k]`. Says whether it has found any.
/// `shared` is that of the launch's facts.
pub fn forward_stores(body: &mut Function, shared: &Bits) -> bool {
    let (original, analyses) = (&*body, Analyses::new(&body.kernel));
    let found = Vec::from_iter(
        innermost(&analyses).filter_map(|index| Some((index, recurrence(original, &analyses, index, shared)?))),
    );
    if found.is_empty() {
        return false;
    }
    let mut kernel = body.kernel.clone();
    for (index, [load, store]) in found {
        let Some(turn) = Turn::of((&analyses, &mut kernel), index, &Copier::default()) else { continue };
        let (cycle, ty) = (&analyses.loops().all[index], kernel.ty(load));
        let [pointer, value] = [kernel[load].op.operands()[0], kernel[store].op.operands()[1]];
        let Some(first_pointer) = turn.copies.values.get(&pointer).copied() else { continue };
        let steps = leading_to(&kernel, &turn.steps, &[first_pointer], |_| false);
        let (before, initial) = turn.counting.intercept(&mut kernel, &cycle.blocks);
        let (own, mut ir) =
            (kernel.reserve("previous", Space::Private, ty.bytes(), ty.bytes()), Builder::new(&mut kernel, before));
        let count = turn.counting.count(&mut ir, &Copier::default(), &initial);
        let runs = ir.compare_imm(Predicate::Ne, count, 0);
        let first = only_if(&mut ir, runs, ty, |ir| {
            let mut run = Run::new(ir, Copier::default());
            turn.counting.params.iter().zip(&initial).for_each(|(&param, &first)| run.set(param, first));
            steps.iter().for_each(|&step| run.write(ir, step));
            ir.load(ty, run.value(first_pointer))
        });
        ir.store(own, first);
        ir.jump(turn.counting.header, &initial);
        *kernel[load].op.operands_mut()[0] = own;
        let stored_in = cycle.blocks.iter().find(|&&block| kernel[block].insts.contains(&store));
        stored_in.into_iter().for_each(|&block| Builder::new(&mut kernel, block).store(own, value));
    }
    body.kernel = kernel;
    true
}

/// A load and a later store that every turn of a loop makes, where the load reads what the turn before has stored.
fn recurrence(body: &Function, analyses: &Analyses, index: usize, shared: &Bits) -> Option<[Value; 2]> {
    let (kernel, cycle) = (&body.kernel, &analyses.loops().all[index]);
    let inside = Vec::from_iter(analyses.accesses().iter().filter(|access| cycle.blocks.contains(&access.block)));
    let is_fixed = |value: Value| cycle.values(kernel).all(|it| it != value);
    let is_certain =
        |block| block != cycle.header && cycle.latches.iter().all(|&it| analyses.dominators().dominates(block, it));
    let step_of =
        |param: Value| analyses.inductions()[index].all.iter().find(|it| it.param == param)?.constant_step(kernel);
    let pairs =
        inside.iter().enumerate().flat_map(|(place, load)| inside[place + 1..].iter().map(move |store| (load, store)));
    let (load, store) = pairs.into_iter().find(|(load, store)| {
        let (Op::Load { volatile: false, .. }, &Op::Store { value, volatile: false, .. }) =
            (&kernel[load.inst].op, &kernel[store.inst].op)
        else {
            return false;
        };
        (load.base, load.element, kernel.ty(load.inst)) == (store.base, store.element, kernel.ty(value))
            && is_fixed(load.base)
            && is_certain(load.block)
            && is_certain(store.block)
            && load.index.terms.first().is_some_and(|term| kernel.ty(term.0[0]) == Type::I32)
            && in_next_turn(&load.index, is_fixed, step_of).is_some_and(|next| next == *store.index)
    })?;
    let (memory, pointer) = (Memory::new(body, analyses, shared), kernel[load.inst].op.pointer()?);
    let mut others = inside.iter().map(|it| it.inst).filter(|&it| it != store.inst && kernel[it].op.has_effect());
    // The first load moves ahead of the loop, and so of any check that guards it.
    let is_closed = with_throws(analyses, index).is_some_and(|all| all.len() == cycle.blocks.len());
    let is_alone = cycle.values(kernel).all(|value| !kernel[value].op.is_collective());
    (is_closed && is_alone && others.all(|it| kernel[it].op.pointer().is_some_and(|at| !memory.may_meet(pointer, at))))
        .then_some([load.inst, store.inst])
}

/// What an int index will be, if each of its terms has at most one factor that changes, and by a constant.
fn in_next_turn(
    index: &Polynomial,
    is_fixed: impl Fn(Value) -> bool,
    step_of: impl Fn(Value) -> Option<i64>,
) -> Option<Polynomial> {
    let mut terms = Vec::from_iter(index.scaled(1));
    for (factors, coefficient) in &index.terms {
        let (fixed, changing): (_, Vec<Value>) = (
            factors.iter().copied().filter(|&it| is_fixed(it)).collect(),
            factors.iter().copied().filter(|&it| !is_fixed(it)).collect(),
        );
        match changing[..] {
            [] => {}
            [counter] => terms.push((fixed, coefficient.wrapping_mul(step_of(counter)?))),
            _ => return None,
        }
    }
    Some(Polynomial::of_terms(Type::I32, terms))
}
