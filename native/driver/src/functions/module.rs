//! Modules and build logs.

use std::ffi::{CStr, CString};
use std::sync::{Arc, OnceLock};

use zonda_engine::{Program, Specialization};
use zonda_ze_sys::*;

use super::Context;
use crate::binary::Contents;
use crate::engines::Device;
use crate::failure::{Failure, Result, c_string, contained, require};
use crate::parameter::{Array, Desc, Object, Out, Parameter, Ref};
use crate::{small, spirv};

pub struct Module {
    pub context: Arc<Context>,
    pub device: Arc<Device>,
    pub program: Arc<dyn Program>,
    /// Those of the program's kernels, in order.
    pub names: Vec<CString>,
    /// In the small profile, whether its code makes pointers of numbers.
    pub follows_addresses: bool,
    contents: Contents,
    text: OnceLock<CString>,
}

pub struct BuildLog(CString);

impl Object for Module {
    type Raw = _ze_module_handle_t;
}

impl Object for BuildLog {
    type Raw = _ze_module_build_log_handle_t;
}

/// Copies what the descriptor points to.
fn contents(descriptor: &ze_module_desc_t, device: &Device) -> Result<Contents> {
    // SAFETY: the descriptor's pointers are part of the call's parameters.
    let (input, options, constants) = unsafe {
        let options = (!descriptor.pBuildFlags.is_null()).then(|| CStr::from_ptr(descriptor.pBuildFlags));
        (
            Array::take(descriptor.pInputModule, "pInputModule")?,
            options.unwrap_or_default(),
            descriptor.pConstants.as_ref(),
        )
    };
    require!(descriptor.inputSize > 0, ZE_RESULT_ERROR_INVALID_SIZE, "the module is empty");
    let input = input.items(descriptor.inputSize)?;
    match descriptor.format {
        ZE_MODULE_FORMAT_NATIVE => Ok(Contents::read(input, device)?),
        ZE_MODULE_FORMAT_IL_SPIRV => Ok(Contents::Spirv {
            bytes: input.to_vec(),
            options: options.to_string_lossy().into_owned(),
            constants: constants.map_or(Ok(Vec::new()), |constants| specializations(constants, input))?,
        }),
        other => Err(Failure::new(ZE_RESULT_ERROR_INVALID_ENUMERATION, format!("there is no module format {other}"))),
    }
}

/// Only the module knows how many bytes each value has.
fn specializations(constants: &ze_module_constants_t, module: &[u8]) -> Result<Vec<Specialization>> {
    let (count, sizes) = (constants.numConstants as usize, spirv::constant_sizes(module));
    // SAFETY: the arrays are part of the call's parameters.
    let (ids, values) = unsafe {
        (
            Array::take(constants.pConstantIds, "pConstantIds")?,
            Array::take(constants.pConstantValues, "pConstantValues")?,
        )
    };
    let specialization = |(&id, &value): (&u32, &*const c_void)| {
        let bytes = sizes.get(&id).copied().unwrap_or(0);
        require!(bytes > 0, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "the module has no specialisation constant {id}");
        let mut bits = [0; 8];
        // SAFETY: the client passes a value of the constant's own size.
        let value = unsafe { Array::take(value, "a constant's value") }?.bytes();
        bits[..bytes as usize].copy_from_slice(value.items(bytes as usize)?);
        Ok(Specialization { id, bits: u64::from_le_bytes(bits), bytes })
    };
    ids.items(count)?.iter().zip(values.items(count)?).map(specialization).collect()
}

fn build(context: Arc<Context>, device: Arc<Device>, descriptor: &ze_module_desc_t) -> Result<Module> {
    let contents = contents(descriptor, &device)?;
    let program = device.engine.build(contents.source())?;
    let limit = device.properties.max_argument_bytes as usize;
    for info in program.kernels().iter().map(|kernel| kernel.info()) {
        let (name, bytes) = (&info.name, info.argument_bytes());
        require!(
            bytes <= limit,
            ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
            "{name} has {bytes} bytes of arguments; the limit is {limit}"
        );
    }
    let names = program.kernels().iter().map(|kernel| c_string(&kernel.info().name)).collect();
    let follows_addresses =
        small::is_on() && matches!(&contents, Contents::Spirv { bytes, .. } if spirv::makes_pointers(bytes));
    Ok(Module { context, device, program, names, follows_addresses, contents, text: OnceLock::new() })
}

pub fn zeModuleCreate(
    context: Ref<Context>,
    device: Ref<Device>,
    descriptor: Desc<ze_module_desc_t>,
    out: Out<ze_module_handle_t>,
    log: Option<Out<ze_module_build_log_handle_t>>,
) -> Result {
    let built = contained(|| build(context.share(), context.member(&device)?, &descriptor));
    if let Some(log) = log {
        let text = built.as_ref().map_or_else(|failure| failure.text.as_str(), |module| module.program.log());
        log.set(BuildLog(c_string(text)).into_handle())?;
    }
    out.set(built?.into_handle())
}

pub fn zeModuleDestroy(module: Ref<Module>) -> Result {
    module.destroy()
}

pub fn zeModuleGetNativeBinary(module: Ref<Module>, size: Out<usize>, out: Array<u8>) -> Result {
    let own = module.program.native_binary().map(Contents::Native);
    out.answer(&size, &own.as_ref().unwrap_or(&module.contents).write(&module.device), Out::set)
}

pub fn zeModuleGetKernelNames(module: Ref<Module>, count: Out<u32>, out: Array<*const c_char>) -> Result {
    out.answer(&count, &module.names.iter().map(|name| name.as_ptr()).collect::<Vec<_>>(), Out::set)
}

/// A module with imports does not build.
pub fn zeModuleGetProperties(_: Ref<Module>, out: Out<ze_module_properties_t>) -> Result {
    out.fill(Tagged::new())
}

pub fn zeZondaModuleGetText(module: Ref<Module>, out: Out<*const c_char>) -> Result {
    out.set(module.text.get_or_init(|| c_string(&module.program.text())).as_ptr())
}

pub fn zeModuleBuildLogGetString(log: Ref<BuildLog>, size: Out<usize>, out: Array<c_char>) -> Result {
    out.answer_text(&size, &log.0)
}

pub fn zeModuleBuildLogDestroy(log: Ref<BuildLog>) -> Result {
    log.destroy()
}
