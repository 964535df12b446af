//! From a kernel in the IR to a compute shader.
//!
//! Vulkan takes another flavour of SPIR-V than Level Zero does. Its control flow must be nested, only global memory has
//! addresses, arguments are a small block of constants, and its arithmetic promises less. `legalize` rewrites what it
//! can within the IR, `structure` nests the blocks, and `write` does the rest.

mod arguments;
mod arrays;
mod legalize;
mod nest;
mod structure;
mod write;

use zonda_ir::analysis::Cfg;
use zonda_ir::{Builtin, Kernel, MathFunction, MatrixUnit, Op, Scope, Space, Type, Variable, passes};
use zonda_math::Hardware;

pub use self::arguments::{Arguments, Supplied};
use self::arrays::Arrays;
use crate::matrices;

/// What a shader is written for.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub hardware: Hardware,
    /// The widths of float for which a shader may ask for signed zeros, infinities, NaN and rounding to nearest.
    pub float_widths: Vec<u32>,
    /// Those for which it may also ask for subnormal numbers.
    pub subnormal_widths: Vec<u32>,
    pub doubles: bool,
    pub int64_atomics: bool,
    pub local_int64_atomics: bool,
    /// Of floats in global memory.
    pub float_atomic_add: bool,
    /// The first is the usual one.
    pub sub_group_sizes: Vec<u32>,
    /// Whether a shader may ask that work-items which have parted join again as early as they can.
    pub reconverges: bool,
    /// The one whose instruction may be written with cooperative matrices.
    pub matrix_unit: Option<MatrixUnit>,
    pub push_constant_bytes: u32,
    /// The host knows device memory by its address plus this, which keeps it apart from the host's own addresses.
    pub address_bias: u64,
    /// Whether it is an older version of Mesa's software driver, whose faults Zonda works round. It is known by ending
    /// loops early, after some number of turns.
    pub old_software: bool,
    /// Whether the driver runs shaders on the CPU, and so needs [guards](legalize::guard_software).
    pub software: bool,
    /// MoltenVK makes an operation that is marked `NoContraction` a slow call, and such a product loses the sign of zero.
    /// So there nothing is marked, and each product is a multiply-add of -0, which cannot be fused any further.
    pub fuses_products_with_zero: bool,
    pub needs_no_contraction: bool,
    pub divides_longs_slowly: bool,
    /// Whether each condition is a mask of lanes, in registers that are few.
    pub masks_conditions: bool,
    /// For tests: quotients and roots are made as inexact as Vulkan allows.
    pub inexact: bool,
}

/// A pipeline is built for one of these.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Shape {
    pub group_size: [u32; 3],
    /// What the launch adds to the kernel's own.
    pub local_bytes: u32,
}

impl Shape {
    pub fn items(self) -> u32 {
        self.group_size.iter().product()
    }
}

/// A kernel that has only what the writer takes.
pub struct Shader {
    kernel: Kernel,
    pub arguments: Arguments,
    /// The contents of [`Supplied::Constants`].
    pub constants: Vec<u8>,
    /// The size of its sub-groups, if it can tell.
    pub sub_group_size: Option<u32>,
    /// What local pointers among the arguments lead into.
    launch_local: Option<Variable>,
}

