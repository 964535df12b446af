//! Where a shader finds its arguments.
//!
//! Those that it uses are packed into the push constants, of which there may be only 128 bytes. The rest go into memory.

use smallvec::{SmallVec, smallvec};
use zonda_engine::{Argument, ArgumentKind};
use zonda_ir::analysis::Cfg;
use zonda_ir::{self as ir, Kernel, Op, Space, Type, Value};

/// The address of something that the engine adds to the kernel's own arguments.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Supplied {
    /// All of the kernel's constant variables.
    Constants,
    /// A count of ranges of host memory, and for each its address on the host, its size and its address on the device.
    HostRanges,
    /// A word that is set if a loop was cut short, and then a word that holds 2.
    Alarm,
}

#[derive(Clone, Copy)]
enum Source {
    /// A part of the launch's argument block.
    Bytes {
        start: usize,
        length: usize,
    },
    Pointer {
        start: usize,
    },
    Supplied(Supplied),
}

pub(super) struct Slot {
    pub leaf: Value,
    /// Past [`Arguments::pushed_bytes`], it is in memory.
    pub offset: u32,
    source: Source,
}

pub struct Arguments {
    /// The kernel's own, as a launch passes them.
    pub declared: Vec<Argument>,
    pub(super) slots: Vec<Slot>,
    pub pushed_bytes: u32,
    bytes: u32,
}

fn kind_of(argument: &ir::Argument) -> ArgumentKind {
    match argument.kind {
        ir::ArgumentKind::Scalar(Type::Ptr(Space::Local)) => ArgumentKind::Local,
        ir::ArgumentKind::Scalar(Type::Ptr(_)) | ir::ArgumentKind::Restrict => ArgumentKind::Pointer,
        ir::ArgumentKind::Scalar(ty) => ArgumentKind::Value { size: ty.bytes(), align: ty.bytes() },
        ir::ArgumentKind::Bytes { size, align } => ArgumentKind::Value { size, align },
    }
}

impl Arguments {
    // The block starts with these. A launch may take several dispatches, since Vulkan may allow only 65,535 groups.
    pub const FIRST_GROUP: u32 = 0;
    pub const GROUP_COUNT: u32 = 4;
    /// The address of what did not fit.
    pub const OVERFLOW: u32 = 8;
    const HEADER_BYTES: u32 = 16;

    pub(super) fn new(kernel: &Kernel, declared: &[ir::Argument], supplied: &[Supplied], limit: u32) -> Arguments {
        let declared = Argument::lay_out(declared.iter().map(kind_of));
        let mut leaves = kernel.used_leaves(&Cfg::new(kernel));
        // The wide ones come first, so that there are no gaps.
        leaves.sort_by_key(|&leaf| kernel.ty(leaf).bits() < 64);
        let (mut slots, mut bytes) = (Vec::new(), Self::HEADER_BYTES);
        for leaf in leaves {
            let Op::Argument { index, offset } = kernel[leaf].op else { continue };
            let (ty, own) = (kernel.ty(leaf), declared.get(index as usize));
            let source = match own.map(|argument| (argument.offset + offset) as usize) {
                Some(start) if ty.space().is_some() => Source::Pointer { start },
                Some(start) => Source::Bytes { start, length: ty.bytes() as usize },
                None => Source::Supplied(supplied[index as usize - declared.len()]),
            };
            slots.push(Slot { leaf, offset: bytes, source });
            bytes += ty.bytes().max(4);
        }
        Arguments { declared, slots, pushed_bytes: bytes.min(limit), bytes }
    }

    /// The whole block but for its header. `on_device` gives the device's address for a pointer.
    pub fn pack<E>(
        &self,
        launch: &[u8],
        on_device: impl Fn(u64) -> u64,
        mut supply: impl FnMut(Supplied) -> Result<u64, E>,
    ) -> Result<SmallVec<[u8; 256]>, E> {
        let mut block = smallvec![0; self.bytes as usize];
        for slot in &self.slots {
            let mut put = |bytes: &[u8]| block[slot.offset as usize..][..bytes.len()].copy_from_slice(bytes);
            match slot.source {
                Source::Bytes { start, length } => put(&launch[start..][..length]),
                Source::Pointer { start } => put(&on_device(ir::eval::bits_of(&launch[start..][..8])).to_le_bytes()),
                Source::Supplied(what) => put(&supply(what)?.to_le_bytes()),
            }
        }
        Ok(block)
    }
}

impl Supplied {
    /// The kernel's argument for it. `all` are those that the kernel has been given so far.
    pub(super) fn add_to(self, kernel: &mut Kernel, all: &mut Vec<Supplied>) -> Value {
        all.push(self);
        let space = if self == Supplied::Alarm { Space::Global } else { Space::Constant };
        kernel.add_argument(format!("{self:?}"), Type::Ptr(space))
    }
}
