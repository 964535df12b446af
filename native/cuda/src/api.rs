//! The part of NVIDIA's driver API that the engine uses. All of it is in drivers for CUDA 11.4 and later.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;

use zonda_vendor::Search;

pub type Status = c_int;
/// A context, module, function, stream, event or graph.
pub type Object = *mut c_void;
pub type Address = u64;

pub const SUCCESS: Status = 0;
pub const OUT_OF_MEMORY: Status = 2;
pub const NOT_READY: Status = 600;
/// After one of these, every call in the context fails.
pub const STICKY: [Status; 13] = [214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721];

pub mod attribute {
    pub const MAX_THREADS_PER_BLOCK: i32 = 1;
    pub const MAX_BLOCK_DIM: [i32; 3] = [2, 3, 4];
    pub const MAX_GRID_DIM: [i32; 3] = [5, 6, 7];
    pub const MAX_SHARED_MEMORY_PER_BLOCK: i32 = 8;
    pub const WARP_SIZE: i32 = 10;
    pub const CLOCK_RATE: i32 = 13;
    pub const MULTIPROCESSOR_COUNT: i32 = 16;
    pub const L2_CACHE_SIZE: i32 = 38;
    pub const MAX_THREADS_PER_MULTIPROCESSOR: i32 = 39;
    pub const COMPUTE_CAPABILITY_MAJOR: i32 = 75;
    pub const COMPUTE_CAPABILITY_MINOR: i32 = 76;
    pub const CONCURRENT_MANAGED_ACCESS: i32 = 89;
}

pub const FUNCTION_MAX_THREADS_PER_BLOCK: c_int = 0;
pub const FUNCTION_SHARED_SIZE_BYTES: c_int = 1;
pub const FUNCTION_REGISTERS: c_int = 4;
pub const FUNCTION_LOCAL_SIZE_BYTES: c_int = 3;
pub const JIT_ERROR_LOG_BUFFER: c_int = 5;
pub const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_int = 6;
pub const HOST_ALLOC_PORTABLE_AND_MAPPED: c_uint = 1 | 2;
pub const ATTACH_GLOBAL: c_uint = 1;
pub const STREAM_NON_BLOCKING: c_uint = 1;
pub const EVENT_DISABLE_TIMING: c_uint = 2;
pub const CAPTURE_MODE_RELAXED: c_int = 2;
const MEMORY_TYPE_UNIFIED: c_int = 4;

/// Half of `CUDA_MEMCPY2D`.
#[repr(C)]
pub struct CopySide {
    x: usize,
    y: usize,
    memory_type: c_int,
    host: *const c_void,
    device: Address,
    array: Object,
    pitch: usize,
}

