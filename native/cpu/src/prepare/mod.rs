//! Rewrites a kernel, within the IR, into what the vectoriser takes.

mod checks;
mod halves;
mod ids;
mod joins;
mod loops;
mod narrow;
mod products;
mod shuffles;

use rustc_hash::FxHashMap;
use zonda_ir::analysis::{Cfg, Dominators, Loops};
use zonda_ir::{ArgumentKind, Builtin, Kernel, Op, Scope, Space, Type, Value, passes};

pub(crate) use self::loops::close as close_loops;
use crate::isa::{Generator, has_fma};

const MAX_SIZE: usize = 200_000;
const MATH_SIZE: usize = 40;
const PATHS_AT_A_TIME: usize = 6;
const MANY_ARGUMENTS: usize = 16_384;

/// A kernel with no math functions and no arithmetic on narrow types.
pub(crate) struct Prepared {
    pub kernel: Kernel,
    pub has_barriers: bool,
    pub has_sub_groups: bool,
    /// Whether work-items can tell which group they are in.
    pub sees_groups: bool,
    pub has_loops: bool,
    /// From [`shuffles::fixed`].
    pub fixed_shuffles: FxHashMap<Value, Vec<u32>>,
}

impl Prepared {
    pub fn new(mut kernel: Kernel, generator: Generator) -> Result<Prepared, String> {
        passes::expand_specials(&mut kernel, |special| generator.has(special));
        passes::expand_matrix_products(&mut kernel, |_| false);
        passes::optimize(&mut kernel);
        let cfg = Cfg::new(&kernel);
        let size = |inst: &Value| if matches!(kernel[*inst].op, Op::Math(..)) { MATH_SIZE } else { 1 };
        if cfg.order().iter().flat_map(|&block| &kernel[block].insts).map(size).sum::<usize>() > MAX_SIZE {
            return Err(format!("it has more than {MAX_SIZE} operations, with a math function taken as {MATH_SIZE}"));
        }
        zonda_math::expand(&mut kernel, zonda_math::Target { fast_fma: has_fma(), kept: &[] });
        if !generator.masks_arithmetic() {
            products::add_unconditionally(&mut kernel);
        }
        halves::carry_as_floats(&mut kernel);
        checks::shorten(&mut kernel);
        narrow::widen(&mut kernel, generator);
        passes::simplify(&mut kernel);
        relax_barriers(&mut kernel);
        joins::split(&mut kernel, PATHS_AT_A_TIME, MANY_ARGUMENTS);

        let cfg = Cfg::new(&kernel);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        if !loops.reducible {
            return Err("a loop can be entered in two places (irreducible control flow)".to_owned());
        }
        let insts = cfg.order().iter().flat_map(|&block| kernel[block].insts.iter().copied());
        let values: Vec<_> = insts.chain(kernel.used_leaves(&cfg)).collect();
        let has = |test: &dyn Fn(&Op) -> bool| values.iter().any(|&value| test(&kernel[value].op));
        let has_barriers = has(&|op| matches!(op, Op::Barrier(Scope::Group | Scope::Device)));
        let has_sub_groups = has_barriers && kernel.sub_group_size.is_some()
            || has(&|op| {
                matches!(op, Op::Shuffle { .. } | Op::Barrier(Scope::SubGroup) | Op::Builtin(Builtin::SubGroupLane, _))
                    || matches!(op, Op::Builtin(Builtin::SubGroupSize, _))
            });
        let sees_groups = has_barriers
            || has_sub_groups
            || has(&|op| matches!(op, Op::Builtin(Builtin::LocalId | Builtin::GroupId, _)))
            || values.iter().any(|&value| kernel.ty(value).space() == Some(Space::Local));
        let has_loops = !loops.all.is_empty();
        let fixed_shuffles = if has_sub_groups { shuffles::fixed(&kernel) } else { FxHashMap::default() };
        Ok(Prepared { kernel, has_barriers, has_sub_groups, sees_groups, has_loops, fixed_shuffles })
    }

    /// The kernel for one way of filling vectors. Its only built-in is `LocalId`, which is the position in the box; its
    /// last argument is the [`Context`](crate::abi::Context); its loops are as [`loops::close`] leaves them.
    pub fn specialize(&self, flat: bool, sub_group_size: u32) -> Kernel {
        let mut kernel = self.kernel.clone();
        let kind = ArgumentKind::Bytes { size: size_of::<crate::abi::Context>() as u32, align: 8 };
        kernel.arguments.push(zonda_ir::Argument { name: "context".to_owned(), kind });
        ids::lower(&mut kernel, flat, sub_group_size);
        loops::close(&mut kernel);
        loops::hoist_loads(&mut kernel);
        loops::hoist_divisions(&mut kernel);
        debug_assert!(zonda_ir::verify(&kernel).is_ok(), "{:?}\n{kernel}", zonda_ir::verify(&kernel));
        kernel
    }
}

/// A group that is one sub-group is one vector, whose lanes have nobody to wait for.
fn relax_barriers(kernel: &mut Kernel) {
    if kernel.group_size.zip(kernel.sub_group_size).is_some_and(|(group, lanes)| group == [lanes, 1, 1]) {
        passes::rewrite(kernel, |ir, inst| {
            (ir.kernel[inst].op == Op::Barrier(Scope::Group)).then(|| ir.push(Op::Barrier(Scope::SubGroup), Type::Void))
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::assert_rewrites;

    /// Runs a pass on the kernel in `snapshots/` that has its name.
    fn check(name: &str, pass: impl FnOnce(&mut Kernel)) {
        let file = format!("src/prepare/snapshots/{name}.zir");
        let mut kernel: Kernel = std::fs::read_to_string(file).unwrap().parse().unwrap();
        assert_rewrites!(name, kernel, pass(&mut kernel));
    }

    #[test]
    fn each_pass_gives_its_snapshot() {
        check("ids", |kernel| {
            *kernel = Prepared::new(kernel.clone(), Generator::Cranelift).unwrap().specialize(false, 8)
        });
        check("halves", |kernel| {
            halves::carry_as_floats(kernel);
            passes::simplify(kernel);
        });
        check("barriers", relax_barriers);
        check("checks", checks::shorten);
        check("divisions", |kernel| {
            loops::close(kernel);
            loops::hoist_divisions(kernel);
        });
        check("joins", |kernel| joins::split(kernel, 2, 8));
        check("products", |kernel| {
            products::add_unconditionally(kernel);
            passes::remove_dead_code(kernel);
        });
        check("narrow", |kernel| narrow::widen(kernel, Generator::Cranelift));
        check("loops", |kernel| {
            loops::close(kernel);
            loops::hoist_loads(kernel);
        });
    }
}
