//! Generic pointers whose kind of memory is known only as the kernel runs. Zonda's own kernels have none.
//!
//! Such a pointer becomes a number, whose highest byte tells local and private memory from global.

use zonda_ir::{BinaryOp, Builder, Conversion, Kernel, Op, Predicate, Space, Type, Value, passes};

use crate::memory::HOST_ADDRESS_BITS;

const GENERIC: Type = Type::Ptr(Space::Generic);
/// No device's bias reaches these.
const TAGS: [(Space, i64); 2] = [(Space::Local, 0x7e), (Space::Private, 0x7f)];

pub fn tag_generic_pointers(kernel: &mut Kernel) {
    passes::retype(kernel, GENERIC, Type::I64);
    passes::rewrite(kernel, |ir, inst| {
        let (op, ty) = (ir.kernel[inst].op.clone(), ir.ty(inst));
        Some(match op {
            Op::Convert(Conversion::SpaceCast, pointer) if ty == Type::I64 => {
                let (number, space) = (ir.bits(pointer), ir.ty(pointer).space());
                let tag = TAGS.iter().find(|tag| Some(tag.0) == space).map_or(0, |tag| tag.1);
                let tagged = ir.binary_imm(BinaryOp::Or, number, tag << HOST_ADDRESS_BITS);
                let is_null = ir.compare_imm(Predicate::Eq, number, 0);
                ir.select(is_null, number, tagged)
            }
            // A local or private pointer is only the low word.
            Op::Convert(Conversion::SpaceCast, number) => ir.convert(Conversion::Bitcast, number, ty),
            Op::Convert(Conversion::Bitcast, number) if ir.ty(number) == ty => number,
            Op::Offset { base, index, stride } if ty == Type::I64 => {
                let index = ir.resize(index, ty, true);
                let bytes = ir.binary_imm(BinaryOp::Mul, index, stride.into());
                ir.binary(BinaryOp::Add, base, bytes)
            }
            _ => {
                let number = op.pointer().filter(|&pointer| ir.ty(pointer) == Type::I64)?;
                access(ir, &op, ty, number)
            }
        })
    });
}

/// Branches to the same access in each kind of memory.
fn access(ir: &mut Builder, op: &Op, ty: Type, number: Value) -> Value {
    let (tag, join) = (ir.binary_imm(BinaryOp::LShr, number, HOST_ADDRESS_BITS.into()), ir.kernel.add_block());
    let result = (ty != Type::Void).then(|| ir.kernel.add_param(join, ty));
    let access_in = |ir: &mut Builder, space| {
        let mut op = op.clone();
        *op.operands_mut()[0] = ir.convert(Conversion::Bitcast, number, Type::Ptr(space));
        let value = ir.push(op, ty);
        ir.jump(join, result.and(Some(value)).as_slice());
    };
    // Private memory has no atomics.
    let is_plain = matches!(op, Op::Load { .. } | Op::Store { .. });
    for (space, own) in TAGS.into_iter().filter(|tag| is_plain || tag.0 == Space::Local) {
        let is_there = ir.compare_imm(Predicate::Eq, tag, own);
        let (there, elsewhere) = (ir.split(is_there), ir.block);
        ir.block = there;
        access_in(ir, space);
        ir.block = elsewhere;
    }
    access_in(ir, Space::Global);
    ir.block = join;
    result.unwrap_or(number)
}
