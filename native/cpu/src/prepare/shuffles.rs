//! Finds the shuffles whose lanes are known, and so can be one instruction.

use rustc_hash::FxHashMap;
use zonda_ir::analysis::Analyses;
use zonda_ir::eval::evaluate;
use zonda_ir::{Builtin, Kernel, Op, Value};

use crate::abi::MAX_WIDTH;

/// For each such shuffle, the lane that each lane of a sub-group asks for.
pub(super) fn fixed(kernel: &Kernel) -> FxHashMap<Value, Vec<u32>> {
    let pattern = |(_, inst): (_, Value)| {
        let Op::Shuffle { lane, .. } = kernel[inst].op else { return None };
        let asked = (0..MAX_WIDTH.into()).map(|own| Some(in_lane(kernel, lane, own, 6)? as u32));
        Some((inst, asked.collect::<Option<_>>()?))
    };
    Analyses::new(kernel).instructions().filter_map(pattern).collect()
}

fn in_lane(kernel: &Kernel, value: Value, own: u64, depth: u32) -> Option<u64> {
    match &kernel[value].op {
        &Op::Const(bits) => Some(bits),
        Op::Builtin(Builtin::SubGroupLane, _) => Some(own),
        op => evaluate(kernel, op, kernel.ty(value), |operand| in_lane(kernel, operand, own, depth.checked_sub(1)?)),
    }
}
