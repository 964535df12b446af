//! What an OpenCL device can do, and whether that is enough.

use zonda_engine::{DeviceKind, Properties};

use crate::api::*;

const GLOBAL_AND_LOCAL_ATOMIC_ADD: u32 = CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT;
const INTEL: u32 = 0x8086;

/// Answers a `CL_DEVICE_*` query, with nothing if the device does not know it.
pub type Ask<'a> = &'a dyn Fn(cl_device_info) -> Answer;

pub fn has_extension(ask: Ask<'_>, name: &str) -> bool {
    ask(CL_DEVICE_EXTENSIONS).text().split_whitespace().any(|listed| listed == name)
}

/// Why Java's kernels cannot run on the device, or would not compute what the JVM does.
pub fn lack(ask: Ask<'_>) -> Option<&'static str> {
    let floats = ask(CL_DEVICE_SINGLE_FP_CONFIG);
    // Intel's compilers round exactly when asked to, whatever the device says.
    let rounds = floats.has(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) || ask(CL_DEVICE_VENDOR_ID).small() == INTEL;
    let needs = [
        (ask(CL_DEVICE_IL_VERSION).text().contains("SPIR-V"), "it takes no SPIR-V"),
        (ask(CL_DEVICE_ADDRESS_BITS).number() == 64, "its addresses do not have 64 bits"),
        (floats.has(CL_FP_DENORM), "it has no subnormal floats"),
        (rounds, "it cannot round a division correctly"),
    ];
    needs.into_iter().find(|(met, _)| !met).map(|(_, why)| why)
}

pub fn read(ask: Ask<'_>) -> Properties {
    let is_cpu = ask(CL_DEVICE_TYPE).has(CL_DEVICE_TYPE_CPU);
    let fp64 = ask(CL_DEVICE_DOUBLE_FP_CONFIG).number() != 0;
    let adds = |query| ask(query).has(GLOBAL_AND_LOCAL_ATOMIC_ADD);
    let extents = ask(CL_DEVICE_MAX_WORK_ITEM_SIZES).sizes();
    // A CPU's compiler makes its own vectors, and sub-groups only get in its way.
    let has_sub_groups = !is_cpu && has_extension(ask, "cl_intel_subgroups");
    let sub_group_sizes = if has_sub_groups { ask(CL_DEVICE_SUB_GROUP_SIZES_INTEL).sizes() } else { Vec::new() };
    // A unit of Intel's GPUs is as wide as their smallest sub-group, and the multiple that they prefer is far wider.
    let preferred = || {
        ask(if is_cpu { CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT } else { CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE })
            .small()
    };
    Properties {
        name: ask(CL_DEVICE_NAME).text(),
        kind: if is_cpu { DeviceKind::Cpu } else { DeviceKind::Gpu },
        integrated: false,
        software: false,
        vendor_id: ask(CL_DEVICE_VENDOR_ID).small(),
        device_id: 0,
        uuid: ask(CL_DEVICE_UUID_KHR).uuid(),
        compute_units: ask(CL_DEVICE_MAX_COMPUTE_UNITS).small().max(1),
        simd_width: sub_group_sizes.iter().copied().min().unwrap_or_else(preferred).max(1),
        threads_per_unit: if is_cpu { 1 } else { 8 },
        clock_mhz: ask(CL_DEVICE_MAX_CLOCK_FREQUENCY).small(),
        max_group_size: ask(CL_DEVICE_MAX_WORK_GROUP_SIZE).small(),
        max_group_extent: std::array::from_fn(|axis| extents.get(axis).copied().unwrap_or(1)),
        max_group_count: [u32::MAX; 3],
        local_memory_bytes: ask(CL_DEVICE_LOCAL_MEM_SIZE).small(),
        sub_group_sizes,
        max_argument_bytes: ask(CL_DEVICE_MAX_PARAMETER_SIZE).small(),
        fp16: has_extension(ask, "cl_khr_fp16"),
        fp64,
        software_subnormals: false,
        matrix_unit: 0,
        lacks_local_int64_atomics: false,
        int64_atomics: ["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"]
            .iter()
            .all(|name| has_extension(ask, name)),
        float_atomic_add: adds(CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT)
            && (!fp64 || adds(CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT)),
        memory_bytes: ask(CL_DEVICE_GLOBAL_MEM_SIZE).number(),
        max_allocation_bytes: ask(CL_DEVICE_MAX_MEM_ALLOC_SIZE).number(),
        cache_bytes: ask(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE).number(),
        system_pointers: false,
        asynchronous: true,
    }
}
