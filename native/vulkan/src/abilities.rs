//! What a GPU offers, and which of that Zonda uses.

use std::ffi::{CStr, FromBytesUntilNulError};

use ash::{Entry, Instance, amd, ext, khr, nv, vk};
use zonda_engine::{DeviceKind, Properties};
use zonda_ir::MatrixUnit;
use zonda_math::{Floats, Hardware};
use zonda_vendor::settings;

use crate::matrices;
use crate::memory::{HOST_ADDRESS_BITS, memory_type};
use crate::shader::Target;

/// For tests: `moltenvk` and `integrated` withhold what Apple's GPUs and Intel's integrated ones lack, and `inexact` spoils
/// quotients and roots. `idle` is for a driver that runs nothing: there is no probe, and each kernel gets a pipeline at once.
/// `matrices` uses the software driver's cooperative matrices, and `misplaced` takes them for another unit's.
const POSE_SETTING: &str = "zonda.vulkan.pose";
pub(crate) const AMD: u32 = 0x1002;
pub(crate) const NVIDIA: u32 = 0x10de;
const APPLE: u32 = 0x106b;
const MAX_ARGUMENT_BYTES: u32 = 4096;
const MAX_PUSH_CONSTANT_BYTES: u32 = 256;
/// Narrower sub-groups, where there is a choice, would limit the size of groups.
const LEAST_SUB_GROUP: u32 = 16;

pub struct Abilities {
    pub instance: &'static Instance,
    pub physical: vk::PhysicalDevice,
    pub properties: Properties,
    /// What the driver promises. The [probe](crate::probe) may find more.
    pub target: Target,
    pub matrix_unit: Option<MatrixUnit>,
    pub driver: String,
    /// Changes whenever what the driver has compiled is no longer good.
    pub cache_key: [u8; 16],
    pub queue_family: u32,
    /// 0 if the queue has no clock.
    pub timestamp_bits: u32,
    pub nanos_per_tick: f64,
    pub max_groups_along_x: u32,
    /// Whether a pipeline must say which size of sub-group it is for.
    pub sub_groups_vary: bool,
    pub is_portability_subset: bool,
}

/// What a driver says of a GPU. The parts of extensions that it lacks are zero.
#[derive(Default)]
struct Offer {
    general: vk::PhysicalDeviceProperties,
    v11: vk::PhysicalDeviceVulkan11Properties<'static>,
    v12: vk::PhysicalDeviceVulkan12Properties<'static>,
    sizes: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    amd: vk::PhysicalDeviceShaderCorePropertiesAMD<'static>,
    nvidia: vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV<'static>,
    features: Features,
    extensions: Vec<vk::ExtensionProperties>,
    matrices: Vec<vk::CooperativeMatrixPropertiesKHR<'static>>,
}

#[derive(Default)]
pub struct Features {
    core: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    sizes: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    reconvergence: vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR<'static>,
    matrices: vk::PhysicalDeviceCooperativeMatrixFeaturesKHR<'static>,
}

impl Features {
    /// Links the parts that belong to the core and to these extensions.
    pub fn chain(&mut self, has: impl Fn(&CStr) -> bool) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut all = vk::PhysicalDeviceFeatures2::default().features(self.core);
        all = all.push_next(&mut self.v11).push_next(&mut self.v12);
        if has(ext::subgroup_size_control::NAME) {
            all = all.push_next(&mut self.sizes);
        }
        if has(ext::shader_atomic_float::NAME) {
            all = all.push_next(&mut self.atomics);
        }
        if has(khr::shader_maximal_reconvergence::NAME) {
            all = all.push_next(&mut self.reconvergence);
        }
        if has(khr::cooperative_matrix::NAME) {
            all = all.push_next(&mut self.matrices);
        }
        all
    }
}

