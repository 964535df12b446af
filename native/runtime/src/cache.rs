//! Keeps on disk what Intel's driver has compiled, which takes it up to seconds. The CPU engine is quicker than a
//! cache would be worth, and NVIDIA's driver has its own. For every device, it keeps which schedules were the fastest.

use zonda_kernel::Compiled;
use zonda_vendor::cache::{self, DEBUG_KEYS, hash};
use zonda_ze::Module;

use crate::{Device, Result};

impl Device {
    fn schedule_key(&self, chosen: &Compiled) -> Vec<u8> {
        let origin = format!("{} {:?} {}\0", env!("CARGO_PKG_VERSION"), self.profile(), chosen.schedule);
        [origin.as_bytes(), bytemuck::cast_slice(&chosen.spirv)].concat()
    }

    /// Keeps the words that make this code's schedule the fastest one.
    pub fn remember_schedule(&self, chosen: &Compiled, words: &str) {
        if let Some(Err(error)) = cache::get().map(|cache| cache.store(&self.schedule_key(chosen), words.as_bytes())) {
            tracing::debug!("A schedule was not cached: {error}");
        }
    }

    pub fn recall_schedule(&self, chosen: &Compiled) -> Option<String> {
        String::from_utf8(cache::get()?.load(&self.schedule_key(chosen))?).ok()
    }

    /// Builds a module, or loads what an earlier build of it gave.
    pub(crate) fn build_cached(&self, spirv: &[u8], options: &str) -> Result<Module> {
        let (context, device) = (self.context()?, self.level_zero());
        let build = || Module::from_spirv(context, device, spirv, options, &[]);
        let Some(cache) = device.driver().engine().is_none().then(cache::get_or_warn).flatten() else {
            return Ok(build()?);
        };

        let (driver, is_debugged) = (device.driver().properties()?, std::env::var_os(DEBUG_KEYS).is_some());
        let steers =
            |name: &[u8]| is_debugged || ["IGC_", "NEO", "ZE_"].iter().any(|it| name.starts_with(it.as_bytes()));
        let mut variables: Vec<_> = std::env::vars_os().filter(|(name, _)| steers(name.as_encoded_bytes())).collect();
        variables.sort();
        // Only their hash is written, since variables may hold secrets.
        let variables = hash(format!("{variables:?}").as_bytes());
        let maker = (driver.driverVersion, self.profile(), device.properties()?.uuid.id, options, variables);
        let key = [format!("{maker:?}\0").as_bytes(), spirv].concat();

        if let Some(module) = cache.load(&key).and_then(|binary| Module::from_native(context, device, &binary).ok()) {
            tracing::debug!("A kernel for {} came from {}", self.id(), cache.folder.display());
            return Ok(module);
        }
        let module = build()?;
        if let Ok(binary) = module.native_binary()
            && let Err(error) = cache.store(&key, &binary)
        {
            tracing::debug!("A kernel was not cached in {}: {error}", cache.folder.display());
        }
        Ok(module)
    }
}
