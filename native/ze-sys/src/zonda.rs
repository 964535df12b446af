//! What Zonda's own driver adds to Level Zero. `zeDriverGetExtensionFunctionAddress` gives each function by the name
//! of its type, less the `_t`. They take the driver's own handles, not a loader's.

use crate::*;

/// Listed by `zeDriverGetExtensionProperties`.
pub const EXTENSION: &str = "ZE_zonda_engine";

/// What a cancelled command gives. Level Zero has no code for it.
pub const RESULT_CANCELLED: ze_result_t = 0x7fd0_0001;

/// Among the flags of a device's properties: it acts as a GPU, and is a program on the CPU.
pub const DEVICE_FLAG_SOFTWARE: u32 = 1 << 31;
/// Among those of its module properties: its atomics of 64 bits do not work in local memory.
pub const MODULE_FLAG_NO_LOCAL_INT64_ATOMICS: u32 = 1 << 31;
/// Among the same: it keeps subnormal floats by software, which makes each operation long.
pub const MODULE_FLAG_SOFTWARE_SUBNORMALS: u32 = 1 << 30;
/// The four bits of those from this one on number the unit behind a Vulkan device's cooperative matrices, or are 0.
pub const MODULE_FLAGS_MATRIX_UNIT: u32 = 26;

/// An engine's own objects: `CUstream`, `CUcontext` and `CUdevice`; `cl_command_queue`, `cl_context` and
/// `cl_device_id`; or nulls on the CPU. Those of the Vulkan engine are not for others to use.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct NativeQueue {
    pub stream: *mut c_void,
    pub context: *mut c_void,
    pub device: *mut c_void,
}

/// A library call among the commands of a list.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Callback {
    /// Enqueues the work, or on the CPU does it. Gives null, or a message that lasts until this thread's next callback.
    ///
    /// In an immediate list it runs before the append returns, on the same thread. In a regular list it runs each time
    /// that the list does, or once if it is captured.
    pub run: unsafe extern "C" fn(user: *mut c_void, queue: *const NativeQueue) -> *const c_char,
    /// Called once `run` is not needed any more, also if the append fails.
    pub release: Option<unsafe extern "C" fn(user: *mut c_void)>,
    pub user: *mut c_void,
    /// Whether what `run` enqueues may be recorded and replayed.
    pub capturable: ze_bool_t,
}

/// "cpu", "cuda", "opencl" or "vulkan". Asking does not start the engine.
pub const TEXT_ENGINE: u32 = 0;
/// The version of the vendor's driver beneath the engine.
pub const TEXT_VERSION: u32 = 1;
/// Why devices are missing, a line for each reason.
pub const TEXT_NOTES: u32 = 2;

/// The text lasts as long as the driver.
pub type zeZondaDriverGetText_t =
    unsafe extern "C" fn(ze_driver_handle_t, which: u32, *mut *const c_char) -> ze_result_t;

/// The generated code. The text lasts as long as the module.
pub type zeZondaModuleGetText_t = unsafe extern "C" fn(ze_module_handle_t, *mut *const c_char) -> ze_result_t;

pub type zeZondaCommandListAppendCallback_t = unsafe extern "C" fn(
    ze_command_list_handle_t,
    *const Callback,
    signal: ze_event_handle_t,
    wait_count: u32,
    waits: *mut ze_event_handle_t,
) -> ze_result_t;

/// While set, the launches of an immediate list stop as soon as their engine can. Any thread may call it at any time.
pub type zeZondaCommandListSetCancelled_t = unsafe extern "C" fn(ze_command_list_handle_t, ze_bool_t) -> ze_result_t;

/// The same for a queue.
pub type zeZondaCommandQueueSetCancelled_t = unsafe extern "C" fn(ze_command_queue_handle_t, ze_bool_t) -> ze_result_t;
