//! A kernel and its arguments.

use std::ffi::CString;
use std::ptr;

use parking_lot::{Mutex, MutexGuard};

use crate::api::{Api, Handle, create, fetch, released};
use crate::sys::*;
use crate::{Error, Module, Result};

pub struct Kernel {
    module: Module,
    handle: Handle<_ze_kernel_handle_t>,
    name: String,
    /// Guards the arguments too. It is zero until set.
    group_size: Mutex<[u32; 3]>,
}

/// The right to set a kernel's arguments and append it. They keep their values from one use to the next, and a launch
/// takes a copy.
pub struct KernelArguments<'a> {
    kernel: &'a Kernel,
    group_size: MutexGuard<'a, [u32; 3]>,
}

impl Module {
    /// Each call gives a kernel with arguments of its own.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let unknown = || {
            let known = self.kernel_names().unwrap_or_default().join(", ");
            let detail = format!("the module has no kernel {name:?}; it has: {known}");
            Error::new("zeKernelCreate", ZE_RESULT_ERROR_INVALID_KERNEL_NAME, detail)
        };
        let text = CString::new(name).map_err(|_| unknown())?;
        let descriptor = ze_kernel_desc_t { pKernelName: text.as_ptr(), ..Tagged::new() };
        // SAFETY: the handle is live, and the name outlives the call.
        let handle = create(|out| unsafe { self.context().api().zeKernelCreate(self.handle(), &descriptor, out) })
            .map_err(|error| if error.code == ZE_RESULT_ERROR_INVALID_KERNEL_NAME { unknown() } else { error })?;
        Ok(Kernel { module: self.clone(), handle, name: name.to_owned(), group_size: Mutex::new([0; 3]) })
    }
}

impl Kernel {
    fn api(&self) -> &Api {
        self.module.context().api()
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    pub fn handle(&self) -> ze_kernel_handle_t {
        self.handle.0
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn lock(&self) -> KernelArguments<'_> {
        KernelArguments { kernel: self, group_size: self.group_size.lock() }
    }

    pub fn properties(&self) -> Result<ze_kernel_properties_t> {
        let _locked = self.lock();
        // SAFETY: the handle is live and the output is writable.
        fetch(Tagged::new(), |out| unsafe { self.api().zeKernelGetProperties(self.handle(), out) })
    }

    /// The largest group that this kernel can run in, which its use of registers may put below the device's limit.
    pub fn max_group_size(&self) -> Result<u32> {
        let properties = self.properties()?;
        let of_device = self.module.device().compute_properties()?.maxTotalGroupSize;
        let of_kernel = properties.maxNumSubgroups.saturating_mul(properties.maxSubgroupSize);
        Ok(if of_kernel == 0 { of_device } else { of_kernel.min(of_device) })
    }
}

impl<'a> KernelArguments<'a> {
    pub fn kernel(&self) -> &'a Kernel {
        self.kernel
    }

    fn set_raw(&mut self, index: u32, size: usize, value: *const u8) -> Result<()> {
        // SAFETY: the lock is held, and the callers pass null or `size` readable bytes.
        unsafe { self.kernel.api().zeKernelSetArgumentValue(self.kernel.handle(), index, size, value.cast()) }
    }

    pub fn set<T: bytemuck::NoUninit>(&mut self, index: u32, value: T) -> Result<()> {
        self.set_bytes(index, bytemuck::bytes_of(&value))
    }

    pub fn set_bytes(&mut self, index: u32, value: &[u8]) -> Result<()> {
        self.set_raw(index, value.len(), value.as_ptr())
    }

    /// The pointer may be null, or lie anywhere inside an allocation.
    pub fn set_pointer(&mut self, index: u32, pointer: *const u8) -> Result<()> {
        self.set(index, pointer as usize)
    }

    /// Gives a local-pointer argument this much memory in each group.
    pub fn set_local(&mut self, index: u32, bytes: usize) -> Result<()> {
        self.set_raw(index, bytes, ptr::null())
    }

    pub fn set_group_size(&mut self, size: [u32; 3]) -> Result<()> {
        if *self.group_size != size || size.contains(&0) {
            *self.group_size = [0; 3];
            // SAFETY: the handle is live and the lock is held.
            unsafe { self.kernel.api().zeKernelSetGroupSize(self.kernel.handle(), size[0], size[1], size[2]) }?;
            *self.group_size = size;
        }
        Ok(())
    }

    pub fn group_size(&self) -> Option<[u32; 3]> {
        Some(*self.group_size).filter(|size| size[0] != 0)
    }

    /// A group size that divides `global`, which is 1 for a prime.
    pub fn suggest_group_size(&mut self, global: [u32; 3]) -> Result<[u32; 3]> {
        let ([a, b, c], [mut x, mut y, mut z]) = (global, [0; 3]);
        // SAFETY: the handle is live and the outputs are writable.
        unsafe { self.kernel.api().zeKernelSuggestGroupSize(self.kernel.handle(), a, b, c, &mut x, &mut y, &mut z) }?;
        Ok([x, y, z])
    }

    /// Says which kinds of memory the kernel reaches through pointers that are not its arguments.
    pub fn set_indirect_access(&mut self, flags: ze_kernel_indirect_access_flags_t) -> Result<()> {
        // SAFETY: the handle is live and the lock is held.
        unsafe { self.kernel.api().zeKernelSetIndirectAccess(self.kernel.handle(), flags) }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: those who append the kernel vouch that its work is done.
        released(unsafe { self.api().zeKernelDestroy(self.handle()) });
    }
}
