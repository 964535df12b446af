//! Does long arithmetic in ints where only its low half is used. That is half the work on a GPU, and lets an index
//! that went through a long be seen as the sum that it is.

use rustc_hash::FxHashSet;
use zonda_ir::analysis::Cfg;
use zonda_ir::{BinaryOp, Builder, Conversion, Kernel, Op, Type, Value, passes};

const MAX_DEPTH: u32 = 5;
/// An index stays above minus this, which is far from where ints wrap round.
const MAX_SKIPPED: u64 = 1 << 20;

pub fn run(kernel: &mut Kernel) -> bool {
    narrow_choices(kernel)
        | passes::rewrite(kernel, |ir, inst| match ir.kernel[inst].op {
            Op::Convert(Conversion::Trunc, long) if ir.ty(inst) == Type::I32 => in_ints(ir, long, MAX_DEPTH),
            _ => None,
        })
}

/// The parameters and selections of longs whose high halves nothing looks at.
fn half_used(kernel: &Kernel, cfg: &Cfg) -> FxHashSet<Value> {
    let values =
        || cfg.order().iter().flat_map(|&block| kernel[block].params.iter().chain(&kernel[block].insts)).copied();
    let is_choice =
        |value: &Value| kernel.ty(*value) == Type::I64 && matches!(kernel[*value].op, Op::Param | Op::Select(..));
    let (mut found, mut count) = (FxHashSet::from_iter(values().filter(is_choice)), 0);
    while std::mem::replace(&mut count, found.len()) != found.len() {
        for user in values() {
            if !found.contains(&user) && !matches!(kernel[user].op, Op::Convert(Conversion::Trunc, _)) {
                kernel[user].op.operands().iter().for_each(|operand| _ = found.remove(operand));
            }
        }
        for terminator in cfg.order().iter().map(|&block| &kernel[block].terminator) {
            terminator.own_operands().iter().for_each(|operand| _ = found.remove(operand));
            for (arg, param) in
                terminator.edges().iter().flat_map(|edge| edge.args.iter().zip(&kernel[edge.target].params))
            {
                if !found.contains(param) {
                    found.remove(arg);
                }
            }
        }
    }
    found
}

/// Makes ints of those.
fn narrow_choices(kernel: &mut Kernel) -> bool {
    let cfg = Cfg::new(kernel);
    let found = half_used(kernel, &cfg);
    if found.is_empty() {
        return false;
    }
    found.iter().for_each(|&value| kernel[value].ty = Type::I32);
    for &block in cfg.order() {
        let (mut terminator, mut ir) = (kernel[block].terminator.clone(), Builder::new(kernel, block));
        for edge in terminator.edges_mut() {
            let params = ir.kernel[edge.target].params.clone();
            for (arg, _) in edge.args.iter_mut().zip(params).filter(|it| found.contains(&it.1)) {
                *arg = ir.resize(*arg, Type::I32, true);
            }
        }
        kernel[block].terminator = terminator;
    }
    passes::rewrite(kernel, |ir, inst| match ir.kernel[inst].op {
        Op::Select(test, a, b) if found.contains(&inst) => {
            let [a, b] = [a, b].map(|arm| ir.resize(arm, Type::I32, true));
            Some(ir.select(test, a, b))
        }
        Op::Convert(Conversion::Trunc, a) if found.contains(&a) && ir.ty(inst) == Type::I32 => Some(a),
        _ => None,
    });
    true
}

/// Moves the constant of an index such as `4L + i`, which skips a header, into the base. The int is then the index.
pub fn skip_headers(kernel: &mut Kernel) -> bool {
    passes::rewrite(kernel, |ir, inst| {
        let Op::Offset { base, index, stride } = ir.kernel[inst].op else { return None };
        let Op::Binary(BinaryOp::Add, long, skipped) = ir.kernel[index].op else { return None };
        let Op::Convert(Conversion::SExt, int) = ir.kernel[long].op else { return None };
        let skipped = ir.kernel.as_const(skipped).filter(|&count| count <= MAX_SKIPPED)?;
        (ir.ty(index) == Type::I64 && ir.ty(int) == Type::I32).then(|| {
            let start = ir.offset_bytes(base, skipped as i64 * i64::from(stride));
            ir.offset(start, int, stride)
        })
    })
}

fn in_ints(ir: &mut Builder<'_>, long: Value, depth: u32) -> Option<Value> {
    let Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), a, b) = ir.kernel[long].op else {
        return None;
    };
    let depth = depth.checked_sub(1)?;
    let [a, b] = [a, b].map(|it| in_ints(ir, it, depth).unwrap_or_else(|| ir.resize(it, Type::I32, true)));
    Some(ir.binary(op, a, b))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes that were moved into the base of `floats[sum]`, if its index has become an int.
    fn moved(extension: &str, sum: &str) -> Option<i64> {
        let text = format!(
            r#"kernel "k"(%floats: restrict, %i: i32) {{
            b0:
              %long = {extension} i64 %i
              %index = add i64 {sum}
              %element = offset ptr.global %floats, %index, 4
              store %element, %i
              return
            }}"#
        );
        let mut kernel: Kernel = text.parse().unwrap();
        passes::simplify(&mut kernel);
        skip_headers(&mut kernel);
        let store = *kernel.block_ids().flat_map(|block| &kernel[block].insts).last()?;
        let Op::Offset { base, index, .. } = kernel[kernel[store].op.pointer()?].op else { return None };
        (kernel.ty(index) == Type::I32).then(|| kernel.split_offset(base).1)
    }

    #[test]
    fn moves_a_small_constant_past_a_signed_int() {
        assert_eq!(moved("sext", "%long, 4:i64"), Some(16));
        assert_eq!(moved("sext", "6:i64, %long"), Some(24));
        assert_eq!(moved("zext", "%long, 4:i64"), None);
        assert_eq!(moved("sext", "%long, 2147483648:i64"), None);
    }
}
