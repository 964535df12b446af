//! Rewrites what NVIDIA's instructions would get wrong.

use zonda_ir::{AtomicOp, Kernel, Op, Space, Type, passes};

pub fn run(kernel: &mut Kernel) {
    // A misaligned access ends the whole context.
    passes::split_misaligned(kernel);
    passes::rewrite(kernel, |ir, inst| match ir.kernel[inst].op {
        Op::Atomic { op: AtomicOp::FAdd, pointer, value }
            if ir.ty(value) == Type::F32 && ir.ty(pointer) != Type::Ptr(Space::Local) =>
        {
            Some(passes::add_keeping_subnormals(ir, pointer, value))
        }
        _ => None,
    });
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