fn text(name: Result<&CStr, FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

pub fn poses_as(word: &str) -> bool {
    settings::word(POSE_SETTING).is_some_and(|words| words.split(',').any(|it| it.trim() == word))
}

impl Offer {
    fn of(entry: &Entry, instance: &Instance, physical: vk::PhysicalDevice) -> Result<Offer, String> {
        let mut offer = Offer::default();
        // SAFETY: the GPU is this instance's, and it is asked only about versions and extensions that it has.
        unsafe {
            offer.general = instance.get_physical_device_properties(physical);
            let version = offer.general.api_version;
            if version < vk::API_VERSION_1_2 {
                return Err(format!("it has Vulkan 1.{}, and needs 1.2", vk::api_version_minor(version)));
            }
            offer.extensions = instance.enumerate_device_extension_properties(physical).map_err(|it| it.to_string())?;
            let has = |name: &CStr| offer.extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
            let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut offer.v11).push_next(&mut offer.v12);
            if has(ext::subgroup_size_control::NAME) {
                all = all.push_next(&mut offer.sizes);
            }
            if has(amd::shader_core_properties::NAME) {
                all = all.push_next(&mut offer.amd);
            }
            if has(nv::shader_sm_builtins::NAME) {
                all = all.push_next(&mut offer.nvidia);
            }
            instance.get_physical_device_properties2(physical, &mut all);
            let mut features = offer.features.chain(has);
            instance.get_physical_device_features2(physical, &mut features);
            offer.features.core = features.features;
            if offer.features.matrices.cooperative_matrix == vk::TRUE {
                let offers = Box::leak(Box::new(khr::cooperative_matrix::Instance::new(entry, instance)));
                offer.matrices = offers.get_physical_device_cooperative_matrix_properties(physical).unwrap_or_default();
            }
        }
        if poses_as("moltenvk") {
            offer.withhold_what_moltenvk_lacks();
        }
        if poses_as("integrated") {
            offer.features.v12.shader_shared_int64_atomics = vk::FALSE;
        }
        offer.lack().map_or(Ok(offer), |lack| Err(format!("its driver lacks {lack}")))
    }

    fn withhold_what_moltenvk_lacks(&mut self) {
        self.features.core.shader_float64 = vk::FALSE;
        self.features.v12.shader_buffer_int64_atomics = vk::FALSE;
        self.features.reconvergence.shader_maximal_reconvergence = vk::FALSE;
        self.v12.shader_denorm_preserve_float16 = vk::FALSE;
        self.v12.shader_denorm_preserve_float32 = vk::FALSE;
    }

    fn lack(&self) -> Option<String> {
        let Features { core, v11, v12, .. } = &self.features;
        let needs = [
            ("bufferDeviceAddress", v12.buffer_device_address),
            ("timelineSemaphore", v12.timeline_semaphore),
            ("shaderInt8", v12.shader_int8),
            ("shaderInt16", core.shader_int16),
            ("shaderInt64", core.shader_int64),
            ("storageBuffer8BitAccess", v12.storage_buffer8_bit_access),
            ("storageBuffer16BitAccess", v11.storage_buffer16_bit_access),
            ("shaderSignedZeroInfNanPreserveFloat32", self.v12.shader_signed_zero_inf_nan_preserve_float32),
            ("shaderRoundingModeRTEFloat32", self.v12.shader_rounding_mode_rte_float32),
        ];
        let lacking = Vec::from_iter(needs.into_iter().filter(|need| need.1 == vk::FALSE).map(|need| need.0));
        (!lacking.is_empty()).then(|| lacking.join(", "))
    }

    fn is_moltenvk(&self) -> bool {
        self.v12.driver_id == vk::DriverId::MOLTENVK
    }

    fn is_integrated(&self) -> bool {
        self.general.device_type == vk::PhysicalDeviceType::INTEGRATED_GPU || poses_as("integrated")
    }

    fn sub_groups_vary(&self) -> bool {
        self.features.sizes.subgroup_size_control == vk::TRUE
            && self.sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE)
            && self.sizes.min_subgroup_size < self.sizes.max_subgroup_size
    }

    fn sub_group_sizes(&self) -> Vec<u32> {
        let operations = vk::SubgroupFeatureFlags::BASIC | vk::SubgroupFeatureFlags::SHUFFLE;
        // On other makers' GPUs, MoltenVK states a size that Metal does not keep to.
        let is_usable = (!self.is_moltenvk() || self.general.vendor_id == APPLE)
            && self.features.sizes.compute_full_subgroups == vk::TRUE
            && self.v11.subgroup_supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
            && self.v11.subgroup_supported_operations.contains(operations);
        let (least, most) = match self.sub_groups_vary() {
            true => (self.sizes.min_subgroup_size.max(LEAST_SUB_GROUP), self.sizes.max_subgroup_size),
            false => (self.v11.subgroup_size, self.v11.subgroup_size),
        };
        (0..8).map(|power| 1 << power).filter(|size| is_usable && (least.min(most)..=most).contains(size)).collect()
    }

    fn matrix_unit(&self) -> Option<MatrixUnit> {
        let has_float8 = self.extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(c"VK_EXT_shader_float8"));
        let v12 = &self.features.v12;
        let has_the_rest = v12.shader_float16 & v12.vulkan_memory_model & v12.vulkan_memory_model_device_scope;
        matrices::usual_unit(&self.general, has_float8).filter(|&unit| {
            has_the_rest == vk::TRUE
                && self.sub_group_sizes().contains(&unit.lanes())
                && matrices::is_offered(unit, &self.matrices)
        })
    }

    fn target(&self, ordinal: usize) -> Target {
        let (Features { core, v12: features, atomics, reconvergence, .. }, it) = (&self.features, &self.v12);
        let int64_atomics = features.shader_buffer_int64_atomics;
        // Some drivers want each mode set for all widths or for none, so it is set even for those that are not used.
        let rounding = [
            it.shader_signed_zero_inf_nan_preserve_float16 & it.shader_rounding_mode_rte_float16,
            vk::TRUE,
            it.shader_signed_zero_inf_nan_preserve_float64 & it.shader_rounding_mode_rte_float64,
        ];
        let keeping =
            [it.shader_denorm_preserve_float16, it.shader_denorm_preserve_float32, it.shader_denorm_preserve_float64];
        let widths =
            |flags: [u32; 3]| Vec::from_iter((0..3).filter(|&at| flags[at] & rounding[at] != 0).map(|at| 16 << at));
        let subnormal_widths = widths(keeping);
        let floats = |width| Floats { keeps_subnormals: subnormal_widths.contains(&width), fuses: false };
        Target {
            hardware: Hardware {
                single: floats(32),
                double: floats(64),
                converts_halves: features.shader_float16 == vk::TRUE && subnormal_widths.contains(&16),
            },
            // Atomic sums of doubles are made of atomics on longs.
            doubles: core.shader_float64 & int64_atomics & rounding[2] == vk::TRUE,
            float_widths: widths(rounding),
            subnormal_widths,
            int64_atomics: int64_atomics == vk::TRUE,
            local_int64_atomics: int64_atomics & features.shader_shared_int64_atomics == vk::TRUE,
            float_atomic_add: atomics.shader_buffer_float32_atomic_add == vk::TRUE,
            sub_group_sizes: self.sub_group_sizes(),
            reconverges: reconvergence.shader_maximal_reconvergence == vk::TRUE,
            push_constant_bytes: self.general.limits.max_push_constants_size.min(MAX_PUSH_CONSTANT_BYTES) / 8 * 8,
            // A GPU's addresses have 48 bits, and some have their sign extended.
            address_bias: (ordinal as u64 + 1) << (HOST_ADDRESS_BITS + 1),
            matrix_unit: None,
            old_software: false,
            software: self.general.device_type == vk::PhysicalDeviceType::CPU,
            fuses_products_with_zero: self.is_moltenvk() || poses_as("moltenvk"),
            needs_no_contraction: !self.is_moltenvk(),
            divides_longs_slowly: self.general.vendor_id != NVIDIA,
            masks_conditions: self.general.vendor_id == AMD || self.general.device_type == vk::PhysicalDeviceType::CPU,
            inexact: poses_as("inexact"),
        }
    }

    /// Vulkan has no property for it, so for other makers this is a guess.
    fn compute_units(&self) -> u32 {
        let amd = &self.amd;
        let known = amd.shader_engine_count * amd.shader_arrays_per_engine_count * amd.compute_units_per_shader_array;
        match (known + self.nvidia.shader_sm_count, self.general.device_type) {
            (0, vk::PhysicalDeviceType::CPU) => std::thread::available_parallelism().map_or(1, |it| it.get() as u32),
            (0, vk::PhysicalDeviceType::DISCRETE_GPU) => 32,
            (0, _) => 8,
            (known, _) => known,
        }
    }

    fn properties(&self, target: &Target, memory_bytes: u64) -> Properties {
        let (general, limits) = (&self.general, &self.general.limits);
        let software = general.device_type == vk::PhysicalDeviceType::CPU;
        let simd_width = target.sub_group_sizes.first().copied().unwrap_or(self.v11.subgroup_size);
        let by_sub_groups = self.sub_groups_vary().then(|| self.sizes.max_compute_workgroup_subgroups * simd_width);
        // Every group is launched along x.
        let max_group_size = [limits.max_compute_work_group_size[0], 1024].into_iter().chain(by_sub_groups);
        let max_group_size = max_group_size.fold(limits.max_compute_work_group_invocations, u32::min);
        let [_, y, z] = limits.max_compute_work_group_count;
        Properties {
            name: text(general.device_name_as_c_str()),
            kind: DeviceKind::Gpu,
            integrated: self.is_integrated(),
            software,
            vendor_id: general.vendor_id,
            device_id: general.device_id,
            uuid: self.v11.device_uuid,
            compute_units: self.compute_units(),
            simd_width,
            threads_per_unit: if software { 1 } else { 32 },
            clock_mhz: 0,
            max_group_size,
            max_group_extent: [max_group_size; 3],
            max_group_count: [i32::MAX as u32, y, z],
            local_memory_bytes: limits.max_compute_shared_memory_size,
            sub_group_sizes: target.sub_group_sizes.clone(),
            max_argument_bytes: MAX_ARGUMENT_BYTES,
            fp16: true,
            fp64: target.doubles,
            int64_atomics: target.int64_atomics,
            software_subnormals: !target.software && !target.hardware.single.keeps_subnormals,
            matrix_unit: self.matrix_unit().map_or(0, |unit| unit as u8),
            lacks_local_int64_atomics: !target.local_int64_atomics,
            float_atomic_add: true,
            memory_bytes,
            max_allocation_bytes: self.v11.max_memory_allocation_size.min(memory_bytes),
            cache_bytes: 0,
            system_pointers: false,
            asynchronous: true,
        }
    }
}

