//! Devices and their properties. A tick of a device's clock is a nanosecond.

use std::sync::Arc;

use zonda_engine::{DeviceKind, host};
use zonda_ze_sys::*;

use crate::engines::{Device, Driver};
use crate::failure::{Result, require};
use crate::parameter::{Array, Object, Out, Ref};

pub const MAX_PATTERN_BYTES: usize = 128;

fn flag(present: bool, flags: u32) -> u32 {
    if present { flags } else { 0 }
}

pub fn zeDeviceGet(driver: Ref<Driver>, count: Out<u32>, devices: Array<ze_device_handle_t>) -> Result {
    devices.answer(&count, &driver.started().devices.iter().map(Object::handle).collect::<Vec<_>>(), Out::set)
}

pub fn zeDeviceGetSubDevices(_: Ref<Device>, count: Out<u32>, _: Array<ze_device_handle_t>) -> Result {
    count.set(0)
}

pub fn zeDeviceGetProperties(device: Ref<Device>, out: Out<ze_device_properties_t>) -> Result {
    let of = &device.properties;
    let is_cpu = of.kind == DeviceKind::Cpu;
    out.fill(ze_device_properties_t {
        type_: match of.kind {
            DeviceKind::Cpu => ZE_DEVICE_TYPE_CPU,
            DeviceKind::Gpu => ZE_DEVICE_TYPE_GPU,
            DeviceKind::Npu => ZE_DEVICE_TYPE_VPU,
        },
        vendorId: of.vendor_id,
        deviceId: of.device_id,
        flags: flag(is_cpu || of.integrated, ZE_DEVICE_PROPERTY_FLAG_INTEGRATED)
            | flag(of.software, zonda::DEVICE_FLAG_SOFTWARE),
        coreClockRate: of.clock_mhz,
        maxMemAllocSize: of.max_allocation_bytes,
        maxHardwareContexts: u32::MAX,
        numThreadsPerEU: of.threads_per_unit.max(1),
        physicalEUSimdWidth: of.simd_width,
        numEUsPerSubslice: 1,
        numSubslicesPerSlice: of.compute_units,
        numSlices: 1,
        // Ticks in a second since 1.2; before that, nanoseconds in a tick.
        timerResolution: if out.get().stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 { 1_000_000_000 } else { 1 },
        timestampValidBits: 64,
        kernelTimestampValidBits: 64,
        uuid: ze_device_uuid_t { id: of.uuid },
        name: field(&of.name),
        ..Tagged::new()
    })
}

pub fn zeDeviceGetComputeProperties(device: Ref<Device>, out: Out<ze_device_compute_properties_t>) -> Result {
    let of = &device.properties;
    out.fill(ze_device_compute_properties_t {
        maxTotalGroupSize: of.max_group_size,
        maxGroupSizeX: of.max_group_extent[0],
        maxGroupSizeY: of.max_group_extent[1],
        maxGroupSizeZ: of.max_group_extent[2],
        maxGroupCountX: of.max_group_count[0],
        maxGroupCountY: of.max_group_count[1],
        maxGroupCountZ: of.max_group_count[2],
        maxSharedLocalMemory: of.local_memory_bytes,
        numSubGroupSizes: of.sub_group_sizes.len().min(8) as u32,
        subGroupSizes: std::array::from_fn(|index| of.sub_group_sizes.get(index).copied().unwrap_or(0)),
        ..Tagged::new()
    })
}

