// Written by generate.sh from Intel's Level Zero headers (MIT licence). Do not edit.

/// Passes the list of functions to a macro: `name [table slot since major minor] (parameters);` for each.
#[macro_export]
macro_rules! with_functions {
    ($receiver:ident) => {
        $receiver! {
            zeInit [global 0 since 1 0] (flags: ze_init_flags_t);
            zeInitDrivers [global 1 since 1 10] (pCount: *mut u32, phDrivers: *mut ze_driver_handle_t, desc: *mut ze_init_driver_type_desc_t);
            zeDriverGet [driver 0 since 1 0] (pCount: *mut u32, phDrivers: *mut ze_driver_handle_t);
            zeDriverGetApiVersion [driver 1 since 1 0] (hDriver: ze_driver_handle_t, version: *mut ze_api_version_t);
            zeDriverGetProperties [driver 2 since 1 0] (hDriver: ze_driver_handle_t, pDriverProperties: *mut ze_driver_properties_t);
            zeDriverGetIpcProperties [driver 3 since 1 0] (hDriver: ze_driver_handle_t, pIpcProperties: *mut ze_driver_ipc_properties_t);
            zeDriverGetExtensionProperties [driver 4 since 1 0] (hDriver: ze_driver_handle_t, pCount: *mut u32, pExtensionProperties: *mut ze_driver_extension_properties_t);
            zeDriverGetExtensionFunctionAddress [driver 5 since 1 1] (hDriver: ze_driver_handle_t, name: *const c_char, ppFunctionAddress: *mut *mut c_void);
            zeDriverGetLastErrorDescription [driver 6 since 1 6] (hDriver: ze_driver_handle_t, ppString: *mut *const c_char);
            zeDeviceGet [device 0 since 1 0] (hDriver: ze_driver_handle_t, pCount: *mut u32, phDevices: *mut ze_device_handle_t);
            zeDeviceGetSubDevices [device 1 since 1 0] (hDevice: ze_device_handle_t, pCount: *mut u32, phSubdevices: *mut ze_device_handle_t);
            zeDeviceGetProperties [device 2 since 1 0] (hDevice: ze_device_handle_t, pDeviceProperties: *mut ze_device_properties_t);
            zeDeviceGetComputeProperties [device 3 since 1 0] (hDevice: ze_device_handle_t, pComputeProperties: *mut ze_device_compute_properties_t);
            zeDeviceGetModuleProperties [device 4 since 1 0] (hDevice: ze_device_handle_t, pModuleProperties: *mut ze_device_module_properties_t);
            zeDeviceGetCommandQueueGroupProperties [device 5 since 1 0] (hDevice: ze_device_handle_t, pCount: *mut u32, pCommandQueueGroupProperties: *mut ze_command_queue_group_properties_t);
            zeDeviceGetMemoryProperties [device 6 since 1 0] (hDevice: ze_device_handle_t, pCount: *mut u32, pMemProperties: *mut ze_device_memory_properties_t);
            zeDeviceGetMemoryAccessProperties [device 7 since 1 0] (hDevice: ze_device_handle_t, pMemAccessProperties: *mut ze_device_memory_access_properties_t);
            zeDeviceGetCacheProperties [device 8 since 1 0] (hDevice: ze_device_handle_t, pCount: *mut u32, pCacheProperties: *mut ze_device_cache_properties_t);
            zeDeviceGetImageProperties [device 9 since 1 0] (hDevice: ze_device_handle_t, pImageProperties: *mut ze_device_image_properties_t);
            zeDeviceGetExternalMemoryProperties [device 10 since 1 0] (hDevice: ze_device_handle_t, pExternalMemoryProperties: *mut ze_device_external_memory_properties_t);
            zeDeviceGetP2PProperties [device 11 since 1 0] (hDevice: ze_device_handle_t, hPeerDevice: ze_device_handle_t, pP2PProperties: *mut ze_device_p2p_properties_t);
            zeDeviceCanAccessPeer [device 12 since 1 0] (hDevice: ze_device_handle_t, hPeerDevice: ze_device_handle_t, value: *mut ze_bool_t);
            zeDeviceGetStatus [device 13 since 1 0] (hDevice: ze_device_handle_t);
            zeDeviceGetGlobalTimestamps [device 14 since 1 1] (hDevice: ze_device_handle_t, hostTimestamp: *mut u64, deviceTimestamp: *mut u64);
            zeContextCreate [context 0 since 1 0] (hDriver: ze_driver_handle_t, desc: *const ze_context_desc_t, phContext: *mut ze_context_handle_t);
            zeContextCreateEx [context 8 since 1 1] (hDriver: ze_driver_handle_t, desc: *const ze_context_desc_t, numDevices: u32, phDevices: *mut ze_device_handle_t, phContext: *mut ze_context_handle_t);
            zeContextDestroy [context 1 since 1 0] (hContext: ze_context_handle_t);
            zeContextGetStatus [context 2 since 1 0] (hContext: ze_context_handle_t);
            zeContextMakeMemoryResident [context 4 since 1 0] (hContext: ze_context_handle_t, hDevice: ze_device_handle_t, ptr: *mut c_void, size: usize);
            zeContextEvictMemory [context 5 since 1 0] (hContext: ze_context_handle_t, hDevice: ze_device_handle_t, ptr: *mut c_void, size: usize);
            zeMemAllocShared [mem 0 since 1 0] (hContext: ze_context_handle_t, device_desc: *const ze_device_mem_alloc_desc_t, host_desc: *const ze_host_mem_alloc_desc_t, size: usize, alignment: usize, hDevice: ze_device_handle_t, pptr: *mut *mut c_void);
            zeMemAllocDevice [mem 1 since 1 0] (hContext: ze_context_handle_t, device_desc: *const ze_device_mem_alloc_desc_t, size: usize, alignment: usize, hDevice: ze_device_handle_t, pptr: *mut *mut c_void);
            zeMemAllocHost [mem 2 since 1 0] (hContext: ze_context_handle_t, host_desc: *const ze_host_mem_alloc_desc_t, size: usize, alignment: usize, pptr: *mut *mut c_void);
            zeMemFree [mem 3 since 1 0] (hContext: ze_context_handle_t, ptr: *mut c_void);
            zeMemGetAllocProperties [mem 4 since 1 0] (hContext: ze_context_handle_t, ptr: *const c_void, pMemAllocProperties: *mut ze_memory_allocation_properties_t, phDevice: *mut ze_device_handle_t);
            zeMemGetAddressRange [mem 5 since 1 0] (hContext: ze_context_handle_t, ptr: *const c_void, pBase: *mut *mut c_void, pSize: *mut usize);
            zeModuleCreate [module 0 since 1 0] (hContext: ze_context_handle_t, hDevice: ze_device_handle_t, desc: *const ze_module_desc_t, phModule: *mut ze_module_handle_t, phBuildLog: *mut ze_module_build_log_handle_t);
            zeModuleDestroy [module 1 since 1 0] (hModule: ze_module_handle_t);
            zeModuleGetNativeBinary [module 3 since 1 0] (hModule: ze_module_handle_t, pSize: *mut usize, pModuleNativeBinary: *mut u8);
            zeModuleGetKernelNames [module 5 since 1 0] (hModule: ze_module_handle_t, pCount: *mut u32, pNames: *mut *const c_char);
            zeModuleGetProperties [module 6 since 1 0] (hModule: ze_module_handle_t, pModuleProperties: *mut ze_module_properties_t);
            zeModuleBuildLogDestroy [module_build_log 0 since 1 0] (hModuleBuildLog: ze_module_build_log_handle_t);
            zeModuleBuildLogGetString [module_build_log 1 since 1 0] (hModuleBuildLog: ze_module_build_log_handle_t, pSize: *mut usize, pBuildLog: *mut c_char);
            zeKernelCreate [kernel 0 since 1 0] (hModule: ze_module_handle_t, desc: *const ze_kernel_desc_t, phKernel: *mut ze_kernel_handle_t);
            zeKernelDestroy [kernel 1 since 1 0] (hKernel: ze_kernel_handle_t);
            zeKernelSetGroupSize [kernel 3 since 1 0] (hKernel: ze_kernel_handle_t, groupSizeX: u32, groupSizeY: u32, groupSizeZ: u32);
            zeKernelSuggestGroupSize [kernel 4 since 1 0] (hKernel: ze_kernel_handle_t, globalSizeX: u32, globalSizeY: u32, globalSizeZ: u32, groupSizeX: *mut u32, groupSizeY: *mut u32, groupSizeZ: *mut u32);
            zeKernelSetArgumentValue [kernel 6 since 1 0] (hKernel: ze_kernel_handle_t, argIndex: u32, argSize: usize, pArgValue: *const c_void);
            zeKernelSetIndirectAccess [kernel 7 since 1 0] (hKernel: ze_kernel_handle_t, flags: ze_kernel_indirect_access_flags_t);
            zeKernelGetIndirectAccess [kernel 8 since 1 0] (hKernel: ze_kernel_handle_t, pFlags: *mut ze_kernel_indirect_access_flags_t);
            zeKernelGetProperties [kernel 10 since 1 0] (hKernel: ze_kernel_handle_t, pKernelProperties: *mut ze_kernel_properties_t);
            zeKernelGetName [kernel 11 since 1 0] (hKernel: ze_kernel_handle_t, pSize: *mut usize, pName: *mut c_char);
            zeCommandQueueCreate [command_queue 0 since 1 0] (hContext: ze_context_handle_t, hDevice: ze_device_handle_t, desc: *const ze_command_queue_desc_t, phCommandQueue: *mut ze_command_queue_handle_t);
            zeCommandQueueDestroy [command_queue 1 since 1 0] (hCommandQueue: ze_command_queue_handle_t);
            zeCommandQueueExecuteCommandLists [command_queue 2 since 1 0] (hCommandQueue: ze_command_queue_handle_t, numCommandLists: u32, phCommandLists: *mut ze_command_list_handle_t, hFence: ze_fence_handle_t);
            zeCommandQueueSynchronize [command_queue 3 since 1 0] (hCommandQueue: ze_command_queue_handle_t, timeout: u64);
            zeCommandListCreate [command_list 0 since 1 0] (hContext: ze_context_handle_t, hDevice: ze_device_handle_t, desc: *const ze_command_list_desc_t, phCommandList: *mut ze_command_list_handle_t);
            zeCommandListCreateImmediate [command_list 1 since 1 0] (hContext: ze_context_handle_t, hDevice: ze_device_handle_t, altdesc: *const ze_command_queue_desc_t, phCommandList: *mut ze_command_list_handle_t);
            zeCommandListDestroy [command_list 2 since 1 0] (hCommandList: ze_command_list_handle_t);
            zeCommandListClose [command_list 3 since 1 0] (hCommandList: ze_command_list_handle_t);
            zeCommandListReset [command_list 4 since 1 0] (hCommandList: ze_command_list_handle_t);
            zeCommandListHostSynchronize [command_list 28 since 1 6] (hCommandList: ze_command_list_handle_t, timeout: u64);
            zeCommandListAppendBarrier [command_list 6 since 1 0] (hCommandList: ze_command_list_handle_t, hSignalEvent: ze_event_handle_t, numWaitEvents: u32, phWaitEvents: *mut ze_event_handle_t);
            zeCommandListAppendMemoryRangesBarrier [command_list 7 since 1 0] (hCommandList: ze_command_list_handle_t, numRanges: u32, pRangeSizes: *const usize, pRanges: *mut *const c_void, hSignalEvent: ze_event_handle_t, numWaitEvents: u32, phWaitEvents: *mut ze_event_handle_t);
            zeCommandListAppendMemoryCopy [command_list 8 since 1 0] (hCommandList: ze_command_list_handle_t, dstptr: *mut c_void, srcptr: *const c_void, size: usize, hSignalEvent: ze_event_handle_t, numWaitEvents: u32, phWaitEvents: *mut ze_event_handle_t);
            zeCommandListAppendMemoryCopyRegion [command_list 10 since 1 0] (hCommandList: ze_command_list_handle_t, dstptr: *mut c_void, dstRegion: *const ze_copy_region_t, dstPitch: u32, dstSlicePitch: u32, srcptr: *const c_void, srcRegion: *const ze_copy_region_t, srcPitch: u32, srcSlicePitch: u32, hSignalEvent: ze_event_handle_t, numWaitEvents: u32, phWaitEvents: *mut ze_event_handle_t);
            zeCommandListAppendMemoryFill [command_list 9 since 1 0] (hCommandList: ze_command_list_handle_t, ptr: *mut c_void, pattern: *const c_void, pattern_size: usize, size: usize, hSignalEvent: ze_event_handle_t, numWaitEvents: u32, phWaitEvents: *mut ze_event_handle_t);
            zeCommandListAppendMemoryPrefetch [command_list 16 since 1 0] (hCommandList: ze_command_list_handle_t, ptr: *const c_void, size: usize);
            zeCommandListAppendMemAdvise [command_list 17 since 1 0] (hCommandList: ze_command_list_handle_t, hDevice: ze_device_handle_t, ptr: *const c_void, size: usize, advice: ze_memory_advice_t);
            zeCommandListAppendSignalEvent [command_list 18 since 1 0] (hCommandList: ze_command_list_handle_t, hEvent: ze_event_handle_t);
            zeCommandListAppendWaitOnEvents [command_list 19 since 1 0] (hCommandList: ze_command_list_handle_t, numEvents: u32, phEvents: *mut ze_event_handle_t);
            zeCommandListAppendEventReset [command_list 20 since 1 0] (hCommandList: ze_command_list_handle_t, hEvent: ze_event_handle_t);
            zeCommandListAppendWriteGlobalTimestamp [command_list 5 since 1 0] (hCommandList: ze_command_list_handle_t, dstptr: *mut u64, hSignalEvent: ze_event_handle_t, numWaitEvents: u32, phWaitEvents: *mut ze_event_handle_t);
            zeCommandListAppendLaunchKernel [command_list 22 since 1 0] (hCommandList: ze_command_list_handle_t, hKernel: ze_kernel_handle_t, pLaunchFuncArgs: *const ze_group_count_t, hSignalEvent: ze_event_handle_t, numWaitEvents: u32, phWaitEvents: *mut ze_event_handle_t);
            zeCommandListImmediateAppendCommandListsExp [command_list_exp 1 since 1 9] (hCommandListImmediate: ze_command_list_handle_t, numCommandLists: u32, phCommandLists: *mut ze_command_list_handle_t, hSignalEvent: ze_event_handle_t, numWaitEvents: u32, phWaitEvents: *mut ze_event_handle_t);
            zeEventPoolCreate [event_pool 0 since 1 0] (hContext: ze_context_handle_t, desc: *const ze_event_pool_desc_t, numDevices: u32, phDevices: *mut ze_device_handle_t, phEventPool: *mut ze_event_pool_handle_t);
            zeEventPoolDestroy [event_pool 1 since 1 0] (hEventPool: ze_event_pool_handle_t);
            zeEventCreate [event 0 since 1 0] (hEventPool: ze_event_pool_handle_t, desc: *const ze_event_desc_t, phEvent: *mut ze_event_handle_t);
            zeEventDestroy [event 1 since 1 0] (hEvent: ze_event_handle_t);
            zeEventHostSignal [event 2 since 1 0] (hEvent: ze_event_handle_t);
            zeEventHostSynchronize [event 3 since 1 0] (hEvent: ze_event_handle_t, timeout: u64);
            zeEventHostReset [event 5 since 1 0] (hEvent: ze_event_handle_t);
            zeEventQueryStatus [event 4 since 1 0] (hEvent: ze_event_handle_t);
            zeEventQueryKernelTimestamp [event 6 since 1 0] (hEvent: ze_event_handle_t, dstptr: *mut ze_kernel_timestamp_result_t);
            zeFenceCreate [fence 0 since 1 0] (hCommandQueue: ze_command_queue_handle_t, desc: *const ze_fence_desc_t, phFence: *mut ze_fence_handle_t);
            zeFenceDestroy [fence 1 since 1 0] (hFence: ze_fence_handle_t);
            zeFenceHostSynchronize [fence 2 since 1 0] (hFence: ze_fence_handle_t, timeout: u64);
            zeFenceQueryStatus [fence 3 since 1 0] (hFence: ze_fence_handle_t);
            zeFenceReset [fence 4 since 1 0] (hFence: ze_fence_handle_t);
        }
    };
}
