//! Holds the memory that a native call uses, in the forms that the runtime takes.

use jni::Env;
use zonda_runtime::{HostArray, Lease, Memory, RawMemory};

use crate::arrays::JavaArray;
use crate::boundary::Result;
use crate::capture::{Buffer, Source};
use crate::tensors;

pub enum Held<'a> {
    Array(JavaArray<'a>),
    Native(RawMemory),
    Tensor(Lease),
    Table(Memory<'a>),
}

impl<'a> Held<'a> {
    pub fn new(env: &mut Env<'_>, buffer: &'a Buffer<'a>) -> Result<Held<'a>> {
        Ok(match buffer.source {
            Source::Array { ref array, element_bytes, length } => {
                // SAFETY: whoever made the source has looked at the array, in this native call.
                Held::Array(unsafe { JavaArray::new(env, array, length, element_bytes) })
            }
            // SAFETY: the roots, which are arguments of this native call, keep the memory.
            Source::Native { address, bytes } => Held::Native(unsafe { RawMemory::new(address, bytes, 1) }),
            Source::Storage(handle) => Held::Tensor(tensors::lease(env, handle, buffer.access.writes())?),
            Source::Table { ref bytes, ref addresses } => Held::Table(Memory::Table { bytes, addresses }),
        })
    }

    pub fn memory(&self) -> Memory<'_> {
        match self {
            Held::Array(array) => Memory::Host(array as &dyn HostArray),
            Held::Native(memory) => Memory::Host(memory),
            Held::Tensor(lease) => Memory::Storage(lease),
            Held::Table(table) => *table,
        }
    }
}
