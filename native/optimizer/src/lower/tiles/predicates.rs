//! Straightens a loop whose turns test the indices, as a convolution's do at the edges of a picture. The iterations of a
//! tile then stay in step, and share the loads that they have in common.
//!
//! A load that is wanted only under a condition takes a pointer that is null otherwise. Such loads can be found equal as
//! any others are. [`resolve`] then gives each its branch.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::analysis::{Analyses, Cfg, Polynomials};
use zonda_ir::passes::Replacements;
use zonda_ir::{BinaryOp, Builder, Builtin, Copier, Kernel, Op, Predicate, Type, UnaryOp, Value, passes};
use zonda_kernel::Function;

use crate::lower::straight::{Step, Straight, only_if};
use crate::lower::turn::{Counting, dependents, innermost};

/// How many operations may lie between a test and the indices.
const MAX_DEPTH: usize = 6;

/// `None` if no loop is of that kind.
pub fn straighten(plain: &Function) -> Option<Function> {
    let (analyses, mut body) = (Analyses::new(&plain.kernel), None::<Function>);
    for index in innermost(&analyses).filter(|&index| analyses.loops().all[index].blocks.len() > 2) {
        let mut tried = body.clone().unwrap_or_else(|| plain.clone());
        body = straighten_loop(&analyses, index, &mut tried.kernel).map(|()| tried).or(body);
    }
    let mut body = body?;
    passes::optimize(&mut body.kernel);
    Some(body)
}

fn straighten_loop(analyses: &Analyses, index: usize, kernel: &mut Kernel) -> Option<()> {
    let (cycle, counting) = (&analyses.loops().all[index], Counting::of(analyses, index, &Copier::default())?);
    let ends = (Some(counting.counted.inside), cycle.header);
    let Straight { steps, results, .. } = Straight::of((analyses, kernel), &cycle.blocks, ends, Copier::default())?;
    let loaded = dependents(kernel, &steps, steps.iter().filter(|step| step.is_load(kernel)).map(|step| step.value()));
    let is_global = |step: Step| kernel[step.value()].op.pointer().is_some_and(|it| kernel.ty(it) == Type::GLOBAL_PTR);
    let guards = steps.iter().filter_map(|&step| match step {
        Step::Inst { inst, .. } if kernel[inst].op.is_cheap() => None,
        Step::Inst { guard, .. } if kernel.as_const(guard).is_some() && !kernel[step.value()].op.has_effect() => None,
        Step::Inst { guard, .. } if step.is_load(kernel) && is_global(step) && !loaded.contains(&guard) => {
            Some(Some(guard))
        }
        _ => Some(None),
    });
    guards.collect::<Option<Vec<_>>>().filter(|guards| !guards.is_empty())?;

    let (block, mut copier) = (kernel.add_block(), Copier::default());
    let mut ir = Builder::new(kernel, block);
    for step in steps {
        let Step::Inst { inst, guard } = step else { continue };
        if let Op::Load { pointer, align, .. } = ir.kernel[inst].op {
            let null = ir.kernel.constant(ir.ty(pointer), 0);
            let pointer = ir.select(copier.value(guard), copier.value(pointer), null);
            copier.values.insert(inst, ir.push(Op::Load { pointer, align, volatile: false }, ir.ty(inst)));
        } else {
            copier.inst(&mut ir, inst);
        }
    }
    ir.jump(cycle.header, &Vec::from_iter(results.iter().map(|&value| copier.value(value))));
    kernel[cycle.header].terminator.edges_mut()[counting.counted.inside] = block.into();
    Some(())
}

/// The pointer and its place among the operands, if a value chooses between that and null.
pub fn guarded_pointer(kernel: &Kernel, value: Value) -> Option<(Value, usize)> {
    match kernel[value].op {
        Op::Select(_, pointer, null) if is_null(kernel, null) => Some((pointer, 1)),
        Op::Select(_, null, pointer) if is_null(kernel, null) => Some((pointer, 2)),
        _ => None,
    }
}

fn is_null(kernel: &Kernel, value: Value) -> bool {
    kernel.ty(value) == Type::GLOBAL_PTR && kernel.as_const(value) == Some(0)
}

