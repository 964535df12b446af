//! Kernels and their arguments.

use std::ffi::CStr;
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;
use zonda_engine::{self as engine, ArgumentKind, KernelInfo, LOCAL_ALIGN};
use zonda_ze_sys::*;

use super::Module;
use crate::failure::{Failure, Result, c_string, require};
use crate::parameter::{Array, Desc, Object, Out, Parameter, Ref, check_flags};
use crate::work::Launch;

/// The most that `zeKernelSuggestGroupSize` suggests.
const USUAL_GROUP_SIZE: u32 = 256;

pub struct Kernel {
    pub module: Arc<Module>,
    code: Arc<dyn engine::Kernel>,
    /// A copy, so that setting an argument needs no virtual call.
    info: KernelInfo,
    state: Mutex<State>,
}

struct State {
    group_size: [u32; 3],
    /// The place of a local pointer holds its size until a launch lays them out.
    block: Vec<u64>,
    unset: Vec<usize>,
    indirect_access: u32,
}

impl Object for Kernel {
    type Raw = _ze_kernel_handle_t;
}

impl Kernel {
    fn max_group_size(&self) -> u32 {
        self.info.max_group_size.min(self.module.device.properties.max_group_size)
    }

    fn check_group_size(&self, size: [u32; 3]) -> Result {
        let (name, extent, limit) =
            (&self.info.name, self.module.device.properties.max_group_extent, self.max_group_size());
        let fits = (0..3).all(|axis| (1..=extent[axis]).contains(&size[axis]))
            && size.iter().map(|&side| u64::from(side)).product::<u64>() <= limit.into();
        require!(
            fits,
            ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
            "a group of {size:?}; {name} allows {limit} work-items, within {extent:?}"
        );
        let required = self.info.required_group_size.unwrap_or(size);
        require!(
            size == required,
            ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
            "a group of {size:?}; {name} requires {required:?}"
        );
        Ok(())
    }

    /// Freezes the arguments.
    #[inline]
    pub fn launch(&self, group_count: [u32; 3]) -> Result<Launch> {
        let (name, device) = (&self.info.name, &self.module.device.properties);
        let fits = (0..3).all(|axis| group_count[axis] <= device.max_group_count[axis]);
        require!(
            fits,
            ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION,
            "{group_count:?} groups; the limit is {:?}",
            device.max_group_count
        );
        let state = self.state.lock();
        require!(
            state.unset.is_empty(),
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "argument {} of {name} has not been set",
            state.unset[0]
        );
        let mut arguments = SmallVec::from_slice(&state.block);
        let mut local_bytes = 0u64;
        for argument in self.info.arguments.iter().filter(|argument| argument.kind == ArgumentKind::Local) {
            let offset = local_bytes.next_multiple_of(LOCAL_ALIGN.into());
            local_bytes = offset + std::mem::replace(&mut arguments[argument.offset as usize / 8], offset);
        }
        let (needed, limit) = (local_bytes + u64::from(self.info.local_memory_bytes), device.local_memory_bytes);
        require!(
            needed <= limit.into(),
            ZE_RESULT_ERROR_INVALID_SIZE,
            "{name} needs {needed} bytes of local memory; the device has {limit}"
        );
        Ok(Launch {
            kernel: self.code.clone(),
            group_size: state.group_size,
            group_count,
            arguments,
            local_bytes: local_bytes as u32,
            indirect_access: state.indirect_access,
            follows_addresses: self.module.follows_addresses,
        })
    }
}

pub fn zeKernelCreate(module: Ref<Module>, descriptor: Desc<ze_kernel_desc_t>, out: Out<ze_kernel_handle_t>) -> Result {
    check_flags(descriptor.flags, ZE_KERNEL_FLAG_FORCE_RESIDENCY | ZE_KERNEL_FLAG_EXPLICIT_RESIDENCY)?;
    // SAFETY: the name is part of the call's parameters.
    let name = unsafe { <&CStr>::take(descriptor.pKernelName, "pKernelName") }?;
    let unknown = || Failure::new(ZE_RESULT_ERROR_INVALID_KERNEL_NAME, format!("the module has no kernel {name:?}"));
    let code =
        module.program.kernels()[module.names.iter().position(|known| **known == *name).ok_or_else(unknown)?].clone();
    let info = code.info().clone();
    let state = Mutex::new(State {
        group_size: info.required_group_size.unwrap_or([1; 3]),
        block: vec![0; info.argument_bytes().div_ceil(8)],
        unset: (0..info.arguments.len()).collect(),
        indirect_access: 0,
    });
    let kernel = Kernel { module: module.share(), code, info, state };
    kernel.check_group_size(kernel.state.lock().group_size)?;
    out.set(kernel.into_handle())
}

