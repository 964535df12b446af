//! Finds stores that write every element of a range, which then need not be sent to the device first.

use zonda_ir::analysis::Cfg;
use zonda_ir::{BinaryOp, Block, Builtin, Conversion, Kernel, Op, Terminator, Type, Value};

use super::interval::Interval;
use super::ranges::{Ranges, relations};
use super::tape::{Bounds, Results, Step};
use crate::dispatch::constant;
use crate::translate::Entry;
use crate::{Extent, Parameter};

const MAX_DEPTH: usize = 10;

/// How many bytes an address moves for one step along each axis of the launch.
pub type Slopes = [Bounds; 3];

/// Whether every iteration that does not throw runs this block.
pub fn is_certain(ranges: &Ranges, kernel: &Kernel, cfg: &Cfg, doomed: &[bool], block: Block) -> bool {
    // The entry block keeps out the padding of the grid, and nothing else.
    let Terminator::Branch(condition, ref edges) = kernel[Kernel::ENTRY].terminator else { return false };
    if !is_padding_test(ranges, kernel, condition) {
        return false;
    }
    let mut seen = doomed.to_vec();
    seen[block.index()] = true;
    let mut pending = vec![edges[0].target];
    while let Some(next) = pending.pop() {
        if !std::mem::replace(&mut seen[next.index()], true) {
            if cfg.successors(next).is_empty() {
                return false;
            }
            pending.extend(cfg.successors(next));
        }
    }
    true
}

fn is_padding_test(ranges: &Ranges, kernel: &Kernel, condition: Value) -> bool {
    if let Op::Binary(BinaryOp::And, a, b) = kernel[condition].op {
        return is_padding_test(ranges, kernel, a) && is_padding_test(ranges, kernel, b);
    }
    let [(index, zonda_ir::Predicate::ULt, false, end)] = relations(kernel, condition, true)[..] else { return false };
    ranges.position_axis(index, Builtin::GlobalId).is_some_and(|axis| ranges.is_constant(end, constant::END + axis))
}

/// The slopes of an integer or a pointer, if it is linear in the launch's indices as long as nothing overflows.
pub fn slopes(ranges: &mut Ranges, entry: &Entry, value: Value, block: Block, depth: usize) -> Option<Slopes> {
    let point = |ranges: &mut Ranges, number| ranges.tape.constant(Interval::point(number));
    if let Some(axis) = ranges.position_axis(value, Builtin::GlobalId) {
        return Some([0, 1, 2].map(|each| point(ranges, (each == axis).into())));
    }
    if is_invariant(entry, value, MAX_DEPTH) {
        return Some([point(ranges, 0); 3]);
    }
    let inner = |ranges: &mut Ranges, value| {
        slopes(ranges, entry, value, block, Some(depth + 1).filter(|&depth| depth < MAX_DEPTH)?)
    };
    let (op, a, b) = match entry.kernel[value].op {
        Op::Convert(Conversion::SExt | Conversion::Trunc, a) => return inner(ranges, a),
        Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => (op, inner(ranges, a)?, inner(ranges, b)?),
        Op::Binary(op @ (BinaryOp::Mul | BinaryOp::Shl), a, b) if is_invariant(entry, b, MAX_DEPTH) => {
            (op, inner(ranges, a)?, [ranges.of(b, block); 3])
        }
        Op::Binary(BinaryOp::Mul, a, b) if is_invariant(entry, a, MAX_DEPTH) => {
            (BinaryOp::Mul, inner(ranges, b)?, [ranges.of(a, block); 3])
        }
        Op::Offset { base, index, stride } => {
            let stride = point(ranges, stride.into());
            let scaled = inner(ranges, index)?
                .map(|slope| ranges.tape.add(Step::Binary(BinaryOp::Mul, [slope, stride], Type::I64)));
            (BinaryOp::Add, inner(ranges, base)?, scaled)
        }
        _ => return None,
    };
    Some([0, 1, 2].map(|axis| ranges.tape.add(Step::Binary(op, [a[axis], b[axis]], Type::I64))))
}

fn is_invariant(entry: &Entry, value: Value, depth: usize) -> bool {
    match &entry.kernel[value].op {
        Op::Const(_) => true,
        Op::Argument { .. } => matches!(entry.parameter_of(value), Some(Parameter::Scalar(_) | Parameter::Address(_))),
        op if op.is_leaf() || !op.is_pure() || depth == 0 => false,
        op => op.operands().into_iter().all(|operand| is_invariant(entry, operand, depth - 1)),
    }
}

/// How many bytes a store of this size fills over the launch, if it leaves no gaps.
pub fn filled_bytes(slopes: Slopes, size: u32, results: &Results, extent: Extent) -> Option<u64> {
    let mut axes = [(0, 0); 3];
    for axis in (0..3).filter(|&axis| extent[axis] > 1) {
        axes[axis] = (results[slopes[axis]].as_point()?.unsigned_abs(), extent[axis] - 1);
    }
    axes.sort_unstable();
    let extend = |filled: u64, (slope, steps): (u64, u64)| {
        slope.checked_mul(steps)?.checked_add(filled).filter(|_| slope <= filled)
    };
    axes.into_iter().try_fold(size.into(), extend)
}