/// The pointer, and the test that it is chosen by: a condition and what that must be.
fn guarded(kernel: &Kernel, value: Value) -> Option<(Value, (Value, bool))> {
    let (pointer, place) = guarded_pointer(kernel, value)?;
    Some((pointer, (kernel[value].op.operands()[0], place == 1)))
}

/// The comparisons that loads wait for and that follow from some of the indices, each with what it must give.
fn tests_of_loads(kernel: &Kernel, first_axis: u8) -> Vec<(Value, bool)> {
    let analyses = Analyses::new(kernel);
    let mut pending = Vec::from_iter(analyses.instructions().filter_map(|(_, inst)| Some(guarded(kernel, inst)?.1)));
    let (mut seen, mut tests) = (FxHashSet::default(), Vec::new());
    while let Some((test, wanted)) = pending.pop() {
        match kernel[test].op {
            _ if !seen.insert(test) => {}
            Op::Binary(op, a, b) if op == if wanted { BinaryOp::And } else { BinaryOp::Or } => {
                pending.extend([(a, wanted), (b, wanted)]);
            }
            Op::Unary(UnaryOp::Not, a) => pending.push((a, !wanted)),
            Op::Compare(..) if follows_from_indices(kernel, test, first_axis, MAX_DEPTH) => tests.push((test, wanted)),
            _ => {}
        }
    }
    tests
}

/// Gives the tiles in which every test of y and z alone holds a copy of the code without those tests. Most tiles are such,
/// and a CPU's vector is then left with the few masks that its edges along x need.
pub fn split_off_inner_rows(kernel: &mut Kernel) {
    split_off(kernel, tests_of_loads(kernel, 1));
}

/// The same for the tests of a tile's own rows and columns, which hold even at an edge. A GPU's sub-groups then stay
/// together, and the tests of what lies round the tile are few enough for its registers of predicates.
pub fn split_off_own_places(kernel: &mut Kernel, tile: [u32; 2]) {
    let (mut polynomials, mut families) = (Polynomials::default(), BTreeMap::<_, Vec<_>>::new());
    for (test, wanted) in tests_of_loads(kernel, 0) {
        let Op::Compare(_, a, b) = kernel[test].op else { continue };
        if kernel.ty(a).is_int() {
            let [a, b] = [a, b].map(|side| polynomials.of(kernel, side));
            let distance = a.constant.wrapping_sub(b.constant);
            families.entry([a.terms.clone(), b.terms.clone()]).or_default().push((distance, (test, wanted)));
        }
    }
    let mut assumed = Vec::new();
    for mut members in families.into_values() {
        members.sort_by_key(|member| member.0);
        let ((least, (test, _)), most) = (members[0], members[members.len() - 1].0);
        let size = tile[usize::from(follows_from_indices(kernel, test, 1, MAX_DEPTH))];
        let reach = most.abs_diff(least).saturating_sub(u64::from(size) - 1).div_ceil(2);
        let is_own = |distance: i64| reach > 0 && distance.abs_diff(least).min(distance.abs_diff(most)) >= reach;
        assumed.extend(members.into_iter().filter(|member| is_own(member.0)).map(|member| member.1));
    }
    split_off(kernel, assumed);
}

fn split_off(kernel: &mut Kernel, assumed: Vec<(Value, bool)>) {
    if assumed.is_empty() {
        return;
    }
    let (mut copier, blocks) = (Copier::default(), Cfg::new(kernel).order().to_vec());
    let inner = copier.copy(kernel, &blocks)[0];
    let (general, mut settled) = (kernel.vacate_entry(), Replacements::default());
    let mut ir = Builder::new(kernel, Kernel::ENTRY);
    let all_hold = assumed.into_iter().fold(ir.bool(true), |all, (test, wanted)| {
        if ir.kernel.as_const(copier.value(test)).is_none() {
            settled.add(copier.value(test), ir.bool(wanted));
        }
        let test = recompute(&mut ir, test);
        let holds = if wanted { test } else { ir.unary(UnaryOp::Not, test) };
        ir.binary(BinaryOp::And, all, holds)
    });
    ir.branch(all_hold, inner, general);
    settled.apply(kernel);
    passes::optimize(kernel);
}

