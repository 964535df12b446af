//! A driver.

use std::ffi::CStr;
use std::ptr;
use std::sync::Arc;

use crate::api::{self, Api, Handle, fetch, list};
use crate::loader::{HandleKind, Translate};
use crate::sys::zonda::*;
use crate::sys::*;
use crate::{Device, Error, Result};

#[derive(Clone)]
pub struct Driver(Arc<Inner>);

struct Inner {
    api: Api,
    handle: Handle<_ze_driver_handle_t>,
    translate: Option<Translate>,
    api_version: ze_api_version_t,
    extensions: Vec<(String, u32)>,
    zonda: Option<Zonda>,
}

/// The extension functions of Zonda's own driver.
pub(crate) struct Zonda {
    pub engine: String,
    pub driver_text: zeZondaDriverGetText_t,
    pub module_text: zeZondaModuleGetText_t,
    pub append_callback: zeZondaCommandListAppendCallback_t,
    pub cancel_list: zeZondaCommandListSetCancelled_t,
    pub cancel_queue: zeZondaCommandQueueSetCancelled_t,
}

/// What one of Zonda's engines found.
#[derive(Clone, Debug, Default)]
pub struct EngineReport {
    /// The version of the vendor's driver beneath the engine. It may be empty.
    pub version: String,
    /// Why devices are missing.
    pub notes: Vec<String>,
}

impl Driver {
    /// The drivers behind a table that is in this process. No engine of the built-in driver starts until its devices
    /// are asked for.
    pub fn all(table: &'static Table) -> Result<Vec<Driver>> {
        Driver::handles(table)?.into_iter().map(|handle| Driver::new(table, handle, None)).collect()
    }

    pub(crate) fn handles(table: &'static Table) -> Result<Vec<ze_driver_handle_t>> {
        let api = Api { table, describer: Handle(ptr::null_mut()) };
        // SAFETY: `list` passes a count and room for that many handles.
        unsafe {
            api.zeInit(0)?;
            list(ptr::null_mut(), |count, drivers| api.zeDriverGet(count, drivers))
        }
    }

    pub(crate) fn new(
        table: &'static Table,
        handle: ze_driver_handle_t,
        translate: Option<Translate>,
    ) -> Result<Driver> {
        let mut api = Api { table, describer: Handle(ptr::null_mut()) };
        // SAFETY: the handle came from this table, and the outputs are writable.
        let (api_version, extensions) = unsafe {
            (
                fetch(0, |version| api.zeDriverGetApiVersion(handle, version))?,
                list(Default::default(), |count, items| api.zeDriverGetExtensionProperties(handle, count, items))?,
            )
        };
        if api_version >= ZE_API_VERSION_1_6 {
            api.describer = Handle(handle);
        }
        let extensions = extensions.iter().map(|extension| (text(&extension.name), extension.version)).collect();
        let mut inner = Inner { api, handle: Handle(handle), translate, api_version, extensions, zonda: None };
        if inner.extensions.iter().any(|(name, _)| name == EXTENSION) {
            inner.api.describer = Handle(handle);
            inner.zonda = Some(inner.load_zonda()?);
        }
        Ok(Driver(Arc::new(inner)))
    }

    pub(crate) fn api(&self) -> &Api {
        &self.0.api
    }

    pub(crate) fn zonda(&self, call: &'static str) -> Result<&Zonda> {
        let missing = || Error::new(call, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "only Zonda's own driver has it");
        self.0.zonda.as_ref().ok_or_else(missing)
    }

    /// The driver's own handle behind a loader's.
    pub(crate) fn own<T>(&self, kind: HandleKind, handle: *mut T) -> *mut T {
        self.0.own(kind, handle)
    }

    /// Whether a loader hands out handles of its own in place of the driver's.
    pub(crate) fn is_wrapped(&self) -> bool {
        self.own(HandleKind::Driver, self.handle()) != self.handle()
    }

    pub fn handle(&self) -> ze_driver_handle_t {
        self.0.handle.0
    }

