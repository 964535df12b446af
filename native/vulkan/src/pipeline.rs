//! A shader as the driver has compiled it. What it compiles is kept on disk.

use ash::vk;
use zonda_engine::{Error, Result};
use zonda_vendor::{cache, signals};

use crate::gpu::{Gpu, call};
use crate::shader::{Shader, Shape, Target};

pub struct Pipeline {
    gpu: &'static Gpu,
    pub raw: vk::Pipeline,
}

impl Pipeline {
    pub fn new(gpu: &'static Gpu, shader: &Shader, target: &Target, shape: Shape) -> Result<Pipeline> {
        let (abilities, words) = (gpu.abilities, shader.write(target, shape));
        let mut stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if shader.has_full_sub_groups(shape) {
            stage.flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
        }
        if let Some(size) = shader.sub_group_size.filter(|_| abilities.sub_groups_vary) {
            required.required_subgroup_size = size;
            stage = stage.push_next(&mut required);
        }

        let maker = (&abilities.driver, &abilities.properties.name, abilities.cache_key, shader.sub_group_size);
        let key = [format!("vulkan {maker:?}\0").as_bytes(), bytemuck::cast_slice(&words)].concat();
        let saved = cache::get().and_then(|cache| cache.load(&key));
        if saved.is_some() {
            tracing::debug!("A pipeline for {} came from the cache", abilities.properties.name);
        }
        // SAFETY: the shader is valid for what the GPU was opened with, and the driver itself wrote the saved bytes.
        unsafe {
            let info = vk::PipelineCacheCreateInfo::default().initial_data(saved.as_deref().unwrap_or_default());
            let compiled = call!(gpu, create_pipeline_cache(&info, None))?;
            let made = signals::preserved(|| Pipeline::create(gpu, &words, stage, compiled));
            if let Some(cache) = cache::get().filter(|_| made.is_ok() && saved.is_none())
                && let Ok(bytes) = gpu.device.get_pipeline_cache_data(compiled)
                && let Err(error) = cache.store(&key, &bytes)
            {
                tracing::debug!("A pipeline was not cached: {error}");
            }
            gpu.device.destroy_pipeline_cache(compiled, None);
            made.map_err(|error| if let Error::Failed(log) = error { Error::Build(log) } else { error })
        }
    }

    unsafe fn create(
        gpu: &'static Gpu,
        words: &[u32],
        stage: vk::PipelineShaderStageCreateInfo<'_>,
        cache: vk::PipelineCache,
    ) -> Result<Pipeline> {
        // SAFETY: as for the caller. A pipeline does not need its module once it is made.
        unsafe {
            let module = call!(gpu, create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None))?;
            let info = vk::ComputePipelineCreateInfo::default().stage(stage.module(module)).layout(gpu.layout);
            let made = gpu.device.create_compute_pipelines(cache, &[info], None);
            gpu.device.destroy_shader_module(module, None);
            Ok(Pipeline { gpu, raw: made.map_err(|(_, status)| gpu.error("create_compute_pipelines", status))?[0] })
        }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // SAFETY: a stream holds it until its commands are done.
        unsafe { self.gpu.device.destroy_pipeline(self.raw, None) }
    }
}
