//! A kernel's code for one device, and for launches of one kind.

use zonda_ir::Module;

use crate::{Parameter, Schedule, Target};

#[derive(Clone, Debug)]
pub struct Compiled {
    /// The Java method, for people to read.
    pub name: String,
    pub target: Target,
    pub schedule: Schedule,
    /// Its kernels are the entry points. The first runs single iterations. A second runs whole tiles, or combines the
    /// partial results of a reduction.
    pub module: Module,
    pub spirv: Vec<u32>,
    /// For each entry point, what each of its arguments is. The argument's type gives its size; a number is passed
    /// as the low bytes of its `u64`.
    pub parameters: Vec<Vec<Parameter>>,
    pub arena: Option<Arena>,
    /// Whether it has doubles, and computes them with integers.
    pub software_doubles: bool,
    /// As in [`ParallelLoop`](crate::ParallelLoop), without those that the code does not use.
    pub changeable_scalars: Vec<u32>,
}

impl Compiled {
    /// Whether any entry point takes the fault record.
    pub fn can_fault(&self) -> bool {
        self.parameters.iter().flatten().any(|&parameter| parameter == Parameter::FaultReport)
    }
}

/// Device memory for the work-items' large arrays. No dispatch has more work-items than it has parts.
#[derive(Clone, Copy, Debug)]
pub struct Arena {
    /// A power of two, and no less than a group.
    pub parts: u64,
    pub part_bytes: u64,
}

/// What the first work-item to throw leaves for the host.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FaultReport {
    /// That of the [`Throw`](zonda_ir::Terminator::Throw), or 0 if there was none.
    pub site: u64,
    pub details: [i64; FaultReport::MAX_DETAILS],
}

impl FaultReport {
    pub const MAX_DETAILS: usize = 64;
}
