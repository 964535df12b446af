//! A device's context, which lasts as long as the process.

use std::ptr;

use once_cell::sync::OnceCell;
use zonda_engine::Result;
use zonda_vendor::signals;

use crate::api::{Api, Handle, create};
use crate::memory::Memory;

const CONTEXT_PLATFORM: usize = 0x1084;

pub struct Context {
    pub api: &'static Api,
    pub platform: Handle,
    pub device: Handle,
    pub is_cpu: bool,
    pub is_pocl: bool,
    pub memory: Memory,
    /// Made on first use, since listing a device should not start it.
    pub handle: OnceCell<Handle>,
}

impl Context {
    pub fn handle(&self) -> Result<Handle> {
        let properties = [CONTEXT_PLATFORM, self.platform.0, 0];
        // SAFETY: the properties end with a zero, and there is one device.
        let create = || unsafe {
            create!(self.api, clCreateContext(properties.as_ptr(), 1, &self.device, ptr::null(), ptr::null()))
        };
        self.handle.get_or_try_init(|| signals::preserved(create)).copied()
    }
}
