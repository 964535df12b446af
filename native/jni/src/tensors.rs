//! The exports behind `dev.zonda.internal.Storage`.

use half::f16;
use jni::objects::{JClass, JObject};
use jni::sys::{jfloat, jint, jlong, jshort};
use jni::{EnvUnowned, jni_mangle};
use zonda_runtime::Storage;

use crate::arrays::JavaArray;
use crate::boundary::boundary;
use crate::devices;
use crate::handles::Handles;

pub static STORAGES: Handles<Storage> = Handles::new("tensor");

#[jni_mangle("dev.zonda.internal.Native")]
pub fn allocate<'local>(env: EnvUnowned<'local>, _: JClass<'local>, device: jint, bytes: jlong) -> jlong {
    boundary(env, |_| Ok(STORAGES.insert(Storage::new(devices::device(device)?, bytes as u64)?)))
}

#[jni_mangle("dev.zonda.internal.Native")]
pub fn free<'local>(env: EnvUnowned<'local>, _: JClass<'local>, storage: jlong) {
    boundary(env, |_| {
        STORAGES.close(storage);
        Ok(())
    })
}

#[jni_mangle("dev.zonda.internal.Native")]
pub fn clear<'local>(env: EnvUnowned<'local>, _: JClass<'local>, storage: jlong) {
    boundary(env, |_| Ok(STORAGES.get(storage)?.clear()?))
}

#[jni_mangle("dev.zonda.internal.Native")]
pub fn transfer<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    storage: jlong,
    offset: jlong,
    array: JObject<'local>,
    length: jint,
    element_bytes: jint,
    to_device: bool,
) {
    boundary(env, |env| {
        let storage = STORAGES.get(storage)?;
        // SAFETY: the tensor classes pass an array of their own element type, with its length.
        let array = unsafe { JavaArray::new(env, &array, length as u32, element_bytes as u32) };
        Ok(if to_device { storage.upload(offset as u64, &array) } else { storage.download(offset as u64, &array) }?)
    })
}

#[jni_mangle("dev.zonda.internal.Native")]
pub fn half_to_float<'local>(_env: EnvUnowned<'local>, _: JClass<'local>, bits: jshort) -> jfloat {
    f16::from_bits(bits as u16).to_f32()
}

#[jni_mangle("dev.zonda.internal.Native")]
pub fn float_to_half<'local>(_env: EnvUnowned<'local>, _: JClass<'local>, value: jfloat) -> jshort {
    f16::from_f32(value).to_bits() as jshort
}
