//! SPIR-V to shaders, and launches of them. A pipeline is built for each shape of group when that is first launched.

use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use zonda_engine::{
    ArgumentKind, Error, Kernel, KernelInfo, Launch, NativeStream, Program, Result, Specialization, Stream,
};
use zonda_ir::Space;

use crate::abilities::poses_as;
use crate::gpu::Gpu;
use crate::memory::Block;
use crate::pipeline::Pipeline;
use crate::probe;
use crate::shader::{Arguments, Shader, Shape, Supplied, Target, multiplies_matrices};
use crate::stream::VulkanStream;

/// What [`Program::text`] shows a kernel for, if it takes any size.
const USUAL_GROUP: [u32; 3] = [256, 1, 1];

struct VulkanProgram {
    own: Vec<Arc<VulkanKernel>>,
    kernels: Vec<Arc<dyn Kernel>>,
}

pub struct VulkanKernel {
    gpu: &'static Gpu,
    target: &'static Target,
    shader: Shader,
    info: KernelInfo,
    constants: Option<Arc<Block>>,
    pipelines: Mutex<FxHashMap<Shape, Arc<Pipeline>>>,
}

pub fn build(gpu: &'static Gpu, spirv: &[u8], constants: &[Specialization]) -> Result<Arc<dyn Program>> {
    let constants: Vec<_> = constants.iter().map(|constant| (constant.id, constant.bits)).collect();
    let source = zonda_spirv::read(spirv, &constants).map_err(|error| Error::Build(error.to_string()))?;
    let mut target = gpu.target.get_or_try_init(|| probe::find_target(gpu))?;
    if source.kernels.iter().any(multiplies_matrices) {
        target = gpu.matrix_target.get_or_try_init(|| probe::with_matrices(gpu, target))?;
    }
    let own = source.kernels.into_iter().map(|kernel| VulkanKernel::new(gpu, target, kernel).map(Arc::new));
    let own = own.collect::<Result<Vec<_>>>()?;
    Ok(Arc::new(VulkanProgram { kernels: own.iter().map(|kernel| kernel.clone() as _).collect(), own }))
}

impl Program for VulkanProgram {
    fn kernels(&self) -> &[Arc<dyn Kernel>] {
        &self.kernels
    }

    fn text(&self) -> String {
        let text = |kernel: &Arc<VulkanKernel>| {
            let shape = Shape { group_size: kernel.info.required_group_size.unwrap_or(USUAL_GROUP), local_bytes: 0 };
            zonda_spirv::disassemble(&kernel.shader.write(kernel.target, shape))
        };
        self.own.iter().map(text).collect::<Vec<_>>().join("\n\n")
    }
}

impl VulkanKernel {
    pub fn new(gpu: &'static Gpu, target: &'static Target, kernel: zonda_ir::Kernel) -> Result<VulkanKernel> {
        let (name, required_group_size, limits) = (kernel.name.clone(), kernel.group_size, &gpu.abilities.properties);
        let refusal = |why: String| Error::Build(format!("kernel {name:?} cannot run through Vulkan: {why}"));
        let shader = Shader::new(kernel, target).map_err(refusal)?;
        let (local_memory_bytes, room) = (shader.bytes_in(Space::Local), limits.local_memory_bytes);
        if local_memory_bytes > room {
            return Err(refusal(format!(
                "it needs {local_memory_bytes} bytes of local memory, and the device has {room}"
            )));
        }
        let info = KernelInfo {
            name,
            arguments: shader.arguments.declared.clone(),
            required_group_size,
            max_group_size: limits.max_group_size,
            sub_group_size: shader.sub_group_size.unwrap_or(limits.simd_width),
            local_memory_bytes,
            private_memory_bytes: shader.bytes_in(Space::Private),
            spill_bytes: 0,
        };
        let constants = (!shader.constants.is_empty()).then(|| upload(gpu, &shader.constants)).transpose()?;
        let kernel = VulkanKernel { gpu, target, shader, info, constants, pipelines: Mutex::default() };
        let fits = |size: &[u32; 3]| {
            size.iter().try_fold(1u32, |all, &it| all.checked_mul(it)).is_some_and(|it| it <= limits.max_group_size)
        };
        if let Some(group_size) = required_group_size.or(poses_as("idle").then_some(USUAL_GROUP)).filter(fits)
            && kernel.info.arguments.iter().all(|argument| argument.kind != ArgumentKind::Local)
        {
            kernel.pipeline(Shape { group_size, local_bytes: 0 })?;
        }
        Ok(kernel)
    }

