//! Holds the host memory that a native call uses, in the forms that the runtime takes.

use jni::Env;
use zonda_runtime::{Memory, RawMemory};

use crate::cells::Cell;
use crate::jvm::{Jvm, Ref};
use crate::prepared::{Buffer, Source};
use crate::{JavaArray, Result, tensors};

pub enum Held<'a> {
    Array(JavaArray<'a>),
    Cell(Cell<'a>),
    Native(RawMemory),
    Ready(Memory<'a>),
}

impl<'a> Held<'a> {
    pub fn new(env: &Env<'_>, buffer: &'a Buffer<'a>) -> Result<Held<'a>> {
        Ok(match buffer.source {
            Source::Array { ref array, element_bytes, length } => {
                // SAFETY: whoever made the source has looked at the array, in this native call.
                Held::Array(unsafe { JavaArray::new(env, array, length, element_bytes) })
            }
            Source::Cell { ref object, bytes } => {
                // SAFETY: the environment is this thread's, and the result stays within this native call.
                Held::Cell(Cell { jvm: unsafe { Jvm::from_raw(env.get_raw()) }, object: Ref(object.as_raw()), bytes })
            }
            // SAFETY: the roots, which are arguments of this native call, keep the memory.
            Source::Native { address, bytes } => Held::Native(unsafe { RawMemory::new(address, bytes, 1) }),
            Source::Storage(handle) => Held::Ready(Memory::Storage(tensors::lease(handle, buffer.access.writes())?)),
            Source::Table { ref bytes, ref addresses, zeros } => Held::Ready(Memory::Table { bytes, addresses, zeros }),
        })
    }

    pub fn memory(&self) -> Memory<'_> {
        match self {
            Held::Array(array) => Memory::Host(array),
            Held::Cell(cell) => Memory::Host(cell),
            Held::Native(memory) => Memory::Host(memory),
            Held::Ready(memory) => memory.clone(),
        }
    }
}
