//! The built-in driver as a library for Intel's loader, which asks each driver to fill tables of functions.

#![allow(non_snake_case)]

use zonda_ze_sys::*;

/// A function, and its place in the loader's tables.
struct Entry {
    table: &'static str,
    slot: usize,
    since: ze_api_version_t,
    address: *const c_void,
}

fn entries() -> impl Iterator<Item = Entry> {
    let functions = zonda_driver::table();
    macro_rules! places {
        ($($name:ident [$table:ident $slot:literal since $major:literal $minor:literal] ($($parameters:tt)*);)*) => {
            [$(functions.$name.map(|function| Entry {
                table: stringify!($table),
                slot: $slot,
                since: $major << 16 | $minor,
                address: function as *const c_void,
            }),)*]
        };
    }
    with_functions!(places).into_iter().flatten()
}

/// # Safety
/// `slots` is null, or the table of that name as the headers of `version` lay it out.
unsafe fn fill(table: &str, version: ze_api_version_t, slots: *mut *const c_void) -> ze_result_t {
    if slots.is_null() {
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    }
    if version >> 16 != 1 {
        return ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
    }
    zonda_driver::serve_loader();
    for entry in entries().filter(|entry| entry.table == table && entry.since <= version) {
        // SAFETY: a table has a slot for each function of its version.
        unsafe { slots.add(entry.slot).write(entry.address) };
    }
    ZE_RESULT_SUCCESS
}

/// The loader drops a driver that lacks a getter, so there is one for each empty table too.
macro_rules! getters {
    ($($name:ident $(= $table:literal)?,)*) => {$(
        /// # Safety
        /// `slots` is null, or this table as the headers of `version` lay it out.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(version: ze_api_version_t, slots: *mut *const c_void) -> ze_result_t {
            // SAFETY: as the caller says.
            unsafe { fill(concat!($($table)?), version, slots) }
        }
    )*};
}

getters! {
    zeGetGlobalProcAddrTable = "global",
    zeGetDriverProcAddrTable = "driver",
    zeGetDeviceProcAddrTable = "device",
    zeGetContextProcAddrTable = "context",
    zeGetMemProcAddrTable = "mem",
    zeGetModuleProcAddrTable = "module",
    zeGetModuleBuildLogProcAddrTable = "module_build_log",
    zeGetKernelProcAddrTable = "kernel",
    zeGetCommandQueueProcAddrTable = "command_queue",
    zeGetCommandListProcAddrTable = "command_list",
    zeGetCommandListExpProcAddrTable = "command_list_exp",
    zeGetEventPoolProcAddrTable = "event_pool",
    zeGetEventProcAddrTable = "event",
    zeGetFenceProcAddrTable = "fence",

    zeGetDriverExpProcAddrTable, zeGetDeviceExpProcAddrTable, zeGetEventExpProcAddrTable,
    zeGetFabricEdgeExpProcAddrTable, zeGetFabricVertexExpProcAddrTable, zeGetImageProcAddrTable,
    zeGetImageExpProcAddrTable, zeGetKernelExpProcAddrTable, zeGetMemExpProcAddrTable, zeGetPhysicalMemProcAddrTable,
    zeGetRTASBuilderProcAddrTable, zeGetRTASBuilderExpProcAddrTable, zeGetRTASParallelOperationProcAddrTable,
    zeGetRTASParallelOperationExpProcAddrTable, zeGetSamplerProcAddrTable, zeGetVirtualMemProcAddrTable,

    zesGetDeviceProcAddrTable, zesGetDiagnosticsProcAddrTable, zesGetDriverProcAddrTable, zesGetEngineProcAddrTable,
    zesGetFabricPortProcAddrTable, zesGetFanProcAddrTable, zesGetFirmwareProcAddrTable, zesGetFrequencyProcAddrTable,
    zesGetGlobalProcAddrTable, zesGetLedProcAddrTable, zesGetMemoryProcAddrTable, zesGetOverclockProcAddrTable,
    zesGetPerformanceFactorProcAddrTable, zesGetPowerProcAddrTable, zesGetPsuProcAddrTable, zesGetRasProcAddrTable,
    zesGetSchedulerProcAddrTable, zesGetStandbyProcAddrTable, zesGetTemperatureProcAddrTable,

    zetGetCommandListProcAddrTable, zetGetContextProcAddrTable, zetGetDebugProcAddrTable, zetGetDeviceProcAddrTable,
    zetGetKernelProcAddrTable, zetGetMetricProcAddrTable, zetGetMetricGroupProcAddrTable,
    zetGetMetricGroupExpProcAddrTable, zetGetMetricQueryProcAddrTable, zetGetMetricQueryPoolProcAddrTable,
    zetGetMetricStreamerProcAddrTable, zetGetModuleProcAddrTable, zetGetTracerExpProcAddrTable,

    zerGetGlobalProcAddrTable,
}
