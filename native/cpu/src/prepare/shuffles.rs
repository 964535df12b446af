//! Finds the shuffles whose lanes are known, and so can be one instruction.

use rustc_hash::FxHashMap;
use zonda_ir::analysis::{Analyses, Polynomials};
use zonda_ir::eval::evaluate;
use zonda_ir::{BinaryOp, Builtin, Kernel, Op, Value};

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
        &Op::Binary(BinaryOp::And, id, mask) if let Some(offset) = offset_from_lane(kernel, id, mask) => {
            Some(own.wrapping_add_signed(offset) & kernel.as_const(mask)?)
        }
        op => evaluate(kernel, op, kernel.ty(value), |operand| in_lane(kernel, operand, own, depth.checked_sub(1)?)),
    }
}

/// What a value adds to the work-item's lane, as far as `mask` shows, if that keeps just the bits of a lane.
fn offset_from_lane(kernel: &Kernel, value: Value, mask: Value) -> Option<i64> {
    let (size, sum) = (kernel.sub_group_size?, Polynomials::default().of(kernel, value));
    let is_x = |factors: &[Value]| matches!(factors, &[only] if kernel[only].op == Op::Builtin(Builtin::LocalId, 0));
    let seen = Vec::from_iter(sum.terms.iter().filter(|term| term.1 % i64::from(size) != 0));
    let has_whole_rows = kernel.group_size?[0].is_multiple_of(size) && kernel.as_const(mask)? == u64::from(size - 1);
    (has_whole_rows && matches!(seen[..], [(factors, 1)] if is_x(factors))).then_some(sum.constant)
}
