//! Mesa's software driver gives the loops of a work-item 65,535 turns in all. After that, each loop ends after one turn,
//! and the driver says nothing. So a kernel ends with a loop of two turns, and raises an alarm if it gets only one.

use zonda_ir::analysis::Cfg;
use zonda_ir::{BinaryOp, Builder, Edge, Kernel, Op, Predicate, Terminator, Type};

use crate::shader::Supplied;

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
