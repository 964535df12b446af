//! Algebra on one instruction. Every rule keeps the result bit for bit, but for the payload of a NaN.

use std::cmp::Ordering;

use crate::eval::{self, evaluate, float_bits, float_value};
use crate::{BinaryOp, Conversion, Kernel, Op, Predicate, Space, Type, UnaryOp, Value};

enum Step {
    Equals(Value),
    Becomes(Op),
}

use Step::{Becomes, Equals};

/// Gives an existing value that equals `op`, or else leaves `op` in its simplest form.
pub(crate) fn fold(kernel: &mut Kernel, op: &mut Op, ty: Type) -> Option<Value> {
    loop {
        if let Some(bits) = evaluate(kernel, op, ty, |value| kernel.as_const(value)) {
            return Some(kernel.constant(ty, bits));
        }
        let step = match *op {
            Op::Unary(op, a) => unary(kernel, op, a),
            Op::Binary(op, a, b) => binary(kernel, op, a, b, ty),
            Op::Compare(predicate, a, b) => compare(kernel, predicate, a, b),
            Op::Select(condition, a, b) => select(kernel, condition, a, b),
            Op::Convert(conversion, a) => convert(kernel, conversion, a, ty),
            Op::Offset { base, index, stride } => offset(kernel, base, index, stride),
            Op::Load { pointer, volatile: false, .. } => load(kernel, pointer, ty),
            _ => None,
        };
        match step? {
            Equals(value) => return Some(value),
            Becomes(simpler) => *op = simpler,
        }
    }
}

/// The comparison that is true exactly when this one is false, where there is one.
pub(crate) fn negated(op: &Op) -> Option<Op> {
    let Op::Compare(predicate, a, b) = *op else { return None };
    Some(match predicate {
        Predicate::Eq => Op::Compare(Predicate::Ne, a, b),
        Predicate::Ne => Op::Compare(Predicate::Eq, a, b),
        Predicate::SLt => Op::Compare(Predicate::SLe, b, a),
        Predicate::SLe => Op::Compare(Predicate::SLt, b, a),
        Predicate::ULt => Op::Compare(Predicate::ULe, b, a),
        Predicate::ULe => Op::Compare(Predicate::ULt, b, a),
        Predicate::FEq => Op::Compare(Predicate::FNe, a, b),
        Predicate::FNe => Op::Compare(Predicate::FEq, a, b),
        Predicate::FLt | Predicate::FLe => return None,
    })
}

fn unary(kernel: &Kernel, op: UnaryOp, a: Value) -> Option<Step> {
    match (op, &kernel[a].op) {
        (UnaryOp::Not | UnaryOp::FNeg, &Op::Unary(inner, x)) if inner == op => Some(Equals(x)),
        (UnaryOp::Not, inner) => negated(inner).map(Becomes),
        _ => None,
    }
}

/// Operands that may swap stand in one order, with a constant last, so that equal operations look alike.
fn out_of_order(kernel: &Kernel, a: Value, b: Value) -> bool {
    (kernel.as_const(a).is_some(), a) > (kernel.as_const(b).is_some(), b)
}

fn binary(kernel: &mut Kernel, op: BinaryOp, a: Value, b: Value, ty: Type) -> Option<Step> {
    use BinaryOp::*;
    if op.is_commutative() && out_of_order(kernel, a, b) {
        return Some(Becomes(Op::Binary(op, b, a)));
    }
    if a == b {
        return match op {
            Sub | Xor => Some(Equals(kernel.constant(ty, 0))),
            And | Or | SMin | SMax | UMin | UMax => Some(Equals(a)),
            _ => None,
        };
    }
    if op == And
        && ty == Type::Bool
        && let Some((whole, _)) = [(a, b), (b, a)].into_iter().find(|it| includes(kernel, it.0, it.1))
    {
        return Some(Equals(whole));
    }
    let k = kernel.as_const(b)?;
    let with = |kernel: &mut Kernel, op, k| Some(Becomes(Op::Binary(op, a, kernel.constant(ty, k))));
    match (op, k) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul | SDiv | UDiv, 1) => Some(Equals(a)),
        (Mul | And, 0) => Some(Equals(b)),
        (SRem, 1) => Some(Equals(kernel.constant(ty, 0))),
        (And, _) if k == ty.mask() => Some(Equals(a)),
        (Or, _) if k == ty.mask() => Some(Equals(b)),
        (Xor, _) if k == ty.mask() => Some(Becomes(Op::Unary(UnaryOp::Not, a))),
        (Sub, _) => with(kernel, Add, k.wrapping_neg()),
        (UDiv, _) if k.is_power_of_two() => with(kernel, LShr, k.trailing_zeros().into()),
        (URem, _) if k.is_power_of_two() => with(kernel, And, k - 1),
        (FMul, _) if float_value(ty, k) == 1.0 => Some(Equals(a)),
        (FDiv, _) => with(kernel, FMul, exact_reciprocal(ty, k)?),
        (Add | Mul | And | Or | Xor, _) => {
            let Op::Binary(inner, x, first) = kernel[a].op else { return None };
            if inner != op {
                return None;
            }
            let both = evaluate(kernel, &Op::Binary(op, first, b), ty, |value| kernel.as_const(value))?;
            Some(Becomes(Op::Binary(op, x, kernel.constant(ty, both))))
        }
        _ => None,
    }
}

/// Whether a condition is one of those that a chain of `and` has joined lately.
fn includes(kernel: &Kernel, chain: Value, condition: Value) -> bool {
    const MAX_LINKS: usize = 128;
    let parts = |value: Value| if let Op::Binary(BinaryOp::And, a, b) = kernel[value].op { Some([a, b]) } else { None };
    let links = std::iter::successors(parts(chain), |&[a, b]| parts(b).or_else(|| parts(a)));
    links.take(MAX_LINKS).any(|link| link.contains(&condition))
}

