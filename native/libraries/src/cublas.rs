//! cuBLAS 11 to 13, on the CUDA engine.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use zonda_vendor::Search;
use zonda_ze::{CommandList, Device, NativeQueue, Order};

use crate::column_major::{Classic, Routine};
use crate::provider::{Library, Opened, with_queue};
use crate::{Call, Element};

type Handle = usize;
/// An address on the device, or of a scalar on the host.
type At = usize;

const COMPUTE_32F: c_int = 68;
const COMPUTE_64F: c_int = 70;
const COMPUTE_32F_FAST_TF32: c_int = 77;
const DEFAULT_ALGORITHM: c_int = -1;
/// Without it, partial sums of an FP16 product may be added in FP16.
const DISALLOW_REDUCED_PRECISION_REDUCTION: c_int = 16;

zonda_vendor::functions! {
    struct Api {
        fn cublasCreate_v2(handle: *mut Handle) -> c_int;
        fn cublasSetStream_v2(handle: Handle, stream: *mut c_void) -> c_int;
        fn cublasSetMathMode(handle: Handle, mode: c_int) -> c_int;
        fn cublasSetPointerMode_v2(handle: Handle, on_device: c_int) -> c_int;
        fn cublasGemmEx(
            handle: Handle, transpose_a: c_int, transpose_b: c_int, m: c_int, n: c_int, k: c_int, alpha: At,
            a: At, a_type: c_int, lda: c_int, b: At, b_type: c_int, ldb: c_int, beta: At,
            c: At, c_type: c_int, ldc: c_int, compute: c_int, algorithm: c_int,
        ) -> c_int;
        fn cublasGemmStridedBatchedEx(
            handle: Handle, transpose_a: c_int, transpose_b: c_int, m: c_int, n: c_int, k: c_int, alpha: At,
            a: At, a_type: c_int, lda: c_int, a_stride: i64, b: At, b_type: c_int, ldb: c_int, b_stride: i64, beta: At,
            c: At, c_type: c_int, ldc: c_int, c_stride: i64, batch: c_int, compute: c_int, algorithm: c_int,
        ) -> c_int;
        fn cublasSgemv_v2(
            handle: Handle, transpose: c_int, m: c_int, n: c_int, alpha: At, a: At, lda: c_int, x: At, incx: c_int,
            beta: At, y: At, incy: c_int,
        ) -> c_int;
        fn cublasDgemv_v2(
            handle: Handle, transpose: c_int, m: c_int, n: c_int, alpha: At, a: At, lda: c_int, x: At, incx: c_int,
            beta: At, y: At, incy: c_int,
        ) -> c_int;
        fn cublasSaxpy_v2(handle: Handle, n: c_int, alpha: At, x: At, incx: c_int, y: At, incy: c_int) -> c_int;
        fn cublasDaxpy_v2(handle: Handle, n: c_int, alpha: At, x: At, incx: c_int, y: At, incy: c_int) -> c_int;
        fn cublasSdot_v2(handle: Handle, n: c_int, x: At, incx: c_int, y: At, incy: c_int, result: At) -> c_int;
        fn cublasDdot_v2(handle: Handle, n: c_int, x: At, incx: c_int, y: At, incy: c_int, result: At) -> c_int;
        fn cublasSnrm2_v2(handle: Handle, n: c_int, x: At, incx: c_int, result: At) -> c_int;
        fn cublasDnrm2_v2(handle: Handle, n: c_int, x: At, incx: c_int, result: At) -> c_int;
    }
}

struct Cublas {
    api: &'static Api,
    /// It holds the stream and the pointer mode of the call in progress. It lives as long as the process.
    handle: Mutex<Handle>,
}

/// A cuBLAS that is newer than the driver cannot start, so those are not looked for.
fn find(driver_version: &str) -> Result<Api, String> {
    let major = driver_version.trim_start_matches("CUDA ").split('.').next().and_then(|major| major.parse().ok());
    let too_new = 13usize.saturating_sub(major.unwrap_or(13)).min(2);
    let linux = ["libcublas.so.13", "libcublas.so.12", "libcublas.so.11"];
    let windows = ["cublas64_13.dll", "cublas64_12.dll", "cublas64_11.dll"];
    let in_toolkit = ["lib64", "lib", "bin", "bin/x64"];
    let search = Search::new("cuBLAS", "zonda.cublas.library", "cublasCreate_v2")
        .names(&linux[too_new..], &windows[too_new..])
        .under("CUDA_HOME", &in_toolkit)
        .under("CUDA_PATH", &in_toolkit)
        .under("CONDA_PREFIX", &["lib", "Library/bin"])
        .linux_folders(&["/usr/local/cuda/lib64", "/usr/local/cuda-*/lib64", "/opt/cuda/lib64"])
        .python_folders(&["nvidia/cu*/lib", "nvidia/cu*/bin", "nvidia/cu*/bin/x86_64"]);
    Api::load(&search.open().map_err(|missing| missing.to_string())?)
}