impl Shader {
    /// The error says what the kernel has and the target lacks.
    pub fn new(mut kernel: Kernel, target: &Target) -> Result<Shader, String> {
        use MathFunction::*;
        let kept = &[NativeCos, NativeDivide, NativeExp2, NativeLog2, NativeRsqrt, NativeSin, NativeSqrt];
        passes::expand_matrix_products(&mut kernel, |it| {
            target.matrix_unit.is_some_and(|unit| matrices::products(unit).contains(&it))
        });
        passes::expand_specials(&mut kernel, |_| false);
        passes::optimize(&mut kernel);
        legalize::tag_generic_pointers(&mut kernel);
        let sub_group_size = sub_group_size(&kernel, target)?;
        check(&kernel, target)?;
        let declared = kernel.arguments.clone();

        let mut hardware = target.hardware;
        // A kernel that allows contraction has asked for speed, and takes subnormal floats as they come.
        hardware.single.keeps_subnormals |= kernel.contract;
        zonda_math::expand(&mut kernel, zonda_math::Target { fast_fma: hardware.single.fuses, kept });
        legalize::float_atomics(&mut kernel, target);
        legalize::saturate_casts(&mut kernel);
        zonda_math::make_exact(&mut kernel, hardware);
        if target.inexact {
            legalize::spoil_estimates(&mut kernel);
        }
        // The older software driver has few turns of loops to spend.
        if target.divides_longs_slowly && !target.old_software {
            legalize::divide_longs(&mut kernel);
        }
        legalize::integers(&mut kernel);

        let mut supplied = Vec::new();
        passes::split_misaligned(&mut kernel);
        let constants = legalize::gather_constants(&mut kernel, &mut supplied);
        let launch_local = legalize::local_arguments(&mut kernel);
        legalize::addresses(&mut kernel, target.address_bias, &mut supplied);
        if target.software {
            legalize::guard_software(&mut kernel);
        }
        passes::optimize(&mut kernel);
        if target.fuses_products_with_zero {
            legalize::fuse_products_with_zero(&mut kernel);
        }
        legalize::hide_from_nvidia(&mut kernel);
        legalize::hide_zeros(&mut kernel);
        if target.masks_conditions {
            legalize::pack_conditions(&mut kernel);
        }
        arrays::fit_accesses(&mut kernel);
        if target.old_software {
            legalize::guard_old_software(&mut kernel, &mut supplied);
        }
        debug_assert!(zonda_ir::verify(&kernel).is_ok(), "{:?}\n{kernel}", zonda_ir::verify(&kernel));
        let arguments = Arguments::new(&kernel, &declared, &supplied, target.push_constant_bytes);
        Ok(Shader { kernel, arguments, constants, sub_group_size, launch_local })
    }

    /// Without what a launch adds.
    pub fn bytes_in(&self, space: Space) -> u32 {
        let arrays = Arrays::new(&self.kernel, None).all;
        arrays.iter().filter(|array| array.space == space).map(|array| array.bytes).sum()
    }

    /// Whether every sub-group of a group is to be full, so that their numbers say where their work-items are.
    pub fn has_full_sub_groups(&self, shape: Shape) -> bool {
        self.sub_group_size.is_some_and(|size| shape.items().is_multiple_of(size))
    }

    pub fn write(&self, target: &Target, shape: Shape) -> Vec<u32> {
        write::write(self, target, shape)
    }
}

pub(crate) fn multiplies_matrices(kernel: &Kernel) -> bool {
    kernel.block_ids().flat_map(|block| &kernel[block].insts).any(|&it| matches!(kernel[it].op, Op::MatrixMultiply(..)))
}

fn sub_group_size(kernel: &Kernel, target: &Target) -> Result<Option<u32>, String> {
    let cfg = Cfg::new(kernel);
    let insts = cfg.order().iter().flat_map(|&block| kernel[block].insts.iter().copied());
    let can_tell = insts.chain(kernel.used_leaves(&cfg)).any(|value| {
        matches!(kernel[value].op, Op::Shuffle { .. } | Op::Barrier(Scope::SubGroup) | Op::Fence(Scope::SubGroup))
            || matches!(kernel[value].op, Op::MatrixMultiply(..))
            || matches!(kernel[value].op, Op::Builtin(Builtin::SubGroupLane | Builtin::SubGroupSize, _))
    });
    let sizes = &target.sub_group_sizes;
    match kernel.sub_group_size {
        Some(size) if !sizes.contains(&size) => {
            Err(format!("it requires sub-groups of {size}, and these have {sizes:?}"))
        }
        None if can_tell && sizes.is_empty() => Err("it uses sub-groups, and this device has none".into()),
        required => Ok(required.or(sizes.first().copied()).filter(|_| can_tell)),
    }
}

fn check(kernel: &Kernel, target: &Target) -> Result<(), String> {
    if !target.doubles && zonda_math::has_doubles(kernel) {
        return Err("it uses doubles, and this device has none".into());
    }
    for &inst in Cfg::new(kernel).order().iter().flat_map(|&block| &kernel[block].insts) {
        let (op, ty) = (&kernel[inst].op, kernel.ty(inst));
        let is_local = op.pointer().is_some_and(|pointer| kernel.ty(pointer) == Type::Ptr(Space::Local));
        let has_atomics = if is_local { target.local_int64_atomics } else { target.int64_atomics };
        if matches!(op, Op::Atomic { .. } | Op::CompareSwap { .. }) && ty.bits() == 64 && !has_atomics {
            return Err("it uses atomics of 64 bits, and this device has none for that kind of memory".into());
        }
    }
    Ok(())
}
