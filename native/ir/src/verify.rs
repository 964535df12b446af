//! Checks types, block arguments, and that each value is defined before it is used.

use thiserror::Error;

use crate::analysis::{Cfg, Dominators};
use crate::{
    ArgumentKind, BinaryOp, Block, Conversion, Kernel, MathFunction, Module, Op, Predicate, Space, Terminator, Type,
    UnaryOp, Value,
};

#[derive(Clone, Debug, Error)]
#[error("invalid kernel {kernel}: {problem}")]
pub struct VerifyError {
    pub kernel: String,
    pub problem: String,
}

impl Module {
    pub fn verify(&self) -> Result<(), VerifyError> {
        self.kernels.iter().try_for_each(verify)
    }
}

/// Passes and back ends may assume all that this checks.
pub fn verify(kernel: &Kernel) -> Result<(), VerifyError> {
    check(kernel).map_err(|problem| VerifyError { kernel: kernel.name.clone(), problem })
}

fn check(kernel: &Kernel) -> Result<(), String> {
    check_declarations(kernel)?;
    let cfg = Cfg::new(kernel);
    if !cfg.predecessors(Kernel::ENTRY).is_empty() || !kernel[Kernel::ENTRY].params.is_empty() {
        return Err("the entry block has a predecessor or a parameter".into());
    }
    let dominators = Dominators::new(&cfg);
    let mut defined_in: Vec<Option<Block>> = vec![None; kernel.value_count()];
    for &block in cfg.order() {
        let data = &kernel[block];
        let check_use = |defined_in: &[Option<Block>], value: Value| match defined_in.get(value.index()) {
            Some(_) if kernel[value].op.is_leaf() => check_types(kernel, value),
            Some(&Some(home)) if dominators.dominates(home, block) && kernel.ty(value) != Type::Void => Ok(()),
            _ => Err(format!("b{} uses {value:?} where it has no value", block.0)),
        };
        for (position, &value) in data.params.iter().chain(&data.insts).enumerate() {
            let op = &kernel[value].op;
            if op.is_leaf() || (*op == Op::Param) != (position < data.params.len()) {
                return Err(format!("{op:?} is out of place in b{}", block.0));
            }
            op.operands().into_iter().try_for_each(|operand| check_use(&defined_in, operand))?;
            check_types(kernel, value)?;
            if matches!(*op, Op::MatrixSum(first, _) if defined_in[first.index()] != Some(block)) {
                return Err(format!("{value:?} is not in the block of its product"));
            }
            if defined_in[value.index()].replace(block).is_some() {
                return Err(format!("{value:?} is defined twice"));
            }
        }
        data.terminator.operands().try_for_each(|operand| check_use(&defined_in, operand))?;
        if data.terminator.condition().is_some_and(|condition| kernel.ty(condition) != Type::Bool) {
            return Err(format!("b{} branches on something other than a bool", block.0));
        }
        if let Terminator::Throw { site, details } = &data.terminator
            && (*site == 0 || details.iter().any(|&detail| kernel.ty(detail) != Type::I64))
        {
            return Err(format!("b{} throws with no site, or with a detail that is no i64", block.0));
        }
        for edge in data.terminator.edges() {
            let ty = |&value: &Value| kernel.ty(value);
            if !edge.args.iter().map(ty).eq(kernel[edge.target].params.iter().map(ty)) {
                return Err(format!("b{} passes the wrong arguments to b{}", block.0, edge.target.0));
            }
        }
    }
    Ok(())
}

fn check_declarations(kernel: &Kernel) -> Result<(), String> {
    for argument in &kernel.arguments {
        let valid = match argument.kind {
            ArgumentKind::Scalar(ty) => in_memory(ty) && !matches!(ty, Type::Ptr(Space::Private | Space::Generic)),
            ArgumentKind::Restrict => true,
            ArgumentKind::Bytes { size, align } => size > 0 && align.is_power_of_two(),
        };
        if !valid {
            return Err(format!("argument {} cannot be {:?}", argument.name, argument.kind));
        }
    }
    for variable in &kernel.variables {
        let contents = match variable.space {
            Space::Constant => Some(variable.size as usize),
            Space::Local | Space::Private => Some(0),
            Space::Global | Space::Generic => None,
        };
        if contents != Some(variable.contents.len()) || !variable.align.is_power_of_two() {
            return Err(format!("variable {} has the wrong space, alignment or contents", variable.name));
        }
    }
    let mut edges = kernel.blocks.iter().flat_map(|block| block.terminator.edges());
    match edges.find(|edge| edge.target.index() >= kernel.blocks.len()) {
        Some(edge) => Err(format!("there is no block b{}", edge.target.0)),
        None => Ok(()),
    }
}

fn check_types(kernel: &Kernel, value: Value) -> Result<(), String> {
    let inst = &kernel[value];
    if is_well_typed(kernel, &inst.op, inst.ty) {
        return Ok(());
    }
    let operands: Vec<_> = inst.op.operands().iter().map(|&operand| kernel.ty(operand).to_string()).collect();
    Err(format!("{:?} cannot give {} from ({})", inst.op, inst.ty, operands.join(", ")))
}

fn in_memory(ty: Type) -> bool {
    !matches!(ty, Type::Void | Type::Bool)
}

fn is_word(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::I64)
}

fn is_real(ty: Type) -> bool {
    matches!(ty, Type::F32 | Type::F64)
}

