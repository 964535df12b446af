//! Pointers. In a shader a global one is the device's address, which is not the number that the host knows it by.

use zonda_engine::LOCAL_ALIGN;
use zonda_ir::{
    ArgumentKind, BinaryOp, Builder, Conversion, Kernel, Op, Predicate, Space, Type, Value, Variable, passes,
};

use super::replace_leaves;
use crate::memory::HOST_ADDRESS_BITS;
use crate::shader::Supplied;

/// Moves the constant variables to global memory, and gives their bytes.
pub fn gather_constants(kernel: &mut Kernel, supplied: &mut Vec<Supplied>) -> Vec<u8> {
    let (mut bytes, base) = (Vec::new(), Supplied::Constants.add_to(kernel, supplied));
    replace_leaves(kernel, |ir, leaf| {
        let Op::Address(variable) = ir.kernel[leaf].op else { return None };
        let data = Some(&ir.kernel[variable]).filter(|data| data.space == Space::Constant)?;
        let start = bytes.len().next_multiple_of(data.align as usize);
        bytes.resize(start, 0);
        bytes.extend(&data.contents);
        Some(ir.offset_bytes(base, start as i64))
    });
    bytes
}

/// Makes each local pointer among the arguments an offset into one variable, which is given its size at the launch.
pub fn local_arguments(kernel: &mut Kernel) -> Option<Variable> {
    const LOCAL: ArgumentKind = ArgumentKind::Scalar(Type::Ptr(Space::Local));
    kernel.arguments.iter().find(|argument| argument.kind == LOCAL)?;
    let (variable, base) =
        (Variable(kernel.variables.len() as u32), kernel.reserve("launch", Space::Local, 0, LOCAL_ALIGN));
    kernel.arguments.iter_mut().filter(|it| it.kind == LOCAL).for_each(|it| it.kind = ArgumentKind::Scalar(Type::I64));
    replace_leaves(kernel, |ir, leaf| {
        let op = ir.kernel[leaf].op.clone();
        (matches!(op, Op::Argument { .. }) && ir.ty(leaf) == Type::Ptr(Space::Local)).then(|| {
            let offset = ir.kernel.leaf(op, Type::I64);
            ir.offset(base, offset, 1)
        })
    });
    Some(variable)
}

/// A pointer that is in memory, or has been made a number, is the host's number for it.
pub fn addresses(kernel: &mut Kernel, bias: u64, supplied: &mut Vec<Supplied>) {
    passes::rewrite(kernel, |ir, inst| match ir.kernel[inst].op {
        Op::Load { pointer, align, volatile } if ir.ty(inst).space().is_some() => {
            let number = ir.push(Op::Load { pointer, align, volatile }, Type::I64);
            Some(ir.convert(Conversion::Bitcast, number, ir.ty(inst)))
        }
        Op::Store { pointer, value, align, volatile } if ir.ty(value).space().is_some() => {
            let value = ir.bits(value);
            Some(ir.push(Op::Store { pointer, value, align, volatile }, Type::Void))
        }
        _ => None,
    });
    let ranges = Supplied::HostRanges.add_to(kernel, supplied);
    let is_global = |ty: Type| matches!(ty.space(), Some(Space::Global | Space::Constant));
    passes::rewrite(kernel, |ir, inst| match ir.kernel[inst].op {
        Op::Convert(Conversion::Bitcast, number) if is_global(ir.ty(inst)) => {
            let address = on_device(ir, number, bias, ranges);
            Some(ir.convert(Conversion::Bitcast, address, ir.ty(inst)))
        }
        Op::Convert(Conversion::Bitcast, pointer) if is_global(ir.ty(pointer)) => {
            let address = ir.bits(pointer);
            let is_null = ir.compare_imm(Predicate::Eq, address, 0);
            let number = ir.binary_imm(BinaryOp::Add, address, bias as i64);
            Some(ir.select(is_null, address, number))
        }
        _ => None,
    });
}

/// Host memory is mapped wherever the driver likes, so its address must be looked up.
fn on_device(ir: &mut Builder, number: Value, bias: u64, ranges: Value) -> Value {
    let usual = ir.binary_imm(BinaryOp::Sub, number, bias as i64);
    let is_hosts = ir.compare_imm(Predicate::ULt, number, 1 << HOST_ADDRESS_BITS);
    let before = ir.block;
    let address = ir.if_then(is_hosts, &[usual], |ir| {
        let count = ir.load(Type::I32, ranges);
        let has_more = |ir: &mut Builder, state: &[Value]| ir.compare_imm(Predicate::Ne, state[0], 0);
        let state = ir.loop_while(&[count, number], has_more, |ir, state| {
            let (index, row) = (ir.binary_imm(BinaryOp::Sub, state[0], 1), ir.offset(ranges, state[0], 24));
            let [start, size, address] = [0, 8, 16].map(|offset| {
                let field = ir.offset_bytes(row, offset);
                ir.load(Type::I64, field)
            });
            let offset = ir.binary(BinaryOp::Sub, number, start);
            let (is_inside, moved) =
                (ir.compare(Predicate::ULt, offset, size), ir.binary(BinaryOp::Add, address, offset));
            vec![index, ir.select(is_inside, moved, state[1])]
        });
        vec![state[1]]
    });
    ir.kernel[before].terminator.edges_mut()[0].rare = true;
    address[0]
}
