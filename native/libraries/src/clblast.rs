//! CLBlast, on the OpenCL engine.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use zonda_vendor::{Search, signals};
use zonda_ze::{self as ze, CommandList, Device, NativeQueue, Order, PointerInfo};

use crate::column_major::{Classic, Operand, Routine};
use crate::provider::{INTEL, Library, Opened};
use crate::{Call, Element};

type Buffer = *mut c_void;
type Queue = *const *mut c_void;
type Event = *mut c_void;

const COLUMN_MAJOR: c_int = 102;
const NOT_TRANSPOSED: c_int = 111;
const TRANSPOSED: c_int = 112;
const NOT_IMPLEMENTED: c_int = -1024;
const MEM_READ_WRITE_USE_HOST_PTR: u64 = 1 | 1 << 3;

zonda_vendor::functions! {
    struct OpenCl {
        fn clCreateBuffer(context: *mut c_void, flags: u64, bytes: usize, at: *mut u8, status: *mut c_int) -> Buffer;
        fn clReleaseMemObject(buffer: Buffer) -> c_int;
    }
}

/// Declares the routines of one precision, and `run`, which calls the right one.
macro_rules! precision {
    ($table:ident, $ty:ty: $gemm:ident, $batched:ident, $gemv:ident, $axpy:ident, $dot:ident) => {
        zonda_vendor::functions! {
            struct $table {
                fn $gemm(
                    layout: c_int, a_way: c_int, b_way: c_int, m: usize, n: usize, k: usize,
                    alpha: $ty, a: Buffer, a_at: usize, lda: usize, b: Buffer, b_at: usize, ldb: usize,
                    beta: $ty, c: Buffer, c_at: usize, ldc: usize, queue: Queue, event: Event,
                ) -> c_int;
                fn $batched(
                    layout: c_int, a_way: c_int, b_way: c_int, m: usize, n: usize, k: usize,
                    alpha: $ty, a: Buffer, a_at: usize, lda: usize, a_step: usize,
                    b: Buffer, b_at: usize, ldb: usize, b_step: usize,
                    beta: $ty, c: Buffer, c_at: usize, ldc: usize, c_step: usize,
                    batch: usize, queue: Queue, event: Event,
                ) -> c_int;
                fn $gemv(
                    layout: c_int, a_way: c_int, m: usize, n: usize,
                    alpha: $ty, a: Buffer, a_at: usize, lda: usize, x: Buffer, x_at: usize, incx: usize,
                    beta: $ty, y: Buffer, y_at: usize, incy: usize, queue: Queue, event: Event,
                ) -> c_int;
                fn $axpy(
                    n: usize, alpha: $ty, x: Buffer, x_at: usize, incx: usize, y: Buffer, y_at: usize, incy: usize,
                    queue: Queue, event: Event,
                ) -> c_int;
                fn $dot(
                    n: usize, result: Buffer, result_at: usize, x: Buffer, x_at: usize, incx: usize,
                    y: Buffer, y_at: usize, incy: usize, queue: Queue, event: Event,
                ) -> c_int;
            }
        }

        impl $table {
            /// # Safety
            /// The operands are the call's, and stay good until the queue has passed it.
            #[rustfmt::skip] // One line for each operand, as in the declarations.
            unsafe fn run(&self, call: &Classic, [a, b, c]: &[Wrapped<'_>; 3], queue: Queue) -> c_int {
                let [batch, m, n, k] = [call.batch, call.m, call.n, call.k].map(|size| size as usize);
                let (alpha, beta, event) = (call.alpha as $ty, call.beta as $ty, ptr::null_mut());
                // SAFETY: as the caller says.
                unsafe {
                    match call.routine {
                        Routine::Gemm if batch == 1 => (self.$gemm)(
                            COLUMN_MAJOR, a.way, b.way, m, n, k,
                            alpha, a.buffer, a.at, a.leading, b.buffer, b.at, b.leading,
                            beta, c.buffer, c.at, c.leading, queue, event,
                        ),
                        Routine::Gemm => (self.$batched)(
                            COLUMN_MAJOR, a.way, b.way, m, n, k,
                            alpha, a.buffer, a.at, a.leading, a.step, b.buffer, b.at, b.leading, b.step,
                            beta, c.buffer, c.at, c.leading, c.step, batch, queue, event,
                        ),
                        Routine::Gemv => (self.$gemv)(
                            COLUMN_MAJOR, a.way, m, n,
                            alpha, a.buffer, a.at, a.leading, b.buffer, b.at, b.leading,
                            beta, c.buffer, c.at, c.leading, queue, event,
                        ),
                        Routine::Axpy => (self.$axpy)(
                            n, alpha, a.buffer, a.at, a.leading, c.buffer, c.at, c.leading, queue, event,
                        ),
                        Routine::Dot => (self.$dot)(
                            n, c.buffer, c.at, a.buffer, a.at, a.leading, b.buffer, b.at, b.leading, queue, event,
                        ),
                        Routine::Nrm2 => NOT_IMPLEMENTED,
                    }
                }
            }
        }
    };
}

precision!(Floats, f32: CLBlastSgemm, CLBlastSgemmStridedBatched, CLBlastSgemv, CLBlastSaxpy, CLBlastSdot);
precision!(Doubles, f64: CLBlastDgemm, CLBlastDgemmStridedBatched, CLBlastDgemv, CLBlastDaxpy, CLBlastDdot);

struct Clblast {
    opencl: OpenCl,
    floats: Floats,
    doubles: Doubles,
    /// Two threads that need the same kernels would both compile them, for many seconds.
    alone: Mutex<()>,
}

/// An operand as CLBlast takes it: a buffer over its whole allocation, and offsets in elements.
struct Wrapped<'a> {
    opencl: &'a OpenCl,
    buffer: Buffer,
    at: usize,
    leading: usize,
    step: usize,
    way: c_int,
}

