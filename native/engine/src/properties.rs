//! What a device is and can do.

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum DeviceKind {
    #[default]
    Cpu,
    Gpu,
    /// It runs no kernels.
    Npu,
}

/// Every device has 64-bit integers, integer atomics of 32 bits, subnormals, and correctly rounded division and roots.
#[derive(Clone, Debug, Default)]
pub struct Properties {
    pub name: String,
    pub kind: DeviceKind,
    /// Whether it is a GPU that works on host allocations as well as on its own, atomics included.
    pub integrated: bool,
    /// Whether it acts as a GPU, and is a program on the CPU.
    pub software: bool,
    /// The PCI vendor, or 0.
    pub vendor_id: u32,
    pub device_id: u32,
    pub uuid: [u8; 16],
    /// Threads of a CPU; multiprocessors of a GPU.
    pub compute_units: u32,
    /// Work-items that one instruction computes, for 32-bit values.
    pub simd_width: u32,
    /// How many groups of `simd_width` work-items a compute unit keeps in flight.
    pub threads_per_unit: u32,
    /// 0 if unknown.
    pub clock_mhz: u32,

    /// Work-items in a group, over all axes.
    pub max_group_size: u32,
    pub max_group_extent: [u32; 3],
    pub max_group_count: [u32; 3],
    pub local_memory_bytes: u32,
    /// Empty without `SPV_INTEL_subgroups`.
    pub sub_group_sizes: Vec<u32>,
    pub max_argument_bytes: u32,

    pub fp16: bool,
    pub fp64: bool,
    /// Whether a GPU keeps subnormal floats only by software, in kernels that allow no contraction.
    pub software_subnormals: bool,
    /// The IR's number for the unit behind its cooperative matrices, or 0.
    pub matrix_unit: u8,
    pub int64_atomics: bool,
    /// Whether it has those only for global memory.
    pub lacks_local_int64_atomics: bool,
    /// `SPV_EXT_shader_atomic_float_add` in global and local memory, for floats and (with `fp64`) doubles.
    pub float_atomic_add: bool,

    pub memory_bytes: u64,
    pub max_allocation_bytes: u64,
    /// The last-level cache; 0 if unknown.
    pub cache_bytes: u64,
    /// Whether kernels can use ordinary host pointers.
    pub system_pointers: bool,
    /// Whether the calls of a [`Stream`](crate::Stream) only enqueue. If not, they do the work on the calling thread,
    /// and the driver adds a thread where it needs one.
    pub asynchronous: bool,
}
