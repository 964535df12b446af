//! Keeps in a register an element that every turn of a loop reads and writes, as `c[i] += a[k]` does.

use zonda_ir::analysis::{Analyses, Loop};
use zonda_ir::{Builder, Copier, Kernel, Op, Predicate, Space, Type, Value};
use zonda_kernel::Function;

use super::memory::Memory;
use super::straight::only_if;
use super::turn::{Counting, innermost, with_throws};
use crate::Bits;

/// A row's address is a few steps away from its index.
const MAX_DEPTH: usize = 6;

struct Element {
    pointer: Value,
    /// What the loop does to find that, in order.
    leading: Vec<Value>,
    ty: Type,
    /// Its loads and stores.
    insts: Vec<Value>,
}

/// The instructions of a loop that lead to a value, if each gives the same in every turn.
fn leading_in(kernel: &Kernel, cycle: &Loop, memory: &Memory, value: Value, depth: usize) -> Option<Vec<Value>> {
    if cycle.values(kernel).all(|it| it != value) {
        return Some(Vec::new());
    }
    let op = &kernel[value].op;
    let is_steady = matches!(*op, Op::Load { pointer, volatile: false, .. } if memory.is_steady(pointer));
    ((op.is_pure() || is_steady) && depth < MAX_DEPTH).then_some(())?;
    let earlier = op.operands().into_iter().map(|operand| leading_in(kernel, cycle, memory, operand, depth + 1));
    Some([earlier.collect::<Option<Vec<_>>>()?.concat(), vec![value]].concat())
}

/// Says whether it has found any. `shared` is that of the launch's facts.
pub fn promote(body: &mut Function, shared: &Bits) -> bool {
    let (analyses, mut found) = (Analyses::new(&body.kernel), Vec::new());
    let (kernel, memory) = (&body.kernel, std::cell::LazyCell::new(|| Memory::new(body, &analyses, shared)));
    for index in innermost(&analyses) {
        let cycle = &analyses.loops().all[index];
        let inside = Vec::from_iter(analyses.accesses().iter().filter(|access| cycle.blocks.contains(&access.block)));
        let pointer_of = |inst: Value| kernel[inst].op.pointer().unwrap_or(inst);
        let mut elements = Vec::new();
        for store in inside.iter().map(|access| access.inst) {
            let Op::Store { pointer, value, .. } = kernel[store].op else { continue };
            let Some(leading) = leading_in(kernel, cycle, &memory, pointer, 0) else { continue };
            if elements.iter().any(|it: &Element| it.pointer == pointer) {
                continue;
            }
            let meeting = Vec::from_iter(inside.iter().filter(|it| memory.may_meet(pointer, pointer_of(it.inst))));
            let is_alike = meeting.iter().all(|access| {
                let held = match kernel[access.inst].op {
                    Op::Load { volatile: false, .. } => access.inst,
                    Op::Store { value, volatile: false, .. } => value,
                    _ => return false,
                };
                let is_certain =
                    cycle.latches.iter().all(|&latch| analyses.dominators().dominates(access.block, latch));
                (pointer_of(access.inst), kernel.ty(held)) == (pointer, kernel.ty(value))
                    && is_certain
                    && access.block != cycle.header
            });
            let insts = Vec::from_iter(meeting.iter().map(|access| access.inst));
            elements.extend((is_alike && insts.len() > 1).then_some(Element {
                pointer,
                leading,
                ty: kernel.ty(value),
                insts,
            }));
        }
        // An exception would find the element as it was before the loop.
        let is_closed = || with_throws(&analyses, index).is_some_and(|all| all.len() == cycle.blocks.len());
        let is_alone = || cycle.values(kernel).all(|value| !kernel[value].op.is_collective());
        if !elements.is_empty() && is_closed() && is_alone() {
            found.extend(
                Counting::of(&analyses, index, &Copier::default()).map(|it| (it, cycle.blocks.clone(), elements)),
            );
        }
    }

    let (kernel, changed) = (&mut body.kernel, !found.is_empty());
    for (counting, blocks, elements) in found {
        let (before, initial) = counting.intercept(kernel, &blocks);
        let (after, side) = (kernel.add_block(), 1 - counting.counted.inside);
        let exit = std::mem::replace(&mut kernel[counting.header].terminator.edges_mut()[side], after.into());
        let (mut ir, mut last) = (Builder::new(kernel, before), after);
        let count = counting.count(&mut ir, &Copier::default(), &initial);
        let runs = ir.compare_imm(Predicate::Ne, count, 0);
        for Element { pointer, leading, ty, insts } in elements {
            let address = |ir: &mut Builder| {
                let mut copier = Copier::default();
                leading.iter().for_each(|&inst| _ = copier.inst(ir, inst));
                copier.value(pointer)
            };
            let own = ir.kernel.reserve("element", Space::Private, ty.bytes(), ty.bytes());
            insts.iter().for_each(|&inst| *ir.kernel[inst].op.operands_mut()[0] = own);
            let first = only_if(&mut ir, runs, ty, |ir| {
                let pointer = address(ir);
                ir.load(ty, pointer)
            });
            ir.store(own, first);
            let mut end = Builder::new(ir.kernel, last);
            end.if_then(runs, &[], |ir| {
                let (value, pointer) = (ir.load(ty, own), address(ir));
                ir.store(pointer, value);
                Vec::new()
            });
            last = end.block;
        }
        ir.jump(counting.header, &initial);
        Builder::new(kernel, last).jump(exit.target, &exit.args);
    }
    changed
}