/// Only a power of two has one, and only while that does not leave the type's range.
fn exact_reciprocal(ty: Type, bits: u64) -> Option<u64> {
    let value = float_value(ty, bits);
    let reciprocal = float_bits(ty, 1.0 / value);
    let power_of_two = value.is_normal() && value.to_bits() << 12 == 0;
    (power_of_two && float_value(ty, reciprocal) * value == 1.0).then_some(reciprocal)
}

fn compare(kernel: &mut Kernel, predicate: Predicate, a: Value, b: Value) -> Option<Step> {
    use Predicate::*;
    let ty = kernel.ty(a);
    if matches!(predicate, Eq | Ne | FEq | FNe) && out_of_order(kernel, a, b) {
        return Some(Becomes(Op::Compare(predicate, b, a)));
    }
    let (left, right) = (kernel.as_const(a), kernel.as_const(b));
    let decided = match predicate {
        _ if a == b && !predicate.is_float() => Some(matches!(predicate, Eq | SLe | ULe)),
        ULt if right == Some(0) => Some(false),
        ULe if left == Some(0) => Some(true),
        _ => None,
    };
    if let Some(answer) = decided {
        return Some(Equals(kernel.constant(Type::Bool, answer.into())));
    }

    // A condition, turned into a number and then compared with a constant, is that condition again.
    let (other, k) = right.map(|k| (a, k)).or(left.map(|k| (b, k)))?;
    let (condition, then, otherwise) = match kernel[other].op {
        Op::Select(condition, then, otherwise) => (condition, kernel.as_const(then)?, kernel.as_const(otherwise)?),
        _ if ty == Type::Bool => (other, 1, 0),
        _ => return None,
    };
    let answer = |x| if other == a { eval::compare(predicate, ty, x, k) } else { eval::compare(predicate, ty, k, x) };
    let [then, otherwise] = [then, otherwise].map(|x| kernel.constant(Type::Bool, answer(x).into()));
    Some(Becomes(Op::Select(condition, then, otherwise)))
}

fn select(kernel: &Kernel, condition: Value, a: Value, b: Value) -> Option<Step> {
    if let Some(bit) = kernel.as_const(condition) {
        return Some(Equals(if bit != 0 { a } else { b }));
    }
    if a == b {
        return Some(Equals(a));
    }
    if let Op::Unary(UnaryOp::Not, positive) = kernel[condition].op {
        return Some(Becomes(Op::Select(positive, b, a)));
    }
    if kernel.ty(a) != Type::Bool {
        return None;
    }
    match (kernel.as_const(a), kernel.as_const(b)) {
        (Some(0), Some(1)) => Some(Becomes(Op::Unary(UnaryOp::Not, condition))),
        (Some(1), _) => Some(Becomes(Op::Binary(BinaryOp::Or, condition, b))),
        (_, Some(0)) => Some(Becomes(Op::Binary(BinaryOp::And, condition, a))),
        _ => None,
    }
}

fn convert(kernel: &mut Kernel, conversion: Conversion, a: Value, ty: Type) -> Option<Step> {
    use Conversion::*;
    let (first, x) = match kernel[a].op {
        Op::Convert(first, x) => (first, x),
        Op::Builtin(builtin, axis) if conversion == Trunc && ty == Type::I32 => {
            return Some(Equals(kernel.leaf(Op::Builtin(builtin, axis), ty)));
        }
        _ => return None,
    };
    let original = kernel.ty(x);
    match (first, conversion) {
        (SExt | ZExt, Trunc) => Some(match ty.bits().cmp(&original.bits()) {
            Ordering::Equal => Equals(x),
            Ordering::Less => Becomes(Op::Convert(Trunc, x)),
            Ordering::Greater => Becomes(Op::Convert(first, x)),
        }),
        (Trunc, Trunc) | (SExt, SExt) | (ZExt, SExt | ZExt) => Some(Becomes(Op::Convert(first, x))),
        (Bitcast, Bitcast) | (SpaceCast, SpaceCast) if original == ty => Some(Equals(x)),
        (FResize, FResize) if original == ty && kernel.ty(a).bits() > ty.bits() => Some(Equals(x)),
        _ => None,
    }
}

fn offset(kernel: &mut Kernel, base: Value, index: Value, stride: u32) -> Option<Step> {
    if let Op::Convert(Conversion::SExt, narrow) = kernel[index].op
        && kernel.ty(narrow) == Type::I32
    {
        return Some(Becomes(Op::Offset { base, index: narrow, stride }));
    }
    let bytes = kernel.ty(index).signed(kernel.as_const(index)?).wrapping_mul(stride.into());
    if bytes == 0 {
        return Some(Equals(base));
    }
    let (root, earlier) = kernel.split_offset(base);
    let index = kernel.constant(Type::I64, bytes.wrapping_add(earlier) as u64);
    (root != base).then_some(Becomes(Op::Offset { base: root, index, stride: 1 }))
}

fn load(kernel: &mut Kernel, pointer: Value, ty: Type) -> Option<Step> {
    if kernel.ty(pointer) != Type::Ptr(Space::Constant) {
        return None;
    }
    let (base, offset) = kernel.split_offset(pointer);
    let Op::Address(variable) = kernel[base].op else { return None };
    let bytes = kernel[variable].contents.get(usize::try_from(offset).ok()?..)?.get(..ty.bytes() as usize)?;
    let bits = eval::bits_of(bytes);
    Some(Equals(kernel.constant(ty, bits)))
}
