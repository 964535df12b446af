//! What the system says of its processor and its memory.

pub(crate) struct Machine {
    /// Empty if the system does not say.
    pub brand: String,
    /// Within a container's limit.
    pub memory_bytes: u64,
}

#[cfg(not(target_os = "macos"))]
pub(crate) fn describe() -> Machine {
    use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

    let wanted = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
    let system = System::new_with_specifics(wanted.with_memory(MemoryRefreshKind::nothing().with_ram()));
    Machine {
        brand: system.cpus().first().map_or("", |cpu| cpu.brand().trim()).to_owned(),
        memory_bytes: system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory),
    }
}

/// `sysinfo` would link to Apple's frameworks, which only Apple's SDK describes.
#[cfg(target_os = "macos")]
pub(crate) fn describe() -> Machine {
    use std::ffi::CStr;

    /// Zeros fill what the system does not.
    fn ask<const BYTES: usize>(name: &CStr) -> [u8; BYTES] {
        let (mut value, mut bytes) = ([0; BYTES], BYTES);
        // SAFETY: the name ends with a zero, the value has the stated size, and nothing is set.
        unsafe { libc::sysctlbyname(name.as_ptr(), value.as_mut_ptr().cast(), &mut bytes, std::ptr::null_mut(), 0) };
        value
    }

    let brand = ask::<256>(c"machdep.cpu.brand_string");
    Machine {
        brand: CStr::from_bytes_until_nul(&brand).unwrap_or_default().to_string_lossy().trim().to_owned(),
        memory_bytes: u64::from_ne_bytes(ask(c"hw.memsize")),
    }
}
