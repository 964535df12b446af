//! One GPU's primary context, which CUDA libraries in the process share with us.

use std::sync::OnceLock;

use zonda_engine::{Error, Result};

use crate::api::{self, Api, CUcontext, CUdevice, CUresult, TensorMaps};
use crate::event::Events;

/// Lives as long as the process.
pub struct Gpu {
    pub api: &'static Api,
    pub tensor_maps: Option<&'static TensorMaps>,
    pub device: CUdevice,
    /// Whether shared memory can be moved ahead of its use, which Windows does not allow.
    pub prefetches: bool,
    pub events: Events,
    context: OnceLock<CUcontext>,
    lost: OnceLock<String>,
}

/// Calls the driver for a GPU, and gives a `Result`. It must stand in an `unsafe` block.
macro_rules! call {
    ($gpu:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $gpu.check(stringify!($name), ($gpu.api.$name)($($argument),*))
    };
}

pub(crate) use call;

impl Gpu {
    pub fn new(api: &'static Api, tensor_maps: Option<&'static TensorMaps>, device: CUdevice) -> Gpu {
        Gpu {
            api,
            tensor_maps,
            device,
            prefetches: false,
            events: Events::default(),
            context: OnceLock::new(),
            lost: OnceLock::new(),
        }
    }

    /// Makes the context current on this thread. The first call creates it, which is slow.
    #[inline]
    pub fn enter(&self) -> Result<CUcontext> {
        let context = match self.context.get() {
            Some(&context) => context,
            None => {
                let mut context = CUcontext::default();
                // SAFETY: the output is writable. Threads that race here are given the same context.
                unsafe { call!(self, cuDevicePrimaryCtxRetain(&mut context, self.device)) }?;
                *self.context.get_or_init(|| context)
            }
        };
        // SAFETY: the context is never released.
        unsafe { call!(self, cuCtxSetCurrent(context)) }.map(|()| context)
    }

    pub fn status(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |why| Err(Error::Lost(why.clone())))
    }

    #[inline]
    pub fn check(&self, call: &str, status: CUresult) -> Result<()> {
        if status == api::CUDA_SUCCESS { Ok(()) } else { Err(self.error(call, status)) }
    }

    #[cold]
    fn error(&self, call: &str, status: CUresult) -> Error {
        let text = self.api.describe(call, status);
        if api::STICKY.contains(&status) {
            self.lost.get_or_init(|| text.clone());
        }
        self.status().err().unwrap_or(if status == api::CUDA_ERROR_OUT_OF_MEMORY {
            Error::OutOfDeviceMemory
        } else {
            Error::Failed(text)
        })
    }

    /// Destroys an object. If that fails the device is lost, which the next call reports.
    ///
    /// # Safety
    /// `destroy` suits `object`, which is not used again.
    pub unsafe fn release<T>(&self, destroy: unsafe extern "system" fn(T) -> CUresult, object: T) {
        // SAFETY: as the caller says.
        drop(self.enter().and_then(|_| self.check("a release", unsafe { destroy(object) })));
    }
}