impl Abilities {
    /// The error names the GPU, and says why it is left out.
    pub fn of(
        entry: &Entry,
        instance: &'static Instance,
        physical: vk::PhysicalDevice,
        ordinal: usize,
    ) -> Result<Abilities, String> {
        // SAFETY: the GPU is this instance's.
        let (general, memory, families) = unsafe {
            (
                instance.get_physical_device_properties(physical),
                instance.get_physical_device_memory_properties(physical),
                instance.get_physical_device_queue_family_properties(physical),
            )
        };
        let left_out = |why| format!("{} is left out: {why}", text(general.device_name_as_c_str()));
        let offer = Offer::of(entry, instance, physical).map_err(left_out)?;
        // A queue that draws nothing leaves the desktop its own.
        let (queue_family, family) = (0..)
            .zip(families)
            .filter(|(_, it)| it.queue_flags.contains(vk::QueueFlags::COMPUTE))
            .min_by_key(|(_, it)| (it.timestamp_valid_bits == 0, it.queue_flags.contains(vk::QueueFlags::GRAPHICS)))
            .ok_or_else(|| left_out("it has no queue for computing".into()))?;
        // An integrated GPU works in the host's memory, and what it has to itself may be very little.
        let heap =
            memory_type(&memory, u32::MAX, offer.is_integrated()).map(|it| memory.memory_types[it as usize].heap_index);
        let memory_bytes = heap.map_or(0, |heap| memory.memory_heaps[heap as usize].size);
        let target = offer.target(ordinal);
        let is_subset =
            |it: &vk::ExtensionProperties| it.extension_name_as_c_str() == Ok(khr::portability_subset::NAME);
        Ok(Abilities {
            instance,
            physical,
            properties: offer.properties(&target, memory_bytes),
            target,
            matrix_unit: offer.matrix_unit(),
            driver: format!("{} {}", text(offer.v12.driver_name_as_c_str()), text(offer.v12.driver_info_as_c_str())),
            cache_key: general.pipeline_cache_uuid,
            queue_family,
            timestamp_bits: family.timestamp_valid_bits,
            nanos_per_tick: general.limits.timestamp_period.into(),
            max_groups_along_x: general.limits.max_compute_work_group_count[0],
            sub_groups_vary: offer.sub_groups_vary(),
            is_portability_subset: offer.extensions.iter().any(is_subset),
        })
    }

