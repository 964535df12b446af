//! cuBLAS 11 to 13, on the CUDA engine.

use std::ffi::{c_int, c_void};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use zonda_vendor::Search;
use zonda_ze::{CommandList, Device, NativeQueue, Order};

use crate::column_major::{Classic, Operand, Routine};
use crate::nvidia::{self, At, Handle, Scalar, data_type};
use crate::provider::{Library, Opened, with_queue};
use crate::{Call, Element};

const COMPUTE_32F: c_int = 68;
const COMPUTE_64F: c_int = 70;
const COMPUTE_32I: c_int = 72;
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
    /// The compute capability.
    sm: u32,
}

fn find(device: &Device) -> Result<Api, String> {
    let linux = ["libcublas.so.13", "libcublas.so.12", "libcublas.so.11"];
    let windows = ["cublas64_13.dll", "cublas64_12.dll", "cublas64_11.dll"];
    Api::load(&nvidia::find(device, Search::new("cuBLAS", "zonda.cublas.library", "cublasCreate_v2"), linux, windows)?)
}

pub fn open(device: &Device) -> Opened {
    static API: OnceLock<Result<Api, String>> = OnceLock::new();
    let (api, profile) =
        (API.get_or_init(|| find(device)).as_ref()?, device.profile().map_err(|error| error.to_string())?);
    let handle = with_queue(device, |_| {
        let mut handle = 0;
        // SAFETY: the device's context is current during a callback, and the output is writable.
        unsafe {
            check("cublasCreate", (api.cublasCreate_v2)(&mut handle))?;
            check("cublasSetMathMode", (api.cublasSetMathMode)(handle, DISALLOW_REDUCED_PRECISION_REDUCTION))?;
        }
        Ok(handle)
    })?;
    Ok(Arc::new(Cublas { api, handle: Mutex::new(handle), sm: profile.device_id }))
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

/// Its fast kernels for bytes want both inputs along the sums, and all aligned. They may saturate, so no sum may overflow.
fn suits_bytes(call: &Classic) -> bool {
    let is_aligned = |it: Operand| (it.address | it.leading as usize | it.batch_stride as usize).is_multiple_of(16);
    (call.a.transposed, call.b.transposed, call.alpha, call.beta) == (true, false, 1.0, 0.0)
        && call.k < 1 << 17
        && (call.m | call.k) % 16 == 0
        && [call.a, call.b, call.c].into_iter().all(is_aligned)
}

impl Library for Cublas {
    fn supports(&self, call: &Call) -> bool {
        Classic::of(call).is_some_and(|call| match call.input {
            Element::Bf16 => self.sm >= 80,
            Element::I8 => self.sm >= 75 && suits_bytes(&call),
            _ => true,
        })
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
        let (scalars, wide) = ([alpha, beta].map(Scalar::new), input == Element::F64);
        let [alpha, beta] = scalars.each_ref().map(|scalar| scalar.address(output));
        let compute = match output {
            Element::F64 => COMPUTE_64F,
            Element::I32 => COMPUTE_32I,
            _ => if tf32 { COMPUTE_32F_FAST_TF32 } else { COMPUTE_32F },
        };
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
