//! Steers PoCL round a fault of its own.
//!
//! PoCL 7.1's usual way to run a group miscompiles some kernels with barriers in loops, which then write out of bounds.
//! Its other way gets them right, and it takes that one for a kernel where such a loop has two exits. So these kernels
//! get one, which never runs.

use zonda_ir::analysis::{Cfg, Dominators, Loops};
use zonda_ir::{BinaryOp, Builder, Builtin, Edge, Kernel, Module, Op, Predicate, Scope, Terminator, Type};

pub const PLATFORM: &str = "Portable Computing Language";

/// The SPIR-V to build in place of the module's own, if it needs any change.
pub fn steer(module: &Module) -> Option<Vec<u32>> {
    let mut module = module.kernels.iter().any(has_barrier_in_loop).then(|| module.clone())?;
    module.kernels.iter_mut().filter(|kernel| has_barrier_in_loop(kernel)).for_each(add_decoy);
    zonda_spirv::write(&module).ok()
}

fn has_barrier_in_loop(kernel: &Kernel) -> bool {
    let cfg = Cfg::new(kernel);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let mut looped = loops.all.iter().flat_map(|it| &it.blocks).flat_map(|&block| &kernel[block].insts);
    looped.any(|&inst| matches!(kernel[inst].op, Op::Barrier(_)))
}

fn add_decoy(kernel: &mut Kernel) {
    let [real, first, second, exit] = [(); 4].map(|()| kernel.add_block());
    kernel[real] = std::mem::take(&mut kernel[Kernel::ENTRY]);
    kernel[exit].terminator = Terminator::Return;
    let round = kernel.add_param(first, Type::I32);
    let mut ir = Builder::new(kernel, Kernel::ENTRY);
    let [x, y, z] = [0, 1, 2].map(|axis| ir.builtin(Builtin::GroupCount, axis, Type::I32));
    // No launch has no groups, but the compiler cannot know that.
    let never = ir.compare_imm(Predicate::Eq, x, 0);
    ir.branch(never, Edge::new(first, &[x]), real);

    ir.block = first;
    ir.push(Op::Barrier(Scope::Group), Type::Void);
    let done = ir.compare(Predicate::Eq, round, y);
    ir.branch(done, exit, second);

    ir.block = second;
    ir.push(Op::Barrier(Scope::Group), Type::Void);
    let next = ir.binary(BinaryOp::Add, round, z);
    let done = ir.compare_imm(Predicate::Eq, next, 0);
    ir.branch(done, exit, Edge::new(first, &[next]));
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_barrier_in_a_loop_gets_a_decoy() {
        let mut kernel = include_str!("snapshots/decoy.zir").parse().unwrap();
        assert!(super::has_barrier_in_loop(&kernel));
        super::add_decoy(&mut kernel);
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!("decoy", kernel.to_string());
        });
    }
}
