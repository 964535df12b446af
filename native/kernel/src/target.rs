//! What a kernel is compiled for.

use zonda_ir::{MatrixUnit, Type};

/// What a device can do, and what it has room for.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Capabilities {
    /// A CPU vectorises along axis 0 of a group, and spreads groups over its threads.
    pub cpu: bool,
    pub fp64: bool,
    /// Whether each operation on floats is long without fast math, since the hardware takes subnormal ones for zero.
    pub software_subnormals: bool,
    /// Whether it has fast, approximate instructions for roots, division and the like.
    pub approximations: bool,
    pub int64_atomics: bool,
    /// Whether those also work in local memory.
    pub local_int64_atomics: bool,
    /// Whether `AtomicOp::FAdd` may be used. Without it, floats are added by compare-and-swap.
    pub float_atomic_add: bool,
    /// The size to require of sub-groups. Without one, each work-item is a sub-group of its own.
    pub sub_group_size: Option<u32>,
    /// The sum of the sizes that a kernel may ask for instead, which are powers of two.
    pub sub_group_sizes: u32,
    pub max_group_size: u32,
    pub local_memory_bytes: u32,
    /// The most private memory that a work-item should ask of the driver. More comes from an arena.
    pub private_memory_bytes: u32,
    /// The 32-bit values that a work-item can keep in registers.
    pub registers: u32,
    /// Those that all the work-items of a group can spare between them, for data that wait.
    pub spare_group_registers: u32,
    /// Whether every buffer starts at a multiple of 16 bytes. A Java array that is used in place need not.
    pub aligned_buffers: bool,
    /// Threads of a CPU, multiprocessors or sub-slices of a GPU.
    pub compute_units: u32,
    /// The 32-bit lanes of one instruction.
    pub simd_width: u32,
    /// Whether Intel's GPU compiler builds the modules. It must be kept from rewriting floats.
    pub intel_compiler: bool,
    pub matrix_units: Option<MatrixUnits>,
    pub dot_products: DotProducts,
}

/// Which of a CPU's instructions add up the products of the narrow numbers in two words.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct DotProducts {
    pub bytes: bool,
    pub bfloat16: bool,
}

impl DotProducts {
    pub const NONE: DotProducts = DotProducts { bytes: false, bfloat16: false };
}

/// All of them multiply halves and bytes.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct MatrixUnits {
    pub unit: MatrixUnit,
    pub bfloat16: bool,
    pub tf32: bool,
    /// Whether they multiply signed bytes by unsigned ones.
    pub mixed_bytes: bool,
    /// Whether they also multiply whole blocks in local memory. A kernel then has as much of that as its blocks need.
    pub blocks: bool,
}

/// How the root objects are called.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Form {
    /// `void run(int, ...)` on the one root, with this many indices: 1 to 3.
    ForEach(u8),
    /// `void run(long)` on the one root.
    ForEachLong,
    /// `T at(int)` on the first root and `T combine(T, T)` on the second, where `T` is `I32`, `I64`, `F32` or `F64`.
    Reduce(Type),
    /// `void run(WorkItem)` on the one root, in groups of this size along x, y and z.
    Groups([u32; 3]),
}

#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub struct Options {
    pub fast_math: bool,
    pub unchecked: bool,
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Target {
    pub capabilities: Capabilities,
    pub form: Form,
    pub options: Options,
}

/// How much one launch runs along x, y and z: iterations, or groups for [`Form::Groups`]. Java's last index is x, and
/// an unused axis has 1.
pub type Extent = [u64; 3];

/// It saturates.
pub fn points_in(extent: Extent) -> u64 {
    extent.iter().fold(1, |total, &count| total.saturating_mul(count))
}

impl Form {
    /// How many indices an iteration has.
    pub fn axes(self) -> u8 {
        match self {
            Form::ForEach(axes) => axes,
            Form::Groups(_) => 3,
            Form::ForEachLong | Form::Reduce(_) => 1,
        }
    }

    pub fn index_type(self) -> Type {
        if self == Form::ForEachLong { Type::I64 } else { Type::I32 }
    }

    /// The axis along which a launch can be cut into slices.
    pub fn outer_axis(self) -> usize {
        if let Form::ForEach(axes) = self { usize::from(axes) - 1 } else { 0 }
    }
}
