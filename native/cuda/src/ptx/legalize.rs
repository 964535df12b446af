//! Rewrites what NVIDIA's instructions would get wrong.

use zonda_ir::{AtomicOp, BinaryOp, Builder, Conversion, Kernel, Op, Predicate, Space, Type, UnaryOp, Value, passes};

/// Adding at least this much cannot give a subnormal, and is not changed by one.
const LEAST_SAFE_ADDEND: f64 = 1.0 / (1u128 << 100) as f64;

pub fn run(kernel: &mut Kernel) {
    passes::rewrite(kernel, |ir, inst| match ir.kernel[inst].op {
        Op::Load { pointer, align, volatile } if align < ir.ty(inst).bytes() => {
            Some(load_in_pieces(ir, ir.ty(inst), pointer, align, volatile))
        }
        Op::Store { pointer, value, align, volatile } if align < ir.ty(value).bytes() => {
            store_in_pieces(ir, pointer, value, align, volatile);
            Some(value)
        }
        Op::Atomic { op: AtomicOp::FAdd, pointer, value }
            if ir.ty(value) == Type::F32 && ir.ty(pointer) != Type::Ptr(Space::Local) =>
        {
            Some(add_keeping_subnormals(ir, pointer, value))
        }
        _ => None,
    });
}

fn int_of(bytes: u32) -> Type {
    Type::int_of_width(8 * bytes).unwrap_or(Type::I8)
}

/// A misaligned access ends the whole context.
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

/// On global memory the instruction flushes subnormals to zero, so tiny addends go by compare-and-swap.
fn add_keeping_subnormals(ir: &mut Builder<'_>, pointer: Value, addend: Value) -> Value {
    let (size, least) = (ir.unary(UnaryOp::FAbs, addend), ir.float(Type::F32, LEAST_SAFE_ADDEND));
    let tiny = ir.compare(Predicate::FLt, size, least);
    let (plain, retry, swap) = (ir.kernel.add_block(), ir.kernel.add_block(), ir.kernel.add_block());
    let (done, result) = ir.block_taking(&[addend]);
    ir.branch(tiny, retry, plain);

    ir.block = plain;
    let old = ir.atomic(AtomicOp::FAdd, pointer, addend);
    ir.jump(done, &[old]);

    ir.block = retry;
    let old_bits = ir.push(Op::Load { pointer, align: 4, volatile: true }, Type::I32);
    let old = ir.convert(Conversion::Bitcast, old_bits, Type::F32);
    let sum = ir.binary(BinaryOp::FAdd, old, addend);
    let new_bits = ir.convert(Conversion::Bitcast, sum, Type::I32);
    // The usual tiny addend is zero, which then need not fight for the word.
    let unchanged = ir.compare(Predicate::Eq, new_bits, old_bits);
    ir.branch(unchanged, zonda_ir::Edge::new(done, &[old]), swap);

    ir.block = swap;
    let found = ir.compare_swap(pointer, old_bits, new_bits);
    let won = ir.compare(Predicate::Eq, found, old_bits);
    ir.branch(won, zonda_ir::Edge::new(done, &[old]), retry);

    ir.block = done;
    result[0]
}

#[cfg(test)]
mod tests {
    #[test]
    fn misaligned_accesses_and_sums_of_floats_are_rewritten() {
        let mut kernel = include_str!("snapshots/legalize.zir").parse().unwrap();
        super::run(&mut kernel);
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!("legalize", kernel.to_string());
        });
    }
}
