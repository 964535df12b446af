//! Memory, of a context or of a tensor.

use std::mem::MaybeUninit;

use jni::objects::{JByteBuffer, JObject};
use jni::sys::{jint, jlong};
use jni::{Env, jni_str};
use zonda_capture::tensors::{self, STORAGES};
use zonda_capture::{JavaArray, Result};
use zonda_runtime::HostArray;
use zonda_runtime::raw::Memory;
use zonda_ze::{Context, Device, MemoryKind};

use super::{Object, long_field, unsigned};
use crate::devices;

/// In the order of `ZeMemory.Kind`.
const KINDS: [MemoryKind; 3] = [MemoryKind::Host, MemoryKind::Device, MemoryKind::Shared];

/// The part that a `ZeMemory` covers.
pub fn slice(env: &mut Env<'_>, object: &JObject<'_>) -> Result<Memory> {
    let whole = Memory::of(env, object)?;
    let offset = unsigned("An offset", long_field(env, object, jni_str!("offset"))?)?;
    Ok(whole.slice(offset, unsigned("A size", long_field(env, object, jni_str!("size"))?)?)?)
}

exports! {
    fn allocate<'local>(
        env, context: JObject<'local>, kind: jint, device: JObject<'local>, size: jlong, align: jlong
    ) -> jlong {
        let (context, kind) = (Context::clone(&*Context::of(env, &context)?), KINDS[kind as usize]);
        let (device, size) = (Device::of(env, &device)?, unsigned("A size", size)?);
        Ok(Memory::allocate(context, kind, &device, size, unsigned("An alignment", align)?)?.register())
    }

    fn memory_of_storage<'local>(_, storage: jlong) -> jlong {
        let owner = STORAGES.get(storage)?;
        owner.expose();
        Ok(Memory::of_tensor(owner, &*tensors::lease(storage, true)?)?.register())
    }

    fn storage_of_memory<'local>(env, memory: JObject<'local>, device: jint) -> jlong {
        Ok(STORAGES.insert(slice(env, &memory)?.into_tensor(devices::device(device)?)?))
    }

    fn share<'local>(env, memory: JObject<'local>) -> jlong {
        Ok(slice(env, &memory)?.register())
    }

    fn buffer<'local>(env, memory: JObject<'local>) -> JByteBuffer<'local> {
        let memory = slice(env, &memory)?;
        let size = unsigned::<i32>("A ByteBuffer's size", memory.size as i64)?;
        // SAFETY: the host can touch the range, and Java keeps it open for as long as the buffer is reachable.
        Ok(unsafe { env.new_direct_byte_buffer(memory.on_host()?, size as usize) }?)
    }

    fn transfer<'local>(
        env, memory: JObject<'local>, array: JObject<'local>, length: jint, element_bytes: jint, to_memory: bool
    ) -> () {
        let memory = slice(env, &memory)?;
        // SAFETY: `ZeMemory` passes a primitive array, with its length and the size of its elements.
        let array = unsafe { JavaArray::new(env, &array, length as u32, element_bytes as u32) };
        memory.require(array.bytes().into())?;
        let (start, bytes) = (memory.on_host()?, array.bytes() as usize);
        // SAFETY: the host can touch the range, which is alive until the end of this call.
        Ok(unsafe {
            if to_memory {
                array.read(0, std::slice::from_raw_parts_mut(start.cast::<MaybeUninit<u8>>(), bytes))
            } else {
                array.write(0, std::slice::from_raw_parts(start, bytes))
            }
        }?)
    }

    fn set_resident<'local>(env, memory: JObject<'local>, device: JObject<'local>, resident: bool) -> () {
        let memory = slice(env, &memory)?;
        Ok(memory.context.set_resident(&*Device::of(env, &device)?, memory.address, memory.size, resident)?)
    }
}
