//! Guards against two habits of Mesa's software driver.

use zonda_ir::analysis::Cfg;
use zonda_ir::{BinaryOp, Builder, Builtin, Edge, Kernel, Op, Predicate, Space, Terminator, Type, passes};

use crate::shader::Supplied;

/// Adds to the address of each global load a zero that, for all the driver knows, differs between work-items.
pub fn part_addresses(kernel: &mut Kernel) {
    passes::rewrite(kernel, |ir, inst| {
        let Op::Load { pointer, align, volatile } = ir.kernel[inst].op else { return None };
        if !matches!(ir.ty(pointer).space(), Some(Space::Global | Space::Constant)) {
            return None;
        }
        let [item, groups] = [Builtin::GlobalId, Builtin::GroupCount].map(|it| ir.builtin(it, 0, Type::I32));
        let top_bit = ir.binary_imm(BinaryOp::LShr, groups, 31);
        let zero = ir.binary(BinaryOp::And, item, top_bit);
        // Neighbours keep their common root, and so can still be loaded together.
        let (root, offset) = ir.kernel.split_offset(pointer);
        let parted = ir.offset(root, zero, 1);
        let pointer = ir.offset_bytes(parted, offset);
        Some(ir.push(Op::Load { pointer, align, volatile }, ir.ty(inst)))
    });
}

/// Older versions give the loops of a work-item 65,535 turns in all. After that each loop ends after one turn, and the
/// driver says nothing. So a kernel ends with a loop of two turns, and raises an alarm if it gets only one.
pub fn report_cut_loops(kernel: &mut Kernel, supplied: &mut Vec<Supplied>) {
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
    // The driver must not know how many turns there should be.
    let wanted = ir.push(Op::Load { pointer, align: 4, volatile: true }, Type::I32);
    let turns = ir.binary_imm(BinaryOp::Add, before[0], 1);
    let more = ir.compare(Predicate::ULt, turns, wanted);
    ir.branch(more, Edge::new(turn, &[turns]), after);
    ir.block = after;
    let was_cut = ir.compare_imm(Predicate::Ne, turns, 2);
    ir.if_then(was_cut, &[], |ir| {
        let raised = ir.int(Type::I32, 1);
        ir.store(alarm, raised);
        Vec::new()
    });
}