impl Drop for Wrapped<'_> {
    fn drop(&mut self) {
        if !self.buffer.is_null() {
            // SAFETY: this holds one reference, and OpenCL keeps the buffer for as long as work needs it.
            unsafe { (self.opencl.clReleaseMemObject)(self.buffer) };
        }
    }
}

pub fn open(device: &Device) -> Opened {
    static LIBRARY: LazyLock<Result<Arc<Clblast>, String>> = LazyLock::new(|| {
        // The loader comes first, so that CLBlast binds to the same one.
        let opencl = OpenCl::load(zonda_vendor::opencl_loader()?)?;
        let library = Search::new("CLBlast", "zonda.clblast.library", "CLBlastSgemm")
            .names(&["libclblast.so.1", "libclblast.so"], &["clblast.dll"])
            .linux_folders(&["/usr/local/lib"])
            .under("CONDA_PREFIX", &["lib", "Library/bin"])
            .open()
            .map_err(|missing| missing.to_string())?;
        let (floats, doubles) = (Floats::load(&library)?, Doubles::load(&library)?);
        Ok(Arc::new(Clblast { opencl, floats, doubles, alone: Mutex::new(()) }))
    });
    // Intel's GPU driver cuts small allocations from a pool, and a buffer over one of them starts where the pool does.
    // For host memory it makes a copy. Neither gives an error.
    let profile = device.profile().map_err(|error| error.to_string())?;
    if profile.vendor_id == INTEL && !profile.is_cpu {
        return Err("CLBlast takes buffers, which Intel's GPU driver cannot lay over a tensor".to_owned());
    }
    Ok(LIBRARY.clone()?)
}

/// CLBlast's Gemv reads `y` even when `beta` is 0, and its Gemm does not.
fn classic(call: &Call) -> Option<Classic> {
    let call = match call {
        Call::Gemv(gemv) if gemv.beta == 0.0 => Call::Gemm(gemv.as_gemm()),
        other => *other,
    };
    // It adds halves as halves, and its Nrm2 overflows where the squares do.
    Classic::of(&call).filter(|call| call.input.bytes() > 2 && call.routine != Routine::Nrm2)
}

