// Written by generate.sh from Intel's Level Zero headers (MIT licence). Do not edit.

structures! {
    ze_init_driver_type_desc_t {
        stype: ze_structure_type_t,
        pNext: *const c_void,
        flags: ze_init_driver_type_flags_t,
    }
    ze_driver_uuid_t {
        id: [u8; 16],
    }
    ze_driver_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        uuid: ze_driver_uuid_t,
        driverVersion: u32,
    }
    ze_driver_ipc_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        flags: ze_ipc_property_flags_t,
    }
    ze_driver_extension_properties_t {
        name: [c_char; 256],
        version: u32,
    }
    ze_device_uuid_t {
        id: [u8; 16],
    }
    ze_device_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        type_: ze_device_type_t,
        vendorId: u32,
        deviceId: u32,
        flags: ze_device_property_flags_t,
        subdeviceId: u32,
        coreClockRate: u32,
        maxMemAllocSize: u64,
        maxHardwareContexts: u32,
        maxCommandQueuePriority: u32,
        numThreadsPerEU: u32,
        physicalEUSimdWidth: u32,
        numEUsPerSubslice: u32,
        numSubslicesPerSlice: u32,
        numSlices: u32,
        timerResolution: u64,
        timestampValidBits: u32,
        kernelTimestampValidBits: u32,
        uuid: ze_device_uuid_t,
        name: [c_char; 256],
    }
    ze_device_compute_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        maxTotalGroupSize: u32,
        maxGroupSizeX: u32,
        maxGroupSizeY: u32,
        maxGroupSizeZ: u32,
        maxGroupCountX: u32,
        maxGroupCountY: u32,
        maxGroupCountZ: u32,
        maxSharedLocalMemory: u32,
        numSubGroupSizes: u32,
        subGroupSizes: [u32; 8],
    }
    ze_native_kernel_uuid_t {
        id: [u8; 16],
    }
    ze_device_module_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        spirvVersionSupported: u32,
        flags: ze_device_module_flags_t,
        fp16flags: ze_device_fp_flags_t,
        fp32flags: ze_device_fp_flags_t,
        fp64flags: ze_device_fp_flags_t,
        maxArgumentsSize: u32,
        printfBufferSize: u32,
        nativeKernelSupported: ze_native_kernel_uuid_t,
    }
    ze_command_queue_group_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        flags: ze_command_queue_group_property_flags_t,
        maxMemoryFillPatternSize: usize,
        numQueues: u32,
    }
    ze_device_memory_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        flags: ze_device_memory_property_flags_t,
        maxClockRate: u32,
        maxBusWidth: u32,
        totalSize: u64,
        name: [c_char; 256],
    }
    ze_device_memory_access_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        hostAllocCapabilities: ze_memory_access_cap_flags_t,
        deviceAllocCapabilities: ze_memory_access_cap_flags_t,
        sharedSingleDeviceAllocCapabilities: ze_memory_access_cap_flags_t,
        sharedCrossDeviceAllocCapabilities: ze_memory_access_cap_flags_t,
        sharedSystemAllocCapabilities: ze_memory_access_cap_flags_t,
    }
    ze_device_cache_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        flags: ze_device_cache_property_flags_t,
        cacheSize: usize,
    }
    ze_device_image_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        maxImageDims1D: u32,
        maxImageDims2D: u32,
        maxImageDims3D: u32,
        maxImageBufferSize: u64,
        maxImageArraySlices: u32,
        maxSamplers: u32,
        maxReadImageArgs: u32,
        maxWriteImageArgs: u32,
    }
    ze_device_external_memory_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        memoryAllocationImportTypes: ze_external_memory_type_flags_t,
        memoryAllocationExportTypes: ze_external_memory_type_flags_t,
        imageImportTypes: ze_external_memory_type_flags_t,
        imageExportTypes: ze_external_memory_type_flags_t,
    }
    ze_device_p2p_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        flags: ze_device_p2p_property_flags_t,
    }
    ze_context_desc_t {
        stype: ze_structure_type_t,
        pNext: *const c_void,
        flags: ze_context_flags_t,
    }
    ze_command_queue_desc_t {
        stype: ze_structure_type_t,
        pNext: *const c_void,
        ordinal: u32,
        index: u32,
        flags: ze_command_queue_flags_t,
        mode: ze_command_queue_mode_t,
        priority: ze_command_queue_priority_t,
    }
    ze_command_list_desc_t {
        stype: ze_structure_type_t,
        pNext: *const c_void,
        commandQueueGroupOrdinal: u32,
        flags: ze_command_list_flags_t,
    }
    ze_copy_region_t {
        originX: u32,
        originY: u32,
        originZ: u32,
        width: u32,
        height: u32,
        depth: u32,
    }
    ze_event_pool_desc_t {
        stype: ze_structure_type_t,
        pNext: *const c_void,
        flags: ze_event_pool_flags_t,
        count: u32,
    }
    ze_event_desc_t {
        stype: ze_structure_type_t,
        pNext: *const c_void,
        index: u32,
        signal: ze_event_scope_flags_t,
        wait: ze_event_scope_flags_t,
    }
    ze_kernel_timestamp_data_t {
        kernelStart: u64,
        kernelEnd: u64,
    }
    ze_kernel_timestamp_result_t {
        global: ze_kernel_timestamp_data_t,
        context: ze_kernel_timestamp_data_t,
    }
    ze_fence_desc_t {
        stype: ze_structure_type_t,
        pNext: *const c_void,
        flags: ze_fence_flags_t,
    }
    ze_device_mem_alloc_desc_t {
        stype: ze_structure_type_t,
        pNext: *const c_void,
        flags: ze_device_mem_alloc_flags_t,
        ordinal: u32,
    }
    ze_host_mem_alloc_desc_t {
        stype: ze_structure_type_t,
        pNext: *const c_void,
        flags: ze_host_mem_alloc_flags_t,
    }
    ze_memory_allocation_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        type_: ze_memory_type_t,
        id: u64,
        pageSize: u64,
    }
    ze_module_constants_t {
        numConstants: u32,
        pConstantIds: *const u32,
        pConstantValues: *mut *const c_void,
    }
    ze_module_desc_t {
        stype: ze_structure_type_t,
        pNext: *const c_void,
        format: ze_module_format_t,
        inputSize: usize,
        pInputModule: *const u8,
        pBuildFlags: *const c_char,
        pConstants: *const ze_module_constants_t,
    }
    ze_module_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        flags: ze_module_property_flags_t,
    }
    ze_kernel_desc_t {
        stype: ze_structure_type_t,
        pNext: *const c_void,
        flags: ze_kernel_flags_t,
        pKernelName: *const c_char,
    }
    ze_kernel_uuid_t {
        kid: [u8; 16],
        mid: [u8; 16],
    }
    ze_kernel_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        numKernelArgs: u32,
        requiredGroupSizeX: u32,
        requiredGroupSizeY: u32,
        requiredGroupSizeZ: u32,
        requiredNumSubGroups: u32,
        requiredSubgroupSize: u32,
        maxSubgroupSize: u32,
        maxNumSubgroups: u32,
        localMemSize: u32,
        privateMemSize: u32,
        spillMemSize: u32,
        uuid: ze_kernel_uuid_t,
    }
    ze_group_count_t {
        groupCountX: u32,
        groupCountY: u32,
        groupCountZ: u32,
    }
    ze_float_atomic_ext_properties_t {
        stype: ze_structure_type_t,
        pNext: *mut c_void,
        fp16Flags: ze_device_fp_atomic_ext_flags_t,
        fp32Flags: ze_device_fp_atomic_ext_flags_t,
        fp64Flags: ze_device_fp_atomic_ext_flags_t,
    }
    ze_relaxed_allocation_limits_exp_desc_t {
        stype: ze_structure_type_t,
        pNext: *const c_void,
        flags: ze_relaxed_allocation_limits_exp_flags_t,
    }
}