impl CopySide {
    pub fn new(start: *const u8, pitch: usize) -> CopySide {
        let (host, array) = (ptr::null(), ptr::null_mut());
        CopySide { x: 0, y: 0, memory_type: MEMORY_TYPE_UNIFIED, host, device: start as Address, array, pitch }
    }
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
pub struct Copy2D {
    pub from: CopySide,
    pub to: CopySide,
    pub width: usize,
    pub height: usize,
}

const _: () = assert!(size_of::<Copy2D>() == 128);

zonda_vendor::functions! {
    pub struct Api {
        fn cuInit(flags: c_uint) -> Status;
        fn cuDriverGetVersion(version: *mut c_int) -> Status;
        fn cuGetErrorName(status: Status, name: *mut *const c_char) -> Status;
        fn cuGetErrorString(status: Status, text: *mut *const c_char) -> Status;
        fn cuDeviceGetCount(count: *mut c_int) -> Status;
        fn cuDeviceGet(device: *mut c_int, ordinal: c_int) -> Status;
        fn cuDeviceGetName(name: *mut c_char, size: c_int, device: c_int) -> Status;
        fn cuDeviceGetUuid(uuid: *mut [u8; 16], device: c_int) -> Status;
        fn cuDeviceGetAttribute(value: *mut c_int, attribute: c_int, device: c_int) -> Status;
        fn cuDeviceTotalMem_v2(bytes: *mut usize, device: c_int) -> Status;
        fn cuDevicePrimaryCtxRetain(context: *mut Object, device: c_int) -> Status;
        fn cuCtxSetCurrent(context: Object) -> Status;

        fn cuMemAlloc_v2(address: *mut Address, bytes: usize) -> Status;
        fn cuMemAllocManaged(address: *mut Address, bytes: usize, flags: c_uint) -> Status;
        fn cuMemHostAlloc(address: *mut Address, bytes: usize, flags: c_uint) -> Status;
        fn cuMemFree_v2(address: Address) -> Status;
        fn cuMemFreeHost(address: Address) -> Status;
        fn cuMemcpyAsync(to: Address, from: Address, bytes: usize, stream: Object) -> Status;
        fn cuMemcpy2DAsync_v2(copy: *const Copy2D, stream: Object) -> Status;
        fn cuMemsetD8Async(to: Address, value: u8, count: usize, stream: Object) -> Status;
        fn cuMemsetD16Async(to: Address, value: u16, count: usize, stream: Object) -> Status;
        fn cuMemsetD32Async(to: Address, value: u32, count: usize, stream: Object) -> Status;
        fn cuMemsetD2D8Async(to: Address, pitch: usize, value: u8, width: usize, height: usize, stream: Object) -> Status;
        fn cuMemsetD2D32Async(to: Address, pitch: usize, value: u32, width: usize, height: usize, stream: Object) -> Status;
        fn cuMemPrefetchAsync(address: Address, bytes: usize, device: c_int, stream: Object) -> Status;

        fn cuModuleLoadDataEx(
            module: *mut Object, image: *const c_char, count: c_uint, options: *mut c_int, values: *mut *mut c_void,
        ) -> Status;
        fn cuModuleUnload(module: Object) -> Status;
        fn cuModuleGetFunction(function: *mut Object, module: Object, name: *const c_char) -> Status;
        fn cuFuncGetAttribute(value: *mut c_int, attribute: c_int, function: Object) -> Status;
        fn cuLaunchKernel(
            function: Object, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
            block_z: c_uint, shared_bytes: c_uint, stream: Object, parameters: *mut *const u8, extra: *mut *mut c_void,
        ) -> Status;

        fn cuStreamCreate(stream: *mut Object, flags: c_uint) -> Status;
        fn cuStreamDestroy_v2(stream: Object) -> Status;
        fn cuStreamSynchronize(stream: Object) -> Status;
        fn cuStreamWaitEvent(stream: Object, event: Object, flags: c_uint) -> Status;
        fn cuEventCreate(event: *mut Object, flags: c_uint) -> Status;
        fn cuEventRecord(event: Object, stream: Object) -> Status;
        fn cuEventQuery(event: Object) -> Status;
        fn cuEventSynchronize(event: Object) -> Status;
        fn cuEventElapsedTime(milliseconds: *mut f32, start: Object, end: Object) -> Status;

        fn cuStreamBeginCapture_v2(stream: Object, mode: c_int) -> Status;
        fn cuStreamEndCapture(stream: Object, graph: *mut Object) -> Status;
        fn cuGraphInstantiateWithFlags(executable: *mut Object, graph: Object, flags: u64) -> Status;
        fn cuGraphLaunch(executable: Object, stream: Object) -> Status;
        fn cuGraphDestroy(graph: Object) -> Status;
        fn cuGraphExecDestroy(executable: Object) -> Status;
    }
}

impl Api {
    pub fn find() -> Result<Api, String> {
        let search = Search::new("NVIDIA's driver", "zonda.cuda.driver", "cuInit")
            .names(&["libcuda.so.1"], &["nvcuda.dll"])
            .linux_folders(&["/usr/lib/wsl/lib", "/usr/local/nvidia/lib64", "/run/opengl-driver/lib"]);
        let library = search.open().map_err(|missing| missing.to_string())?;
        Api::load(&library).map_err(|lack| format!("{lack}: the driver must be for CUDA 11.4 or later"))
    }

    pub fn describe(&self, call: &str, status: Status) -> String {
        let [name, text] = [self.cuGetErrorName, self.cuGetErrorString].map(|get| {
            let mut text = ptr::null();
            // SAFETY: the driver gives null or a static string.
            unsafe {
                get(status, &mut text);
                if text.is_null() { status.to_string() } else { CStr::from_ptr(text).to_string_lossy().into_owned() }
            }
        });
        format!("{call} gave {name} ({text})")
    }
}

/// One of the driver's objects, which any thread may use.
#[derive(Clone, Copy)]
pub struct Shared(pub Object);

// SAFETY: the driver API is thread-safe, but for graphs, which get a lock of their own.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}