    /// "cpu", "cuda", "opencl" or "vulkan" for Zonda's own driver, in this process or behind Intel's loader.
    pub fn engine(&self) -> Option<&str> {
        self.0.zonda.as_ref().map(|zonda| zonda.engine.as_str())
    }

    /// Starts the engine. Other drivers have nothing to report.
    pub fn engine_report(&self) -> Result<EngineReport> {
        let Some(zonda) = &self.0.zonda else { return Ok(EngineReport::default()) };
        let notes = self.0.text(zonda.driver_text, TEXT_NOTES)?.lines().map(str::to_owned).collect();
        Ok(EngineReport { version: self.0.text(zonda.driver_text, TEXT_VERSION)?, notes })
    }

    /// The major version is in the upper 16 bits.
    pub fn api_version(&self) -> ze_api_version_t {
        self.0.api_version
    }

    /// Names and versions.
    pub fn extensions(&self) -> &[(String, u32)] {
        &self.0.extensions
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.0.extensions.iter().any(|(listed, _)| listed == name)
    }

    pub fn properties(&self) -> Result<ze_driver_properties_t> {
        // SAFETY: the handle is live and the output is writable.
        fetch(Tagged::new(), |out| unsafe { self.api().zeDriverGetProperties(self.handle(), out) })
    }

    pub fn ipc_properties(&self) -> Result<ze_driver_ipc_properties_t> {
        // SAFETY: the handle is live and the output is writable.
        fetch(Tagged::new(), |out| unsafe { self.api().zeDriverGetIpcProperties(self.handle(), out) })
    }

    pub fn devices(&self) -> Result<Vec<Device>> {
        // SAFETY: `list` passes a count and room for that many handles.
        let handles = list(ptr::null_mut(), |count, out| unsafe { self.api().zeDeviceGet(self.handle(), count, out) })?;
        Ok(handles.into_iter().map(|handle| Device::new(self, handle)).collect())
    }

    pub fn extension_function(&self, name: &CStr) -> Result<*mut c_void> {
        self.0.address(name)
    }
}

impl PartialEq for Driver {
    fn eq(&self, other: &Driver) -> bool {
        self.handle() == other.handle()
    }
}

impl Inner {
    fn own<T>(&self, kind: HandleKind, handle: *mut T) -> *mut T {
        self.translate.map_or(handle, |translate| translate.own(kind, handle))
    }

    fn address(&self, name: &CStr) -> Result<*mut c_void> {
        // SAFETY: the name ends with a zero and the output is writable.
        fetch(ptr::null_mut(), |out| unsafe {
            self.api.zeDriverGetExtensionFunctionAddress(self.handle.0, name.as_ptr(), out)
        })
    }

    /// # Safety
    /// `F` is the type of a pointer to that function.
    unsafe fn function<F>(&self, name: &CStr) -> Result<F> {
        // SAFETY: as the caller says; Zonda's driver gives an error in place of a null.
        self.address(name).map(|address| unsafe { std::mem::transmute_copy(&address) })
    }

    fn load_zonda(&self) -> Result<Zonda> {
        // SAFETY: each field has the type that is named after its function.
        unsafe {
            let driver_text = self.function(c"zeZondaDriverGetText")?;
            Ok(Zonda {
                engine: self.text(driver_text, TEXT_ENGINE)?,
                driver_text,
                module_text: self.function(c"zeZondaModuleGetText")?,
                append_callback: self.function(c"zeZondaCommandListAppendCallback")?,
                cancel_list: self.function(c"zeZondaCommandListSetCancelled")?,
                cancel_queue: self.function(c"zeZondaCommandQueueSetCancelled")?,
            })
        }
    }

    fn text(&self, get: zeZondaDriverGetText_t, which: u32) -> Result<String> {
        let mut text = ptr::null();
        // SAFETY: the handle is the driver's own, and its text lasts as long as it does.
        unsafe {
            let code = get(self.own(HandleKind::Driver, self.handle.0), which, &mut text);
            self.api.finish("zeZondaDriverGetText", code, || format!("which={which}")).map(|()| api::string(text))
        }
    }
}
