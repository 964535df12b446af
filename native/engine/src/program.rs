//! Programs, their kernels, and a launch.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::{NativeStream, Result};

/// The alignment of the memory behind each [`ArgumentKind::Local`].
pub const LOCAL_ALIGN: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// Unchecked bytes from any compiler. Options that an engine does not know are ignored.
    Spirv { bytes: &'a [u8], options: &'a str, constants: &'a [Specialization] },
    /// What [`Program::native_binary`] gave. The driver has checked that it is whole and comes from this engine.
    Native(&'a [u8]),
}

/// The value of one specialisation constant.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Specialization {
    pub id: u32,
    /// Zero-extended.
    pub bits: u64,
    /// The width of the constant in the module; 1 for a Boolean.
    pub bytes: u32,
}

pub trait Program: Send + Sync {
    /// A kernel keeps its code alive, also after the program is dropped.
    fn kernels(&self) -> &[Arc<dyn Kernel>];

    /// The generated code, for people to read.
    fn text(&self) -> String;

    /// Warnings from a build that succeeded.
    fn log(&self) -> &str {
        ""
    }

    /// With `None`, the driver's native binary holds the SPIR-V instead, and [`Source::Native`] is never passed.
    fn native_binary(&self) -> Option<Vec<u8>> {
        None
    }
}

pub trait Kernel: Send + Sync {
    fn info(&self) -> &KernelInfo;

    /// Runs or enqueues the kernel. Many threads may launch one kernel at once.
    ///
    /// # Safety
    /// `stream` belongs to this kernel's device and is held by the caller. The launch is within the limits of the
    /// device and of [`Kernel::info`], and its pointers are good for what the kernel does until it has finished.
    unsafe fn launch(&self, stream: NativeStream, launch: &Launch<'_>) -> Result<()>;
}

#[derive(Clone, Debug, Default)]
pub struct KernelInfo {
    pub name: String,
    pub arguments: Vec<Argument>,
    /// The only group size that the kernel accepts.
    pub required_group_size: Option<[u32; 3]>,
    /// At most the device's limit; less for a kernel that needs many registers.
    pub max_group_size: u32,
    pub sub_group_size: u32,
    /// Without what [`ArgumentKind::Local`] arguments add.
    pub local_memory_bytes: u32,
    pub private_memory_bytes: u32,
    pub spill_bytes: u32,
}

impl KernelInfo {
    /// The length of [`Launch::arguments`].
    pub fn argument_bytes(&self) -> usize {
        self.arguments.last().map_or(0, |last| (last.offset + last.size) as usize)
    }
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum ArgumentKind {
    /// A number, vector or structure.
    Value { size: u32, align: u32 },
    /// A global or constant pointer, 64 bits.
    Pointer,
    /// A local pointer. The block holds a 64-bit byte offset into the launch's [`Launch::local_bytes`].
    Local,
}

/// An argument and its place in the argument block.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Argument {
    pub kind: ArgumentKind,
    pub offset: u32,
    pub size: u32,
}

impl Argument {
    /// Lays arguments out as the fields of a C structure.
    pub fn lay_out(kinds: impl IntoIterator<Item = ArgumentKind>) -> Vec<Argument> {
        let mut end = 0u32;
        let place = |kind| {
            let (size, align) = match kind {
                ArgumentKind::Value { size, align } => (size, align.max(1)),
                ArgumentKind::Pointer | ArgumentKind::Local => (8, 8),
            };
            let offset = end.next_multiple_of(align);
            end = offset + size;
            Argument { kind, offset, size }
        };
        kinds.into_iter().map(place).collect()
    }
}

/// No size or count is zero.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub group_size: [u32; 3],
    pub group_count: [u32; 3],
    /// The argument block, as [`KernelInfo::arguments`] lays it out. It starts on an 8-byte boundary.
    pub arguments: &'a [u8],
    /// The local memory that each group needs for [`ArgumentKind::Local`] arguments, beside the kernel's own.
    pub local_bytes: u32,
    /// Another thread sets this to stop the launch, which then gives [`Error::Cancelled`](crate::Error::Cancelled).
    /// An engine that cannot stop a kernel ignores it.
    pub cancel: &'a AtomicBool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_aligned_like_fields() {
        let value = |size| ArgumentKind::Value { size, align: size };
        let arguments = Argument::lay_out([value(1), ArgumentKind::Pointer, value(4), value(16), ArgumentKind::Local]);
        assert_eq!(arguments.iter().map(|argument| argument.offset).collect::<Vec<_>>(), [0, 8, 16, 32, 48]);
        assert_eq!(KernelInfo { arguments, ..KernelInfo::default() }.argument_bytes(), 56);
    }
}