pub fn zeKernelDestroy(kernel: Ref<Kernel>) -> Result {
    kernel.destroy()
}

pub fn zeKernelSetGroupSize(kernel: Ref<Kernel>, x: u32, y: u32, z: u32) -> Result {
    kernel.check_group_size([x, y, z])?;
    kernel.state.lock().group_size = [x, y, z];
    Ok(())
}

pub fn zeKernelSuggestGroupSize(
    kernel: Ref<Kernel>,
    a: u32,
    b: u32,
    c: u32,
    x: Out<u32>,
    y: Out<u32>,
    z: Out<u32>,
) -> Result {
    let global = [a, b, c];
    require!(!global.contains(&0), ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION, "the global size is {global:?}");
    let mut room = kernel.max_group_size().min(USUAL_GROUP_SIZE);
    let divisor = |axis: usize| {
        let most = room.min(kernel.module.device.properties.max_group_extent[axis]);
        let side = (1..=most).rev().find(|&side| global[axis].is_multiple_of(side)).unwrap_or(1);
        room /= side;
        side
    };
    let size = kernel.info.required_group_size.unwrap_or(std::array::from_fn(divisor));
    x.set(size[0]).and(y.set(size[1])).and(z.set(size[2]))
}

#[inline]
pub fn zeKernelSetArgumentValue(kernel: Ref<Kernel>, index: u32, size: usize, value: Array<c_void>) -> Result {
    let (name, count, index, value) = (&kernel.info.name, kernel.info.arguments.len(), index as usize, value.bytes());
    require!(
        index < count,
        ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
        "{name} has {count} arguments, so none at index {index}"
    );
    let argument = kernel.info.arguments[index];
    let (expected, local_size) = (argument.size as usize, (size as u64).to_ne_bytes());
    let bytes = if argument.kind == ArgumentKind::Local {
        let limit = kernel.module.device.properties.local_memory_bytes as usize;
        require!(
            value.is_null(),
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "argument {index} of {name} is local memory, and takes only a size"
        );
        require!(
            (1..=limit).contains(&size),
            ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
            "argument {index} of {name} may have 1 to {limit} bytes of local memory, not {size}"
        );
        &local_size
    } else {
        require!(
            size == expected,
            ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
            "argument {index} of {name} has {expected} bytes, not {size}"
        );
        if argument.kind == ArgumentKind::Pointer && value.is_null() { &[0; 8] } else { value.items(size)? }
    };
    if argument.kind == ArgumentKind::Pointer
        && let address @ 1.. = bytemuck::pod_read_unaligned::<usize>(bytes)
    {
        kernel.module.context.check_reach(&kernel.module.device, address)?;
    }
    let mut state = kernel.state.lock();
    bytemuck::cast_slice_mut(&mut state.block)[argument.offset as usize..][..expected].copy_from_slice(bytes);
    state.unset.retain(|&unset| unset != index);
    Ok(())
}

/// Outside the small profile, kernels can always reach all of their device's memory.
pub fn zeKernelSetIndirectAccess(kernel: Ref<Kernel>, flags: u32) -> Result {
    check_flags(flags, 0x7)?;
    kernel.state.lock().indirect_access = flags;
    Ok(())
}

pub fn zeKernelGetIndirectAccess(kernel: Ref<Kernel>, out: Out<u32>) -> Result {
    out.set(kernel.state.lock().indirect_access)
}

pub fn zeKernelGetProperties(kernel: Ref<Kernel>, out: Out<ze_kernel_properties_t>) -> Result {
    let info = &kernel.info;
    let ([x, y, z], sub_group_size) = (info.required_group_size.unwrap_or_default(), info.sub_group_size.max(1));
    out.fill(ze_kernel_properties_t {
        numKernelArgs: info.arguments.len() as u32,
        requiredGroupSizeX: x,
        requiredGroupSizeY: y,
        requiredGroupSizeZ: z,
        maxSubgroupSize: sub_group_size,
        maxNumSubgroups: (kernel.max_group_size() / sub_group_size).max(1),
        localMemSize: info.local_memory_bytes,
        privateMemSize: info.private_memory_bytes,
        spillMemSize: info.spill_bytes,
        ..Tagged::new()
    })
}

pub fn zeKernelGetName(kernel: Ref<Kernel>, size: Out<usize>, out: Array<c_char>) -> Result {
    out.answer_text(&size, &c_string(&kernel.info.name))
}