/// Whether `op`, with the operands that it has, may give a `ty`.
pub fn is_well_typed(kernel: &Kernel, op: &Op, ty: Type) -> bool {
    let of = |value: Value| kernel.ty(value);
    let all_alike = || op.operands().iter().all(|&operand| of(operand) == ty);
    let writable = |pointer: Value| of(pointer).space().is_some_and(|space| space != Space::Constant);
    let shared = |pointer: Value| writable(pointer) && of(pointer) != Type::Ptr(Space::Private);
    match *op {
        Op::Const(bits) => ty != Type::Void && bits & !ty.mask() == 0,
        Op::Argument { index, offset } => match kernel.arguments.get(index as usize).map(|argument| argument.kind) {
            Some(ArgumentKind::Bytes { size, .. }) => in_memory(ty) && offset.saturating_add(ty.bytes()) <= size,
            kind => offset == 0 && kind.and_then(ArgumentKind::ty) == Some(ty),
        },
        Op::Index(axis) => is_word(ty) && axis < 3,
        Op::Builtin(builtin, axis) => is_word(ty) && axis < if builtin.has_axes() { 3 } else { 1 },
        Op::Address(id) => kernel.variables.get(id.index()).is_some_and(|variable| ty == Type::Ptr(variable.space)),
        Op::Param => ty != Type::Void,
        Op::Unary(UnaryOp::Not, _) | Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, ..) => {
            all_alike() && (ty.is_int() || ty == Type::Bool)
        }
        Op::Unary(op, _) => all_alike() && if op.is_float() { is_real(ty) } else { ty.is_int() },
        Op::Binary(op, ..) => all_alike() && if op.is_float() { is_real(ty) } else { ty.is_int() },
        Op::Fma(..) => all_alike() && is_real(ty),
        Op::Compare(predicate, a, b) => {
            let comparable = match of(a) {
                Type::Bool => matches!(predicate, Predicate::Eq | Predicate::Ne),
                Type::F16 => false,
                operand => operand.is_float() == predicate.is_float(),
            };
            comparable && of(a) == of(b) && ty == Type::Bool
        }
        Op::Select(condition, a, b) => of(condition) == Type::Bool && of(a) == ty && of(b) == ty,
        Op::Convert(conversion, a) => converts(conversion, of(a), ty),
        Op::Math(function, ref operands) => {
            operands.len() == function.arity()
                && is_real(of(operands[0]))
                && match function {
                    MathFunction::Ilogb => ty == Type::I32,
                    MathFunction::Ldexp => of(operands[0]) == ty && of(operands[1]) == Type::I32,
                    _ => all_alike() && (ty == Type::F32 || !function.is_native()),
                }
        }
        Op::Precise(function, ref operands) => {
            MathFunction::PRECISE.contains(&function)
                && operands.len() == function.arity()
                && is_real(ty)
                && all_alike()
        }
        Op::Offset { base, index, .. } => ty.space().is_some() && of(base) == ty && is_word(of(index)),
        Op::Load { pointer, align, .. } => of(pointer).space().is_some() && in_memory(ty) && align.is_power_of_two(),
        Op::Store { pointer, value, align, .. } => {
            writable(pointer) && in_memory(of(value)) && align.is_power_of_two() && ty == Type::Void
        }
        Op::Atomic { op, pointer, value } => {
            shared(pointer) && of(value) == ty && if op.is_float() { is_real(ty) } else { ty.is_int() }
        }
        Op::CompareSwap { pointer, expected, new } => {
            shared(pointer) && is_word(ty) && of(expected) == ty && of(new) == ty
        }
        Op::Fence(_) | Op::Barrier(_) => ty == Type::Void,
        Op::Shuffle { value, lane } => of(value) == ty && (is_word(ty) || is_real(ty)) && of(lane) == Type::I32,
        Op::MatrixMultiply(product, ref operands) => {
            let types = product.fragments().into_iter().flat_map(|(ty, count)| std::iter::repeat_n(ty, count));
            product.is_legal()
                && operands.iter().map(|&operand| of(operand)).eq(types)
                && ty == product.elements[0].sum()
                && kernel.sub_group_size == Some(product.unit.lanes())
        }
        Op::Special(special, ref operands) => {
            operands.iter().map(|&operand| of(operand)).eq(special.operands()) && ty == special.results().0
        }
        Op::MatrixSum(first, index) => {
            let count = match kernel[first].op {
                Op::MatrixMultiply(product, _) => product.unit.sums(),
                Op::Special(special, _) => special.results().1,
                _ => 0,
            };
            of(first) == ty && u32::from(index) < count
        }
        Op::SubGroupReduce(op, value) => {
            of(value) == ty
                && if op.is_float() { is_real(ty) } else { is_word(ty) }
                && op.identity(ty).is_some()
                && kernel.sub_group_size.is_some_and(u32::is_power_of_two)
        }
    }
}

fn converts(conversion: Conversion, from: Type, to: Type) -> bool {
    match conversion {
        Conversion::Trunc => from.is_int() && to.is_int() && to.bits() < from.bits(),
        Conversion::SExt | Conversion::ZExt => from.is_int() && to.is_int() && to.bits() > from.bits(),
        Conversion::FToS | Conversion::FToU => is_real(from) && is_word(to),
        Conversion::SToF | Conversion::UToF => is_word(from) && is_real(to),
        Conversion::FResize => from.is_float() && to.is_float() && (from == Type::F32) != (to == Type::F32),
        Conversion::Bitcast => from.bits() == to.bits() && from.is_int() != to.is_int(),
        Conversion::SpaceCast => matches!(
            (from.space(), to.space()),
            (Some(Space::Generic), Some(Space::Global | Space::Local | Space::Private))
                | (Some(Space::Global | Space::Local | Space::Private), Some(Space::Generic))
        ),
    }
}
