//! SYCL's views of a driver's contexts and queues, and the work that goes on them.

use std::sync::Arc;

use zonda_vendor::signals;

use super::shim::{Blas, DFT, Dft, LAPACK, Object, SPARSE, check};
use super::work::{Factors, Transform, Work};
use crate::recent::Recent;

/// It lasts as long as the process.
#[derive(Clone, Copy)]
pub struct SyclContext(&'static Blas, Object);

/// A view of a queue or an immediate list, which outlives it.
pub struct SyclQueue {
    shim: &'static Blas,
    queue: Object,
    plans: Recent<Transform, Arc<Plan>>,
}

pub struct Plan(&'static Dft, Object);

impl SyclContext {
    /// # Safety
    /// The handles are of that kind, and stay alive.
    pub unsafe fn new(shim: &'static Blas, is_opencl: bool, context: Object, device: Object) -> Result<Self, String> {
        let mut made = 0;
        // SAFETY: as the caller says. SYCL starts every OpenCL platform here.
        signals::preserved(|| unsafe { check((shim.zonda_onemkl_context)(is_opencl, context, device, &mut made)) })?;
        Ok(SyclContext(shim, made))
    }

    /// # Safety
    /// The queue or list belongs to this context, and outlives the result.
    pub unsafe fn queue(self, native: Object, in_order: bool) -> Result<SyclQueue, String> {
        let mut queue = 0;
        // SAFETY: as the caller says.
        unsafe { check((self.0.zonda_onemkl_queue)(self.1, native, in_order, &mut queue)) }?;
        Ok(SyclQueue { shim: self.0, queue, plans: Recent::default() })
    }
}

impl SyclQueue {
    pub fn plan(&self, transform: Transform) -> Result<Arc<Plan>, String> {
        self.plans.get(transform, || {
            let (shim, mut made) = (DFT.as_ref()?, 0);
            // SAFETY: the queue is live, and the output is writable.
            unsafe { check((shim.zonda_onemkl_plan)(self.queue, &transform, &mut made)) }?;
            Ok(Arc::new(Plan(shim, made)))
        })
    }

    /// In bytes.
    pub fn workspace(&self, call: &Factors) -> Result<usize, String> {
        let mut bytes = 0;
        // SAFETY: the queue is live, the output is writable, and no operand is read.
        unsafe { check((LAPACK.as_ref()?.zonda_onemkl_workspace)(self.queue, call, &mut bytes)) }.map(|()| bytes)
    }

    /// Work that is not BLAS's is waited for in any case.
    ///
    /// # Safety
    /// The work's memory is good until the queue has passed it, and no other thread uses the queue.
    pub unsafe fn run(&self, work: &Work, wait: bool) -> Result<(), String> {
        tracing::debug!("oneMKL runs {work:?}");
        // SAFETY: as the caller says.
        unsafe {
            match *work {
                Work::Blas(call) => check((self.shim.zonda_onemkl_call)(self.queue, &call, wait)),
                Work::Dft { transform, input, output, count, bytes } => {
                    let plan = self.plan(transform)?;
                    let run = |offset| check((plan.0.zonda_onemkl_transform)(plan.1, input + offset, output + offset));
                    (0..count).try_for_each(|index| run(index * bytes))
                }
                Work::Lapack(call) => check((LAPACK.as_ref()?.zonda_onemkl_factor)(self.queue, &call)),
                Work::Sparse(call) => check((SPARSE.as_ref()?.zonda_onemkl_multiply)(self.queue, &call)),
            }
        }
    }
}

impl Drop for SyclQueue {
    fn drop(&mut self) {
        // SAFETY: the shim made the queue. Each plan has its own copy.
        unsafe { (self.shim.zonda_onemkl_release)(self.queue) };
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // SAFETY: the shim made the plan, and has waited for each of its transforms.
        unsafe { (self.0.zonda_onemkl_release_plan)(self.1) };
    }
}
