//! Finds Vulkan's loader, and through it the GPUs.

use std::ffi::CStr;
use std::sync::Arc;

use ash::{Entry, Instance, StaticFn, khr, vk};
use zonda_engine::Discovery;
use zonda_vendor::{Search, settings, signals};

use crate::abilities::Abilities;
use crate::device::VulkanDevice;

const LOADER_SETTING: &str = "zonda.vulkan.loader";
const PORTABILITY: &CStr = khr::portability_enumeration::NAME;

/// Creates an instance, but opens no device.
pub fn discover() -> Discovery {
    let mut found = Discovery::default();
    // This loads every driver that is installed.
    if let Err(why) = signals::preserved(|| list(&mut found)) {
        found.notes.push(why);
    }
    found
}

fn load() -> Result<Entry, String> {
    const FIRST_FUNCTION: &str = "vkGetInstanceProcAddr";
    if settings::is(LOADER_SETTING, "none") {
        return Err(format!("-D{LOADER_SETTING} is none"));
    }
    let library = Search::new("Vulkan's loader", LOADER_SETTING, FIRST_FUNCTION)
        .names(&["libvulkan.so.1"], &["vulkan-1.dll"])
        .linux_folders(&["/run/opengl-driver/lib"])
        // MoltenVK has the same functions, and needs no loader.
        .macos(&["libvulkan.1.dylib", "libMoltenVK.dylib"], &["/opt/homebrew/lib", "/opt/local/lib"])
        .under("VULKAN_SDK", &["lib"])
        .open()
        .map_err(|missing| missing.to_string())?;
    // SAFETY: the function has this type, and the library stays loaded.
    let entry = unsafe {
        library.function(FIRST_FUNCTION).map(|it| Entry::from_static_fn(StaticFn { get_instance_proc_addr: it }))
    };
    entry.ok_or_else(|| format!("Vulkan's loader lacks {FIRST_FUNCTION}"))
}

fn create(entry: &Entry) -> Result<Instance, vk::Result> {
    // SAFETY: the descriptions outlive the calls.
    unsafe {
        // Without this, the loader hides MoltenVK.
        let is_portability = |it: &vk::ExtensionProperties| it.extension_name_as_c_str() == Ok(PORTABILITY);
        let hides = entry.enumerate_instance_extension_properties(None)?.iter().any(is_portability);
        let application = vk::ApplicationInfo::default().engine_name(c"Zonda").api_version(vk::API_VERSION_1_2);
        let (mut info, extensions) =
            (vk::InstanceCreateInfo::default().application_info(&application), [PORTABILITY.as_ptr()]);
        if hides {
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR).enabled_extension_names(&extensions);
        }
        entry.create_instance(&info, None)
    }
}

fn list(found: &mut Discovery) -> Result<(), String> {
    let describe = |status| match status {
        vk::Result::ERROR_INCOMPATIBLE_DRIVER => "Vulkan's loader found no driver".to_owned(),
        _ => format!("Vulkan's drivers did not start: {status:?}"),
    };
    let entry = load()?;
    let instance: &'static Instance = Box::leak(Box::new(create(&entry).map_err(describe)?));
    let mut versions = Vec::new();
    // SAFETY: the instance is never destroyed.
    for physical in unsafe { instance.enumerate_physical_devices() }.map_err(describe)? {
        match Abilities::of(&entry, instance, physical, found.devices.len()) {
            Ok(abilities) => {
                versions.push(abilities.driver.clone());
                found.devices.push(Arc::new(VulkanDevice::new(abilities)));
            }
            Err(why) => found.notes.push(why),
        }
    }
    versions.dedup();
    found.version = versions.join(", ");
    Ok(())
}