pub fn zeDeviceGetModuleProperties(device: Ref<Device>, out: Out<ze_device_module_properties_t>) -> Result {
    let of = &device.properties;
    require!(of.kind != DeviceKind::Npu, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "an NPU has no modules");
    if let Some(atomics) = out.chained::<ze_float_atomic_ext_properties_t>() {
        let add =
            flag(of.float_atomic_add, ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD);
        atomics.fill(ze_float_atomic_ext_properties_t {
            fp32Flags: add,
            fp64Flags: flag(of.fp64, add),
            ..Tagged::new()
        })?;
    }
    let ieee = ZE_DEVICE_FP_FLAG_DENORM
        | ZE_DEVICE_FP_FLAG_INF_NAN
        | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST
        | ZE_DEVICE_FP_FLAG_FMA;
    out.fill(ze_device_module_properties_t {
        spirvVersionSupported: ZE_API_VERSION_1_2,
        flags: flag(of.fp16, ZE_DEVICE_MODULE_FLAG_FP16)
            | flag(of.fp64, ZE_DEVICE_MODULE_FLAG_FP64)
            | flag(of.int64_atomics, ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS)
            | u32::from(of.matrix_unit) << zonda::MODULE_FLAGS_MATRIX_UNIT
            | flag(of.software_subnormals, zonda::MODULE_FLAG_SOFTWARE_SUBNORMALS)
            | flag(of.lacks_local_int64_atomics, zonda::MODULE_FLAG_NO_LOCAL_INT64_ATOMICS),
        fp16flags: flag(of.fp16, ieee),
        fp32flags: ieee | ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT,
        fp64flags: flag(of.fp64, ieee),
        maxArgumentsSize: of.max_argument_bytes,
        ..Tagged::new()
    })
}

/// Each queue has a stream of its own, so one index is enough.
pub fn zeDeviceGetCommandQueueGroupProperties(
    _: Ref<Device>,
    count: Out<u32>,
    out: Array<ze_command_queue_group_properties_t>,
) -> Result {
    let group = ze_command_queue_group_properties_t {
        flags: ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY,
        maxMemoryFillPatternSize: MAX_PATTERN_BYTES,
        numQueues: 1,
        ..Tagged::new()
    };
    out.answer(&count, &[group], Out::fill)
}

pub fn zeDeviceGetMemoryProperties(
    device: Ref<Device>,
    count: Out<u32>,
    out: Array<ze_device_memory_properties_t>,
) -> Result {
    let memory = ze_device_memory_properties_t {
        totalSize: device.properties.memory_bytes,
        name: field("global"),
        ..Tagged::new()
    };
    out.answer(&count, &[memory], Out::fill)
}

pub fn zeDeviceGetMemoryAccessProperties(
    device: Ref<Device>,
    out: Out<ze_device_memory_access_properties_t>,
) -> Result {
    let atomic = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
    let concurrent = atomic | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC;
    let system = flag(device.properties.system_pointers, concurrent);
    out.fill(ze_device_memory_access_properties_t {
        hostAllocCapabilities: ZE_MEMORY_ACCESS_CAP_FLAG_RW | system | flag(device.properties.integrated, atomic),
        deviceAllocCapabilities: atomic,
        sharedSingleDeviceAllocCapabilities: atomic | system,
        sharedSystemAllocCapabilities: system,
        ..Tagged::new()
    })
}

pub fn zeDeviceGetCacheProperties(
    device: Ref<Device>,
    count: Out<u32>,
    out: Array<ze_device_cache_properties_t>,
) -> Result {
    let cache = ze_device_cache_properties_t { cacheSize: device.properties.cache_bytes as usize, ..Tagged::new() };
    out.answer(&count, &[cache][..usize::from(cache.cacheSize > 0)], Out::fill)
}

/// There are no images.
pub fn zeDeviceGetImageProperties(_: Ref<Device>, out: Out<ze_device_image_properties_t>) -> Result {
    out.fill(Tagged::new())
}

/// Memory cannot be imported or exported.
pub fn zeDeviceGetExternalMemoryProperties(_: Ref<Device>, out: Out<ze_device_external_memory_properties_t>) -> Result {
    out.fill(Tagged::new())
}

pub fn zeDeviceGetP2PProperties(
    device: Ref<Device>,
    peer: Ref<Device>,
    out: Out<ze_device_p2p_properties_t>,
) -> Result {
    let flags =
        flag(Arc::ptr_eq(&device, &peer), ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS | ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS);
    out.fill(ze_device_p2p_properties_t { flags, ..Tagged::new() })
}

pub fn zeDeviceCanAccessPeer(device: Ref<Device>, peer: Ref<Device>, out: Out<u8>) -> Result {
    out.set(Arc::ptr_eq(&device, &peer).into())
}

pub fn zeDeviceGetStatus(device: Ref<Device>) -> Result {
    crate::small::recover();
    Ok(device.engine.status()?)
}

pub fn zeDeviceGetGlobalTimestamps(device: Ref<Device>, on_host: Out<u64>, on_device: Out<u64>) -> Result {
    on_device.set(device.engine.now()?)?;
    on_host.set(host::now())
}