fn follows_from_indices(kernel: &Kernel, value: Value, first_axis: u8, depth: usize) -> bool {
    match &kernel[value].op {
        Op::Const(_) | Op::Argument { .. } => true,
        &Op::Builtin(Builtin::GlobalId, axis) => axis >= first_axis,
        op if op.is_leaf() || !op.is_cheap() || depth == 0 => false,
        op => op.operands().into_iter().all(|operand| follows_from_indices(kernel, operand, first_axis, depth - 1)),
    }
}

fn recompute(ir: &mut Builder, value: Value) -> Value {
    let (mut op, ty) = (ir.kernel[value].op.clone(), ir.ty(value));
    if op.is_leaf() {
        return value;
    }
    op.operands_mut().into_iter().for_each(|operand| *operand = recompute(ir, *operand));
    ir.push(op, ty)
}

/// The pointers that null may have reached, whatever other passes have made of the choices.
fn nullable(kernel: &Kernel) -> FxHashSet<Value> {
    let mut flows = Vec::new();
    for block in kernel.block_ids() {
        for &inst in &kernel[block].insts {
            match kernel[inst].op {
                Op::Select(_, a, b) => flows.extend([(a, inst), (b, inst)]),
                Op::Load { pointer, .. } => flows.push((pointer, pointer)),
                _ => {}
            }
        }
        for edge in kernel[block].terminator.edges() {
            flows.extend(edge.args.iter().copied().zip(kernel[edge.target].params.iter().copied()));
        }
    }
    flows.retain(|flow| kernel.ty(flow.0) == Type::GLOBAL_PTR);
    let mut found = FxHashSet::default();
    while flows.iter().any(|&(from, to)| (is_null(kernel, from) || found.contains(&from)) && found.insert(to)) {}
    found
}

/// Loads of one element under several conditions become one, which is made if any of them holds.
pub fn resolve(kernel: &mut Kernel) -> bool {
    let nullable = nullable(kernel);
    let simple = |kernel: &Kernel, pointer| guarded(kernel, pointer).filter(|it| !nullable.contains(&it.0));
    let (mut tests, mut homes) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
    for block in kernel.block_ids() {
        let insts = &kernel[block].insts;
        let is_quiet = insts.iter().all(|&inst| !kernel[inst].op.has_effect());
        for &inst in insts.iter().filter(|&&inst| is_quiet && matches!(kernel[inst].op, Op::Load { .. })) {
            let Some((pointer, test)) = kernel[inst].op.pointer().and_then(|it| simple(kernel, it)) else { continue };
            if !insts.contains(&test.0) {
                tests.entry((block, pointer, kernel.ty(inst))).or_default().push(test);
                homes.insert(inst, block);
            }
        }
    }
    let holds = |ir: &mut Builder, (test, wanted)| if wanted { test } else { ir.unary(UnaryOp::Not, test) };
    let mut made = FxHashMap::default();
    passes::rewrite(kernel, |ir, inst| {
        let (&Op::Load { pointer, align, volatile }, ty) = (&ir.kernel[inst].op, ir.ty(inst)) else { return None };
        nullable.get(&pointer)?;
        let load = |ir: &mut Builder, pointer, wanted| {
            only_if(ir, wanted, ty, |ir| ir.push(Op::Load { pointer, align, volatile }, ty))
        };
        let Some((pointer, test)) = simple(ir.kernel, pointer) else {
            let wanted = ir.compare_imm(Predicate::Ne, pointer, 0);
            return Some(load(ir, pointer, wanted));
        };
        let mut wanted = holds(ir, test);
        let Some(key) = homes.get(&inst).map(|&block| (block, pointer, ty)) else {
            return Some(load(ir, pointer, wanted));
        };
        Some(*made.entry(key).or_insert_with(|| {
            for &other in &tests[&key] {
                let other = holds(ir, other);
                wanted = ir.binary(BinaryOp::Or, wanted, other);
            }
            load(ir, pointer, wanted)
        }))
    })
}
