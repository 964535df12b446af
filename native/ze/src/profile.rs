//! The digest of a device's properties that the runtime and the compiler go by.

use crate::sys::*;
use crate::{Device, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub name: String,
    pub is_cpu: bool,
    /// Shares the host's memory.
    pub integrated: bool,
    /// Acts as a GPU, and is a program on the CPU.
    pub software: bool,
    pub vendor_id: u32,
    pub device_id: u32,
    /// Threads of a CPU; multiprocessors or sub-slices of a GPU.
    pub compute_units: u32,
    /// Work-items that are in flight when the device is full.
    pub lanes: u32,
    pub simd_width: u32,
    pub clock_mhz: u32,
    pub max_group_size: u32,
    pub max_group_extent: [u32; 3],
    pub max_group_count: [u32; 3],
    pub local_memory_bytes: u32,
    pub sub_group_sizes: Vec<u32>,
    pub max_argument_bytes: u32,
    pub fp16: bool,
    pub fp64: bool,
    pub int64_atomics: bool,
    pub local_int64_atomics: bool,
    pub software_subnormals: bool,
    /// As [`zonda::MODULE_FLAGS_MATRIX_UNIT`] has it.
    pub matrix_unit: u8,
    /// In both global and local memory.
    pub float_atomic_add: bool,
    pub double_atomic_add: bool,
    pub memory_bytes: u64,
    /// Larger allocations need relaxed limits, and on Intel's driver a build option.
    pub max_allocation_bytes: u64,
    pub cache_bytes: u64,
    /// Whether kernels can use ordinary host pointers.
    pub system_pointers: bool,
    /// Whether kernels can use atomics on host allocations.
    pub host_atomics: bool,
    pub nanos_per_tick: f64,
    /// Kernel timestamps wrap round at this width.
    pub kernel_timestamp_bits: u32,
}

impl Device {
    pub fn profile(&self) -> Result<Profile> {
        let (general, compute, module) = (self.properties()?, self.compute_properties()?, self.module_properties()?);
        let atomics = self.float_atomic_properties()?;
        let add = ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD;
        let fp64 = module.flags & ZE_DEVICE_MODULE_FLAG_FP64 != 0;
        let compute_units = general.numSlices * general.numSubslicesPerSlice;
        let access = self.memory_access_properties()?;
        let (int64_atomics, is_ours) =
            (module.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS != 0, self.driver().engine().is_some());
        Ok(Profile {
            name: text(&general.name),
            is_cpu: general.type_ == ZE_DEVICE_TYPE_CPU,
            integrated: general.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED != 0,
            software: is_ours && general.flags & zonda::DEVICE_FLAG_SOFTWARE != 0,
            vendor_id: general.vendorId,
            device_id: general.deviceId,
            compute_units,
            lanes: compute_units * general.numEUsPerSubslice * general.numThreadsPerEU * general.physicalEUSimdWidth,
            simd_width: general.physicalEUSimdWidth,
            clock_mhz: general.coreClockRate,
            max_group_size: compute.maxTotalGroupSize,
            max_group_extent: [compute.maxGroupSizeX, compute.maxGroupSizeY, compute.maxGroupSizeZ],
            max_group_count: [compute.maxGroupCountX, compute.maxGroupCountY, compute.maxGroupCountZ],
            local_memory_bytes: compute.maxSharedLocalMemory,
            sub_group_sizes: compute.subGroupSizes.into_iter().take(compute.numSubGroupSizes as usize).collect(),
            max_argument_bytes: module.maxArgumentsSize,
            fp16: module.flags & ZE_DEVICE_MODULE_FLAG_FP16 != 0,
            fp64,
            int64_atomics,
            local_int64_atomics: int64_atomics
                && !(is_ours && module.flags & zonda::MODULE_FLAG_NO_LOCAL_INT64_ATOMICS != 0),
            software_subnormals: is_ours && module.flags & zonda::MODULE_FLAG_SOFTWARE_SUBNORMALS != 0,
            matrix_unit: if is_ours { (module.flags >> zonda::MODULE_FLAGS_MATRIX_UNIT & 15) as u8 } else { 0 },
            float_atomic_add: atomics.fp32Flags & add == add,
            double_atomic_add: fp64 && atomics.fp64Flags & add == add,
            memory_bytes: self.memory_properties()?.iter().map(|memory| memory.totalSize).sum(),
            max_allocation_bytes: general.maxMemAllocSize,
            cache_bytes: self.cache_properties()?.iter().map(|cache| cache.cacheSize as u64).max().unwrap_or(0),
            system_pointers: access.sharedSystemAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW != 0,
            host_atomics: access.hostAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC != 0,
            nanos_per_tick: self.nanos_per_tick()?,
            kernel_timestamp_bits: general.kernelTimestampValidBits,
        })
    }
}
