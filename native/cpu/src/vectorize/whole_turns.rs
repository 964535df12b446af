//! Splits a loop whose counter rises across the lanes, as in `for (j = id; j < n; j += size)`.
//!
//! A copy takes the turns that every lane takes. Its test is a scalar, so it carries no mask and keeps no values for
//! lanes that have left. The loop itself then takes the rest, if there is any.

use zonda_ir::analysis::{Analyses, Counted, Loop};
use zonda_ir::{BinaryOp, Builder, Copier, Edge, Kernel, Predicate, Terminator};

use super::lane_in_vector;
use super::shapes::{Shape, Shapes};

/// In a longer loop the mask costs too little to be worth a copy.
const MAX_VALUES: usize = 120;

pub(super) struct Split {
    cycle: Loop,
    counted: Counted,
    /// Of the counter, from lane to lane.
    stride: i64,
}

/// The kernel's loops must be closed.
pub(super) fn find(kernel: &Kernel, shapes: &Shapes) -> Vec<Split> {
    let analyses = Analyses::new(kernel);
    let loops = analyses.loops();
    let split = |(index, cycle): (usize, &Loop)| {
        let counted = analyses.inductions()[index].counted?;
        let stride = shapes.rising(counted.counter.param)?;
        let stays = |&block| analyses.cfg.successors(block).iter().all(|&next| loops.innermost(next) == Some(index));
        let suits = shapes.of(counted.counter.param) == Shape::Linear(stride)
            && shapes.is_uniform(counted.end)
            && cycle.blocks[1..].iter().all(stays)
            && cycle.blocks.iter().all(|&block| loops.innermost(block) == Some(index))
            && cycle.values(kernel).count() <= MAX_VALUES
            && !cycle.values(kernel).any(|value| kernel[value].op.is_collective());
        suits.then(|| Split { cycle: cycle.clone(), counted, stride })
    };
    loops.all.iter().enumerate().filter_map(split).collect()
}

impl Split {
    pub fn apply(&self, kernel: &mut Kernel, width: u32) {
        let Split { cycle, counted, stride } = self;
        let params = kernel[cycle.header].params.clone();
        let (test, carried) = Builder::new(kernel, cycle.header).block_taking(&params);
        for block in kernel.block_ids().filter(|block| !cycle.latches.contains(block)) {
            let edges = kernel[block].terminator.edges_mut();
            edges.iter_mut().filter(|edge| edge.target == cycle.header).for_each(|edge| edge.target = test);
        }
        let mut copier = Copier::default();
        copier.blocks.insert(cycle.header, test);
        let turn = copier.copy(kernel, &cycle.blocks)[0];
        kernel[turn].terminator = Terminator::Jump(kernel[turn].terminator.edges()[counted.inside].clone());

        let (mut ir, counter) = (Builder::new(kernel, test), carried[counted.counter.place]);
        let lane = lane_in_vector(ir.kernel, ir.ty(counter));
        let offset = ir.binary_imm(BinaryOp::Mul, lane, *stride);
        let first = ir.binary(BinaryOp::Sub, counter, offset);
        let last = ir.binary_imm(BinaryOp::Add, first, stride * i64::from(width - 1));
        let less = if counted.predicate == Predicate::ULt { Predicate::ULt } else { Predicate::SLt };
        let (rest, [unwrapped, partial, done]) =
            (Edge::new(cycle.header, &carried), [(); 3].map(|()| ir.kernel.add_block()));
        let in_order = ir.compare(less, first, last);
        ir.branch(in_order, unwrapped, rest.clone());
        ir.block = unwrapped;
        let all = ir.compare(counted.predicate, last, counted.end);
        ir.branch(all, Edge::new(turn, &carried), partial);
        ir.block = partial;
        let any = ir.compare(counted.predicate, first, counted.end);
        ir.branch(any, rest, done);

        ir.block = done;
        let mut leaving = Copier::default();
        leaving.values.extend(params.into_iter().zip(carried));
        ir.kernel[cycle.header].insts.clone().into_iter().for_each(|inst| _ = leaving.inst(&mut ir, inst));
        let exit = leaving.terminator(&ir.kernel[cycle.header].terminator).edges()[1 - counted.inside].clone();
        ir.kernel[done].terminator = Terminator::Jump(exit);
    }
}