    /// The features and extensions to open the GPU with.
    pub fn wanted(&self) -> (Features, Vec<&'static CStr>) {
        let (target, has_matrices) = (&self.target, self.matrix_unit.is_some());
        let core = vk::PhysicalDeviceFeatures::default().shader_int16(true).shader_int64(true);
        let features = Features {
            core: core.shader_float64(self.properties.fp64),
            v11: vk::PhysicalDeviceVulkan11Features::default().storage_buffer16_bit_access(true),
            v12: vk::PhysicalDeviceVulkan12Features::default()
                .buffer_device_address(true)
                .timeline_semaphore(true)
                .shader_int8(true)
                .storage_buffer8_bit_access(true)
                .shader_float16(target.hardware.converts_halves || has_matrices)
                .vulkan_memory_model(has_matrices)
                .vulkan_memory_model_device_scope(has_matrices)
                .shader_buffer_int64_atomics(target.int64_atomics)
                .shader_shared_int64_atomics(target.local_int64_atomics),
            sizes: vk::PhysicalDeviceSubgroupSizeControlFeatures::default()
                .compute_full_subgroups(true)
                .subgroup_size_control(self.sub_groups_vary),
            atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default().shader_buffer_float32_atomic_add(true),
            reconvergence: vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR::default()
                .shader_maximal_reconvergence(true),
            matrices: vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default().cooperative_matrix(true),
        };
        let extensions = [
            (ext::subgroup_size_control::NAME, !target.sub_group_sizes.is_empty()),
            (ext::shader_atomic_float::NAME, target.float_atomic_add),
            (khr::shader_maximal_reconvergence::NAME, target.reconverges),
            (khr::cooperative_matrix::NAME, has_matrices),
            (khr::portability_subset::NAME, self.is_portability_subset),
        ];
        (features, extensions.into_iter().filter(|it| it.1).map(|it| it.0).collect())
    }
}
