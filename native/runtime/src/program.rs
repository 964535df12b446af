//! Compiled kernels as a device's driver has built them.

use std::ops::Deref;
use std::sync::Arc;

use parking_lot::Mutex;
use zonda_ir::Argument;
use zonda_kernel::Compiled;
use zonda_ze::{Kernel, Module};

use crate::pace::Pace;
use crate::{Device, Error, Result, dump};

/// Intel's compiler rounds these loosely unless it is asked.
const EXACT_OPTION: &str = "-cl-fp32-correctly-rounded-divide-sqrt";
/// Without it, Intel's compiler addresses a buffer with 32 bits.
const LARGE_OPTION: &str = "-ze-opt-greater-than-4GB-buffer-required";
const LARGE_BUFFER: u64 = u32::MAX as u64;

/// A module, and instances of some of its kernels.
pub(crate) struct Program {
    pub module: Module,
    names: Vec<String>,
    /// Each set belongs to one launch at a time, since arguments live in the kernel.
    idle: Mutex<Vec<Vec<Kernel>>>,
    /// The largest group that all of the kernels allow.
    pub group_limit: u32,
    pub pace: Pace,
}

pub(crate) struct Kernels<'p> {
    program: &'p Program,
    kernels: Vec<Kernel>,
}

impl Device {
    pub(crate) fn build(&self, spirv: &[u8], large_buffers: bool) -> Result<Module> {
        let options = if large_buffers { format!("{EXACT_OPTION} {LARGE_OPTION}") } else { EXACT_OPTION.to_owned() };
        tracing::debug!("Building a module for {} with {options}", self.id());
        self.unless_lost(|| self.build_cached(spirv, &options))
    }

    /// Only a driver that limits its allocations builds differently for large ones.
    pub(crate) fn is_large(&self, bytes: u64) -> bool {
        bytes > LARGE_BUFFER && self.level_zero().driver().engine().is_none()
    }

    /// The program lasts as long as `compiled` does.
    pub(crate) fn program(&self, compiled: &Arc<Compiled>, large_buffers: bool) -> Result<Arc<Program>> {
        self.programs.get(compiled, large_buffers, || {
            self.require_room_for_arguments(compiled)?;
            if compiled.software_doubles {
                self.slow_doubles_warning.call_once(|| self.warn_of_slow_doubles(compiled));
            }
            let built = self.build(bytemuck::cast_slice(&compiled.spirv), large_buffers);
            dump::write(self, compiled, built.as_ref().ok());
            let names = compiled.module.kernels.iter().map(|kernel| kernel.name.clone()).collect();
            built.and_then(|module| Program::new(self, module, names)).map_err(|error| error.blaming(compiled))
        })
    }

    /// Not every compiler of Intel's survives a kernel with more.
    fn require_room_for_arguments(&self, compiled: &Compiled) -> Result<()> {
        let packed = |arguments: &[Argument]| {
            arguments.iter().map(|it| it.kind.size()).fold(0, |end: u32, size| end.next_multiple_of(size) + size)
        };
        let bytes = compiled.module.kernels.iter().map(|kernel| packed(&kernel.arguments)).max().unwrap_or(0);
        let limit = self.profile().max_argument_bytes;
        if bytes <= limit {
            return Ok(());
        }
        let log =
            format!("it is too large: what it captures takes {bytes} bytes of arguments, and the limit is {limit}");
        Err(Error::Build { kernel: compiled.name.clone(), log })
    }

    fn warn_of_slow_doubles(&self, compiled: &Compiled) {
        tracing::warn!(
            "{} has no doubles in hardware, so {} and any later kernel compute them in software. The results are the \
             same, but each operation takes 50 to 150 instructions. For speed, use floats and write constants as 0.1f",
            self.id(),
            compiled.name,
        );
    }

    /// Builds the kernel, so that a launch need not.
    pub fn prepare(&self, compiled: &Arc<Compiled>) -> Result<()> {
        self.program(compiled, false).map(drop)
    }

    /// Builds the kernel, and gives the code that the driver made, if it shows it.
    pub fn device_code(&self, compiled: &Arc<Compiled>) -> Result<Option<String>> {
        Ok(self.program(compiled, false)?.module.text()?)
    }
}

impl Program {
    pub fn new(device: &Device, module: Module, names: Vec<String>) -> Result<Program> {
        let (profile, group_limit) = (device.profile(), device.profile().max_group_size);
        let pace =
            if device.shares_memory() { Pace::pinned(profile.compute_units) } else { Pace::watched(profile.lanes) };
        let mut program = Program { module, names, idle: Mutex::default(), group_limit, pace };
        let limits = program.kernels()?.iter().map(Kernel::max_group_size).collect::<zonda_ze::Result<Vec<_>>>()?;
        program.group_limit = limits.into_iter().fold(group_limit, u32::min);
        Ok(program)
    }

    /// They go back to the program when dropped, and so outlive any work that the program does.
    pub fn kernels(&self) -> Result<Kernels<'_>> {
        let idle = self.idle.lock().pop();
        let kernels = idle.map_or_else(|| self.names.iter().map(|name| self.module.kernel(name)).collect(), Ok)?;
        Ok(Kernels { program: self, kernels })
    }
}

impl Deref for Kernels<'_> {
    type Target = [Kernel];

    fn deref(&self) -> &[Kernel] {
        &self.kernels
    }
}

impl Drop for Kernels<'_> {
    fn drop(&mut self) {
        self.program.idle.lock().push(std::mem::take(&mut self.kernels));
    }
}
