//! Accesses that are made of smaller ones.

use super::rewrite;
use crate::{BinaryOp, Builder, Conversion, Kernel, Op, Type, Value};

/// Afterwards each load and store is aligned to its own size.
pub fn split_misaligned(kernel: &mut Kernel) -> bool {
    rewrite(kernel, |ir, inst| match ir.kernel[inst].op {
        Op::Load { align, .. } | Op::Store { align, .. } => split_access(ir, inst, align),
        _ => None,
    })
}

/// For [`rewrite`]: a load or a store in pieces of this many bytes, unless it is no larger than that.
pub fn split_access(ir: &mut Builder<'_>, inst: Value, bytes: u32) -> Option<Value> {
    match ir.kernel[inst].op {
        Op::Load { pointer, volatile, .. } if bytes < ir.ty(inst).bytes() => {
            Some(load_in_pieces(ir, ir.ty(inst), pointer, bytes, volatile))
        }
        Op::Store { pointer, value, volatile, .. } if bytes < ir.ty(value).bytes() => {
            store_in_pieces(ir, pointer, value, bytes, volatile);
            Some(value)
        }
        _ => None,
    }
}

fn int_of(bytes: u32) -> Type {
    Type::int_of_width(8 * bytes).unwrap_or(Type::I8)
}

fn load_in_pieces(ir: &mut Builder<'_>, ty: Type, pointer: Value, align: u32, volatile: bool) -> Value {
    let (whole, piece) = (int_of(ty.bytes()), int_of(align));
    let mut bits = ir.int(whole, 0);
    for offset in (0..i64::from(ty.bytes())).step_by(piece.bytes() as usize) {
        let pointer = ir.offset_bytes(pointer, offset);
        let part = ir.push(Op::Load { pointer, align: piece.bytes(), volatile }, piece);
        let part = ir.resize(part, whole, false);
        let part = ir.binary_imm(BinaryOp::Shl, part, 8 * offset);
        bits = ir.binary(BinaryOp::Or, bits, part);
    }
    ir.convert(Conversion::Bitcast, bits, ty)
}

fn store_in_pieces(ir: &mut Builder<'_>, pointer: Value, value: Value, align: u32, volatile: bool) {
    let (whole, piece) = (int_of(ir.ty(value).bytes()), int_of(align));
    let bits = ir.convert(Conversion::Bitcast, value, whole);
    for offset in (0..i64::from(whole.bytes())).step_by(piece.bytes() as usize) {
        let pointer = ir.offset_bytes(pointer, offset);
        let value = ir.binary_imm(BinaryOp::LShr, bits, 8 * offset);
        let value = ir.resize(value, piece, false);
        ir.push(Op::Store { pointer, value, align: piece.bytes(), volatile }, Type::Void);
    }
}
