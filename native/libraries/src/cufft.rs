//! cuFFT, on the CUDA engine.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::Arc;

use parking_lot::Mutex;
use zonda_vendor::Search;
use zonda_ze::{self as ze, CommandList, Device, Order};

use crate::nvidia::{self, At, Lazy, call, failure};
use crate::provider::{Library, Opened, with_queue};
use crate::recent::Recent;
use crate::{Call, Element, Fft, Signal};

/// A batch has one stride. With axes on both sides of the block, each outer index takes a call of its own.
const MAX_CALLS: usize = 16;

zonda_vendor::functions! {
    struct Api {
        fn cufftCreate(plan: *mut c_int) -> c_int;
        fn cufftDestroy(plan: c_int) -> c_int;
        fn cufftSetAutoAllocation(plan: c_int, allocates: c_int) -> c_int;
        fn cufftMakePlanMany64(
            plan: c_int, rank: c_int, sizes: *mut i64, input_sizes: *mut i64, input_stride: i64, input_distance: i64,
            output_sizes: *mut i64, output_stride: i64, output_distance: i64, kind: c_int, batch: i64, workspace: *mut usize,
        ) -> c_int;
        fn cufftSetStream(plan: c_int, stream: *mut c_void) -> c_int;
        fn cufftSetWorkArea(plan: c_int, workspace: At) -> c_int;
        fn cufftXtExec(plan: c_int, input: At, output: At, direction: c_int) -> c_int;
    }
}

struct Cufft {
    api: Lazy<&'static Api>,
    /// By their `cufftType` and shape.
    plans: Recent<(c_int, Signal), Arc<Plan>>,
}

struct Plan {
    api: &'static Api,
    /// It holds the stream and the workspace of the call in progress.
    handle: Mutex<c_int>,
    workspace: usize,
}

pub fn open(device: &Device) -> Opened {
    let start = |device: &Device| {
        let linux = ["libcufft.so.12", "libcufft.so.11", "libcufft.so.10"];
        let windows = ["cufft64_12.dll", "cufft64_11.dll", "cufft64_10.dll"];
        let library = nvidia::find(device, Search::new("cuFFT", "zonda.cufft.library", "cufftCreate"), linux, windows)?;
        Ok(&*Box::leak(Box::new(Api::load(&library)?)))
    };
    Ok(Arc::new(Cufft { api: Lazy::new(device, start), plans: Recent::default() }))
}

/// `cufftType`.
fn kind_of(call: &Fft) -> c_int {
    let of_floats = if call.real { [0x2a, 0x2c][usize::from(call.inverse)] } else { 0x29 };
    if call.element == Element::F64 { of_floats + 0x40 } else { of_floats }
}

impl Plan {
    /// The device's context is current.
    fn new(api: &'static Api, kind: c_int, Signal { outer, rank, sizes, inner }: Signal) -> Result<Plan, String> {
        let (mut handle, mut sizes) = (0, sizes.map(|size| size as i64));
        // SAFETY: the outputs are writable, and there is a size for each axis.
        unsafe {
            call!(api, cufftCreate(&mut handle))?;
            let (mut plan, sizes) = (Plan { api, handle: Mutex::new(handle), workspace: 0 }, sizes.as_mut_ptr());
            // With no sizes of its own, an operand is packed.
            let (held, stride, batch) =
                if inner == 1 { (ptr::null_mut(), 1, outer) } else { (sizes, inner as i64, inner) };
            call!(api, cufftSetAutoAllocation(handle, 0))?;
            let (rank, batch, bytes) = (rank as c_int, batch as i64, &mut plan.workspace);
            call!(api, cufftMakePlanMany64(handle, rank, sizes, held, stride, 1, held, stride, 1, kind, batch, bytes))?;
            Ok(plan)
        }
    }

    /// # Safety
    /// The plan is the call's, whose memory is good until the stream has passed it.
    unsafe fn enqueue(&self, stream: *mut c_void, fft: &Fft) -> Result<(), String> {
        let (handle, Signal { outer, sizes, inner, .. }) = (self.handle.lock(), fft.signal);
        let block = sizes.iter().product::<usize>() * inner * 2 * fft.element.bytes();
        // SAFETY: the plan is locked, and the caller vouches for the rest.
        unsafe {
            call!(self.api, cufftSetStream(*handle, stream))?;
            if self.workspace > 0 {
                call!(self.api, cufftSetWorkArea(*handle, fft.workspace))?;
            }
            (0..if inner == 1 { 1 } else { outer }).try_for_each(|index| {
                let direction = if fft.inverse { 1 } else { -1 };
                call!(self.api, cufftXtExec(*handle, fft.input + index * block, fft.output + index * block, direction))
            })
        }
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // SAFETY: nothing else has the plan. Freeing its tables waits for the device.
        unsafe { (self.api.cufftDestroy)(*self.handle.get_mut()) };
    }
}

impl Cufft {
    fn plan(&self, call: &Call) -> Result<(Arc<Plan>, Fft), String> {
        let (&Call::Fft(fft), &api) = (call, self.api.get()?) else { return Err("it only transforms".into()) };
        let make = || with_queue(&self.api.device, |_| Plan::new(api, kind_of(&fft), fft.signal).map(Arc::new));
        Ok((self.plans.get((kind_of(&fft), fft.signal), make)?, fft))
    }
}

impl Library for Cufft {
    /// It does not scale, and wants reals too to be aligned as complex numbers are.
    fn supports(&self, call: &Call) -> bool {
        let Call::Fft(Fft { element, real, signal, alpha, input, output, .. }) = *call else { return false };
        (signal.inner == 1 || !real && signal.outer <= MAX_CALLS)
            && signal.sizes[..signal.rank].iter().all(|&size| size > 1)
            && alpha == 1.0
            && (input | output).is_multiple_of(2 * element.bytes())
    }

    fn start(&self) -> Result<(), String> {
        self.api.get().map(drop)
    }

    fn workspace(&self, call: &Call) -> Result<usize, String> {
        Ok(self.plan(call)?.0.workspace)
    }

    unsafe fn append(self: Arc<Self>, list: &mut CommandList, call: &Call, order: Order<'_>) -> ze::Result<()> {
        let (plan, fft) = self.plan(call).map_err(|why| failure("cufft", why))?;
        // SAFETY: as the caller says.
        unsafe { list.append_callback(true, order, move |queue| plan.enqueue(queue.stream, &fft)) }
    }
}
