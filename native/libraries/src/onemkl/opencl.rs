//! Runs oneMKL's work on OpenCL's queues.

use std::ffi::c_int;
use std::sync::Arc;

use zonda_vendor::signals;
use zonda_ze::NativeQueue;

use super::shim::Object;
use super::sycl::{SyclContext, SyclQueue};
use super::work::Work;
use crate::recent::Recent;

zonda_vendor::functions! {
    struct Api {
        fn clFinish(queue: Object) -> c_int;
        fn clRetainCommandQueue(queue: Object) -> c_int;
        fn clReleaseCommandQueue(queue: Object) -> c_int;
    }
}

pub struct Queues {
    pub context: SyclContext,
    api: Api,
    /// Views are kept for their plans. SYCL does not retain a queue, so that is done here, until its view has gone.
    views: Recent<Object, Arc<(SyclQueue, Retained)>>,
}

/// A queue, with what releases it.
struct Retained(Object, unsafe extern "system" fn(Object) -> c_int);

impl Drop for Retained {
    fn drop(&mut self) {
        // SAFETY: it was retained once for this.
        unsafe { (self.1)(self.0) };
    }
}

fn check(call: &str, status: c_int) -> Result<(), String> {
    if status == 0 { Ok(()) } else { Err(format!("{call} gave the status {status}")) }
}

impl Queues {
    pub fn new(context: SyclContext) -> Result<Queues, String> {
        Ok(Queues { context, api: Api::load(zonda_vendor::opencl_loader()?)?, views: Recent::default() })
    }

    /// With `wait`, the queue is idle before the work and after it.
    ///
    /// # Safety
    /// As for [`SyclQueue::run`].
    pub unsafe fn run(&self, queue: &NativeQueue, work: &Work, wait: bool) -> Result<(), String> {
        let (native, api) = (queue.stream as Object, &self.api);
        // SAFETY: the queue is live, and outlives its view; the caller vouches for the rest.
        unsafe {
            if wait {
                check("clFinish", (api.clFinish)(native))?;
            }
            let wrap = || {
                check("clRetainCommandQueue", (api.clRetainCommandQueue)(native))?;
                let retained = Retained(native, api.clReleaseCommandQueue);
                Ok(Arc::new((self.context.queue(native, true)?, retained)))
            };
            signals::preserved(|| self.views.get(native, wrap)?.0.run(work, wait))
        }
    }
}