    fn pipeline(&self, shape: Shape) -> Result<Arc<Pipeline>> {
        let mut pipelines = self.pipelines.lock();
        if let Some(pipeline) = pipelines.get(&shape) {
            return Ok(pipeline.clone());
        }
        let pipeline = Arc::new(Pipeline::new(self.gpu, &self.shader, self.target, shape)?);
        Ok(pipelines.entry(shape).or_insert(pipeline).clone())
    }
}

fn upload(gpu: &'static Gpu, bytes: &[u8]) -> Result<Arc<Block>> {
    let block = Block::new(gpu, false, bytes.len() as u64, 256)?;
    // SAFETY: both ranges have that length, and a copy from ordinary memory is done when it returns.
    unsafe { VulkanStream::new(gpu)?.copy(block.pointer(), bytes.as_ptr(), bytes.len()) }.map(|()| Arc::new(block))
}

impl Kernel for VulkanKernel {
    fn info(&self) -> &KernelInfo {
        &self.info
    }

    unsafe fn launch(&self, stream: NativeStream, launch: &Launch<'_>) -> Result<()> {
        // SAFETY: the caller holds the stream.
        let (gpu, stream) = (self.gpu, unsafe { VulkanStream::from_native(stream) });
        let pipeline = self.pipeline(Shape { group_size: launch.group_size, local_bytes: launch.local_bytes })?;
        // A pointer may lie just past its memory.
        let past = |pointer: u64| Some(gpu.memory.find(pointer.checked_sub(1)?)?.address + 1);
        let on_device =
            |pointer| gpu.memory.find(pointer).map(|place| place.address).or_else(|| past(pointer)).unwrap_or(0);
        let mut block = self.shader.arguments.pack(launch.arguments, on_device, |what| match what {
            Supplied::Constants => Ok(self.constants.as_ref().map_or(0, |block| block.place().address)),
            Supplied::HostRanges => Ok(gpu.memory.table_address()),
            Supplied::Alarm => stream.alarm_address(),
        })?;
        let (pushed, overflow) = block.split_at_mut(self.shader.arguments.pushed_bytes as usize);
        let [groups, y, z] = launch.group_count;
        put(pushed, Arguments::GROUP_COUNT, &groups.to_le_bytes());
        if !overflow.is_empty() {
            put(pushed, Arguments::OVERFLOW, &stream.scratch(overflow)?.address.to_le_bytes());
        }
        stream.keep(pipeline.clone());
        self.constants.iter().for_each(|constants| stream.keep(constants.clone()));

        let most = gpu.abilities.max_groups_along_x;
        // SAFETY: the stream keeps what the commands need, and the caller vouches for the rest.
        stream.record(|device, commands| unsafe {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline.raw);
            for first in (0..groups).step_by(most as usize) {
                put(pushed, Arguments::FIRST_GROUP, &first.to_le_bytes());
                device.cmd_push_constants(commands, gpu.layout, vk::ShaderStageFlags::COMPUTE, 0, pushed);
                device.cmd_dispatch(commands, most.min(groups - first), y, z);
            }
        })?;
        stream.start()
    }
}

fn put(block: &mut [u8], offset: u32, bytes: &[u8]) {
    block[offset as usize..][..bytes.len()].copy_from_slice(bytes);
}