/// Whether an `int`, which is what CLBlast's kernels count in, holds the index in its allocation of each element.
fn is_within_reach(call: &Classic, operand: Operand, (base, size): (usize, usize)) -> bool {
    let [batch, lines, leading] = [call.batch, call.m.max(call.n).max(call.k), operand.leading].map(|it| it as usize);
    let span = (batch - 1) * operand.batch_stride as usize + lines * leading;
    let [start, all] = [operand.address - base, size].map(|bytes| bytes / call.input.bytes());
    all.min(start + span) <= i32::MAX as usize
}

impl Clblast {
    /// `allocation` is where the operand's allocation starts, and its size; zeros if there is no such operand.
    fn wrap(
        &self,
        queue: &NativeQueue,
        element: Element,
        operand: Operand,
        (base, size): (usize, usize),
    ) -> Result<Wrapped<'_>, String> {
        let (mut buffer, mut status) = (ptr::null_mut(), 0);
        if base != 0 {
            // SAFETY: the context allocated this range, so the buffer is the same memory and not a copy.
            buffer = unsafe {
                (self.opencl.clCreateBuffer)(queue.context, MEM_READ_WRITE_USE_HOST_PTR, size, base as _, &mut status)
            };
        }
        if status != 0 {
            return Err(format!("clCreateBuffer gave the status {status}"));
        }
        Ok(Wrapped {
            opencl: &self.opencl,
            buffer,
            at: (operand.address - base) / element.bytes(),
            leading: operand.leading as usize,
            step: operand.batch_stride as usize,
            way: if operand.transposed { TRANSPOSED } else { NOT_TRANSPOSED },
        })
    }
}

impl Library for Clblast {
    fn supports(&self, call: &Call) -> bool {
        classic(call).is_some()
    }

    unsafe fn append(self: Arc<Self>, list: &mut CommandList, call: &Call, order: Order<'_>) -> ze::Result<()> {
        let refusal = |why| ze::Error::new("clblast", ze::sys::ZE_RESULT_ERROR_INVALID_ARGUMENT, why);
        let call = classic(call).ok_or_else(|| refusal("it cannot do this call"))?;
        let allocation = |operand: Operand| match operand.address {
            0 => Ok((0, 0)),
            address => match list.context().pointer_info(address)? {
                Some(PointerInfo { base, size, .. }) if is_within_reach(&call, operand, (base as usize, size)) => {
                    Ok((base as usize, size))
                }
                Some(_) => {
                    Err(refusal("it reaches only the first 2^31 elements of a tensor; use the built-in provider"))
                }
                None => Err(refusal("an operand is not in the device's memory")),
            },
        };
        let allocations = [allocation(call.a)?, allocation(call.b)?, allocation(call.c)?];
        let enqueue = move |queue: &NativeQueue| {
            let wrap = |operand, index: usize| self.wrap(queue, call.input, operand, allocations[index]);
            let operands = [wrap(call.a, 0)?, wrap(call.b, 1)?, wrap(call.c, 2)?];
            let _alone = self.alone.lock();
            // SAFETY: the caller vouches for the operands.
            let status = signals::preserved(|| unsafe {
                match call.input {
                    Element::F64 => self.doubles.run(&call, &operands, &queue.stream),
                    _ => self.floats.run(&call, &operands, &queue.stream),
                }
            });
            if status == 0 { Ok(()) } else { Err(format!("CLBlast gave the status {status}")) }
        };
        // SAFETY: as the caller says.
        unsafe { list.append_callback(false, order, enqueue) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Axpy, Vector};

    #[test]
    fn elements_past_what_an_int_counts_are_out_of_reach() {
        let reaches = |first: usize, stride, elements: usize| {
            let x = Vector { address: 4096 + 4 * first, stride };
            let call = classic(&Call::Axpy(Axpy { element: Element::F32, n: 1000, alpha: 1.0, x, y: x })).unwrap();
            is_within_reach(&call, call.a, (4096, 4 * elements))
        };
        assert!(reaches(0, 1, 3 << 30) && reaches(0, 1 << 20, 1 << 30));
        assert!(!reaches(1 << 31, 1, 3 << 30) && !reaches(0, 3 << 20, 3 << 30));
    }
}