pub fn open(device: &Device) -> Opened {
    static API: OnceLock<Result<Api, String>> = OnceLock::new();
    let version = device.driver().engine_report().map_err(|error| error.to_string())?.version;
    let api = API.get_or_init(|| find(&version)).as_ref()?;
    let handle = with_queue(device, |_| {
        let mut handle = 0;
        // SAFETY: the device's context is current during a callback, and the output is writable.
        unsafe {
            check("cublasCreate", (api.cublasCreate_v2)(&mut handle))?;
            check("cublasSetMathMode", (api.cublasSetMathMode)(handle, DISALLOW_REDUCED_PRECISION_REDUCTION))?;
        }
        Ok(handle)
    })?;
    Ok(Arc::new(Cublas { api, handle: Mutex::new(handle) }))
}

fn check(call: &str, status: c_int) -> Result<(), String> {
    let name = match status {
        0 => return Ok(()),
        1 => "NOT_INITIALIZED",
        3 => "ALLOC_FAILED",
        7 => "INVALID_VALUE",
        8 => "ARCH_MISMATCH",
        11 => "MAPPING_ERROR",
        13 => "EXECUTION_FAILED",
        14 => "INTERNAL_ERROR",
        15 => "NOT_SUPPORTED",
        _ => return Err(format!("{call} gave the status {status}")),
    };
    Err(format!("{call} gave CUBLAS_STATUS_{name}"))
}

/// `cudaDataType`.
fn data_type(element: Element) -> c_int {
    match element {
        Element::F32 => 0,
        Element::F64 => 1,
        Element::F16 => 2,
        Element::Bf16 => 14,
    }
}

impl Library for Cublas {
    fn supports(&self, call: &Call) -> bool {
        // Bfloat16 needs sm_80, which this does not ask the device about.
        Classic::of(call).is_some_and(|call| call.input != Element::Bf16)
    }

    unsafe fn append(self: Arc<Self>, list: &mut CommandList, &call: &Call, order: Order<'_>) -> zonda_ze::Result<()> {
        // SAFETY: as the caller says.
        unsafe { list.append_callback(true, order, move |queue| self.enqueue(queue, &call)) }
    }
}

impl Cublas {
    /// # Safety
    /// The call is supported, and its memory is good until the queue has passed it.
    #[rustfmt::skip] // One line for each operand, as in the declarations.
    unsafe fn enqueue(&self, queue: &NativeQueue, call: &Call) -> Result<(), String> {
        let Classic { routine, input, output, tf32, batch, m, n, k, alpha, beta, a, b, c } =
            Classic::of(call).ok_or("cuBLAS cannot do this call")?;
        let (doubles, floats, wide) = ([alpha, beta], [alpha as f32, beta as f32], input == Element::F64);
        let [alpha, beta] =
            [0, 1].map(|i| if wide { ptr::from_ref(&doubles[i]) as At } else { ptr::from_ref(&floats[i]) as At });
        let compute = if wide { COMPUTE_64F } else if tf32 { COMPUTE_32F_FAST_TF32 } else { COMPUTE_32F };
        let (input, output, api, locked) = (data_type(input), data_type(output), self.api, self.handle.lock());
        let handle = *locked;
        let result_on_device = matches!(routine, Routine::Dot | Routine::Nrm2);
        // SAFETY: the handle is locked, the scalars are read before each call returns, and the caller vouches for the
        // operands.
        unsafe {
            check("cublasSetStream", (api.cublasSetStream_v2)(handle, queue.stream))?;
            check("cublasSetPointerMode", (api.cublasSetPointerMode_v2)(handle, result_on_device.into()))?;
            let status = match routine {
                Routine::Gemm if batch == 1 => (api.cublasGemmEx)(
                    handle, a.transposed.into(), b.transposed.into(), m, n, k, alpha,
                    a.address, input, a.leading,
                    b.address, input, b.leading, beta,
                    c.address, output, c.leading, compute, DEFAULT_ALGORITHM,
                ),
                Routine::Gemm => (api.cublasGemmStridedBatchedEx)(
                    handle, a.transposed.into(), b.transposed.into(), m, n, k, alpha,
                    a.address, input, a.leading, a.batch_stride,
                    b.address, input, b.leading, b.batch_stride, beta,
                    c.address, output, c.leading, c.batch_stride, batch, compute, DEFAULT_ALGORITHM,
                ),
                Routine::Gemv => (if wide { api.cublasDgemv_v2 } else { api.cublasSgemv_v2 })(
                    handle, a.transposed.into(), m, n, alpha,
                    a.address, a.leading, b.address, b.leading, beta, c.address, c.leading,
                ),
                Routine::Axpy => (if wide { api.cublasDaxpy_v2 } else { api.cublasSaxpy_v2 })(
                    handle, n, alpha, a.address, a.leading, c.address, c.leading,
                ),
                Routine::Dot => (if wide { api.cublasDdot_v2 } else { api.cublasSdot_v2 })(
                    handle, n, a.address, a.leading, b.address, b.leading, c.address,
                ),
                Routine::Nrm2 => (if wide { api.cublasDnrm2_v2 } else { api.cublasSnrm2_v2 })(
                    handle, n, a.address, a.leading, c.address,
                ),
            };
            check("cuBLAS", status)
        }
    }
}
