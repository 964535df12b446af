//! A module: compiled code for one device.

use std::ffi::CString;
use std::ptr;
use std::sync::Arc;

use crate::api::{self, Api, Handle, create, list, released};
use crate::loader::HandleKind;
use crate::sys::*;
use crate::{Context, Device, Error, Result};

const CREATE: &str = "zeModuleCreate";

#[derive(Clone)]
pub struct Module(Arc<Inner>);

struct Inner {
    context: Context,
    device: Device,
    handle: Handle<_ze_module_handle_t>,
    log: String,
}

impl Module {
    /// `constants` are the ids of specialisation constants and their bits, zero-extended. A failure carries the log.
    pub fn from_spirv(
        context: &Context,
        device: &Device,
        spirv: &[u8],
        options: &str,
        constants: &[(u32, u64)],
    ) -> Result<Module> {
        let options = CString::new(options).map_err(|_| Error::argument(CREATE, "the options hold a zero byte"))?;
        let ids: Vec<u32> = constants.iter().map(|constant| constant.0).collect();
        // The driver reads as many bytes as the constant has, and all our targets are little-endian.
        let mut values: Vec<*const c_void> = constants.iter().map(|(_, bits)| ptr::from_ref(bits).cast()).collect();
        let specialised = ze_module_constants_t {
            numConstants: ids.len() as u32,
            pConstantIds: ids.as_ptr(),
            pConstantValues: values.as_mut_ptr(),
        };
        let descriptor = ze_module_desc_t {
            format: ZE_MODULE_FORMAT_IL_SPIRV,
            pBuildFlags: options.as_ptr(),
            pConstants: if ids.is_empty() { ptr::null() } else { &specialised },
            ..Tagged::new()
        };
        Module::new(context, device, spirv, descriptor)
    }

    /// From what [`Module::native_binary`] gave, for the same kind of device and driver.
    pub fn from_native(context: &Context, device: &Device, binary: &[u8]) -> Result<Module> {
        let descriptor =
            ze_module_desc_t { format: ZE_MODULE_FORMAT_NATIVE, pBuildFlags: c"".as_ptr(), ..Tagged::new() };
        Module::new(context, device, binary, descriptor)
    }

    fn new(context: &Context, device: &Device, input: &[u8], descriptor: ze_module_desc_t) -> Result<Module> {
        let (api, target) = (context.api(), context.device_handle(CREATE, device)?);
        let descriptor = ze_module_desc_t { inputSize: input.len(), pInputModule: input.as_ptr(), ..descriptor };
        let mut log = ptr::null_mut();
        // A loader that wraps handles leaves the log of a failed build unwrapped, and then crashes on it. There the
        // driver's description of its last error has to do.
        let wanted = if context.driver().is_wrapped() { ptr::null_mut() } else { &raw mut log };
        // SAFETY: the handles are live, and all that the descriptor points to outlives the call.
        let created = create(|out| unsafe { api.zeModuleCreate(context.handle(), target, &descriptor, out, wanted) });
        let log = take_log(api, log);
        match created {
            Ok(handle) => Ok(Module(Arc::new(Inner { context: context.clone(), device: device.clone(), handle, log }))),
            Err(error) if log.is_empty() => Err(error),
            Err(error) => Err(Error { detail: log, ..error }),
        }
    }

    pub fn context(&self) -> &Context {
        &self.0.context
    }

    pub fn device(&self) -> &Device {
        &self.0.device
    }

    pub fn handle(&self) -> ze_module_handle_t {
        self.0.handle.0
    }

    /// Warnings from the build.
    pub fn log(&self) -> &str {
        &self.0.log
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let api = self.context().api();
        // SAFETY: `list` passes a count and room for that many names, which last as long as the module.
        unsafe {
            let names = list(ptr::null(), |count, out| api.zeModuleGetKernelNames(self.handle(), count, out))?;
            Ok(names.into_iter().map(|name| api::string(name)).collect())
        }
    }

    pub fn native_binary(&self) -> Result<Vec<u8>> {
        // SAFETY: `bytes` passes a size and room for that many bytes.
        api::bytes(|size, out| unsafe { self.context().api().zeModuleGetNativeBinary(self.handle(), size, out) })
    }

    /// The generated code, which only Zonda's own driver shows.
    pub fn text(&self) -> Result<Option<String>> {
        const CALL: &str = "zeZondaModuleGetText";
        let driver = self.context().driver();
        let Ok(zonda) = driver.zonda(CALL) else { return Ok(None) };
        let mut text = ptr::null();
        // SAFETY: the handle is the driver's own, and its text lasts as long as the module.
        unsafe {
            let code = (zonda.module_text)(driver.own(HandleKind::Module, self.handle()), &mut text);
            driver.api().finish(CALL, code, String::new).map(|()| Some(api::string(text)))
        }
    }
}

fn take_log(api: &Api, log: ze_module_build_log_handle_t) -> String {
    if log.is_null() {
        return String::new();
    }
    // SAFETY: the log is live until it is destroyed here, and `bytes` passes a size and room for that many bytes.
    let bytes = unsafe {
        let bytes = api::bytes(|size, out| api.zeModuleBuildLogGetString(log, size, out.cast()));
        released(api.zeModuleBuildLogDestroy(log));
        bytes.unwrap_or_default()
    };
    String::from_utf8_lossy(&bytes).replace('\0', "").trim().to_owned()
}

impl Drop for Inner {
    fn drop(&mut self) {
        // SAFETY: every kernel holds the module, so none is left.
        released(unsafe { self.context.api().zeModuleDestroy(self.handle.0) });
    }
}
