//! Guards against the habits of Mesa's software driver.

use zonda_ir::analysis::Cfg;
use zonda_ir::{
    BinaryOp, Builder, Builtin, Conversion, Edge, Kernel, Op, Predicate, Scope, Space, Terminator, Type, passes,
};

use super::{hidden, hidden_zero};
use crate::shader::Supplied;

pub fn guard_software(kernel: &mut Kernel) {
    // It takes a sub-group's barrier for the whole group's. Its lanes run in step anyway.
    passes::rewrite(kernel, |ir, inst| {
        (ir.kernel[inst].op == Op::Barrier(Scope::SubGroup)).then(|| ir.push(Op::Fence(Scope::SubGroup), Type::Void))
    });
    part_addresses(kernel);
    // Its older versions crash on an atomic whose operand is the bits of a double.
    passes::rewrite(kernel, |ir, inst| match ir.kernel[inst].op {
        Op::Atomic { op, pointer, value } if ir.ty(value) == Type::I64 => {
            let value = hidden(ir, value);
            Some(ir.atomic(op, pointer, value))
        }
        Op::CompareSwap { pointer, expected, new } if ir.ty(new) == Type::I64 => {
            let [expected, new] = [expected, new].map(|operand| hidden(ir, operand));
            Some(ir.compare_swap(pointer, expected, new))
        }
        _ => None,
    });
    // On a processor without AVX-512, it takes every double above 2^24 for a whole number.
    zonda_math::emulate_rounding(kernel);
}

/// It may load from an address that all work-items share even when none of them gets there, and crash. So each global
/// load adds a zero that, for all the driver knows, differs between work-items. An id would not do, since it
/// knows those of a group of one.
fn part_addresses(kernel: &mut Kernel) {
    passes::rewrite(kernel, |ir, inst| {
        let Op::Load { pointer, align, volatile } = ir.kernel[inst].op else { return None };
        if !matches!(ir.ty(pointer).space(), Some(Space::Global | Space::Constant)) {
            return None;
        }
        let (lane, zero) = (ir.builtin(Builtin::SubGroupLane, 0, Type::I32), hidden_zero(ir));
        let zero = ir.binary(BinaryOp::And, lane, zero);
        // Neighbours keep their common root, and so can still be loaded together.
        let (root, offset) = ir.kernel.split_offset(pointer);
        let parted = ir.offset(root, zero, 1);
        let pointer = ir.offset_bytes(parted, offset);
        Some(ir.push(Op::Load { pointer, align, volatile }, ir.ty(inst)))
    });
}

pub fn guard_old_software(kernel: &mut Kernel, supplied: &mut Vec<Supplied>) {
    // It takes a wider fence for a barrier, and abandons the work-items that pass more of them than others do.
    passes::rewrite(kernel, |ir, inst| {
        matches!(ir.kernel[inst].op, Op::Fence(_)).then(|| ir.push(Op::Fence(Scope::SubGroup), Type::Void))
    });
    hide_float_operands(kernel);
    report_cut_loops(kernel, supplied);
}

/// Older versions take `0 * x` for 0 and `0 + x` for `x`, wherever they can work out that an operand is zero.
fn hide_float_operands(kernel: &mut Kernel) {
    passes::rewrite(kernel, |ir, inst| {
        let Op::Binary(op @ (BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul), a, b) = ir.kernel[inst].op else {
            return None;
        };
        let [a, b] = [a, b].map(|operand| {
            let (bits, zero) = (ir.bits(operand), hidden_zero(ir));
            let zero = ir.resize(zero, ir.ty(bits), false);
            let hidden = ir.binary(BinaryOp::Or, bits, zero);
            ir.convert(Conversion::Bitcast, hidden, ir.ty(operand))
        });
        Some(ir.push(Op::Binary(op, a, b), ir.ty(inst)))
    });
}

/// Older versions give the loops of a work-item 65,535 turns in all. After that each loop ends after one turn, and the
/// driver says nothing. So a kernel ends with a loop of two turns, and raises an alarm if it gets only one.
fn report_cut_loops(kernel: &mut Kernel, supplied: &mut Vec<Supplied>) {
    let cfg = Cfg::new(kernel);
    if !cfg.order().iter().any(|&from| cfg.successors(from).iter().any(|&to| cfg.is_back_edge(from, to))) {
        return;
    }
    let (alarm, last) = (Supplied::Alarm.add_to(kernel, supplied), kernel.add_block());
    for &block in cfg.order().iter().filter(|&&block| cfg.successors(block).is_empty()) {
        kernel[block].terminator = Terminator::Jump(last.into());
    }
    let mut ir = Builder::new(kernel, last);
    let (zero, pointer) = (ir.int(Type::I32, 0), ir.offset_bytes(alarm, 4));
    let ((turn, before), after) = (ir.block_taking(&[zero]), ir.kernel.add_block());
    ir.jump(turn, &[zero]);
    ir.block = turn;
    // The driver must not know how many turns there should be, nor be able to work a total out a turn early.
    let step = ir.push(Op::Load { pointer, align: 4, volatile: true }, Type::I32);
    let total = ir.binary(BinaryOp::Add, before[0], step);
    let more = ir.compare_imm(Predicate::ULt, total, 4);
    ir.branch(more, Edge::new(turn, &[total]), after);
    ir.block = after;
    let was_cut = ir.compare_imm(Predicate::Ne, total, 4);
    ir.if_then(was_cut, &[], |ir| {
        let raised = ir.int(Type::I32, 1);
        ir.store(alarm, raised);
        Vec::new()
    });
}
