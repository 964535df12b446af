//! The exports that set the library up and find devices.

use jni::objects::{JClass, JIntArray, JLongArray, JString};
use jni::sys::jint;
use jni::{EnvUnowned, jni_mangle};
use zonda_runtime::{Device, discovery};

use crate::arrays::new_array;
use crate::boundary::{Result, boundary};

/// The device behind Java's handle.
pub fn device(handle: jint) -> Result<&'static Device> {
    Ok(discovery::by_number(handle as usize)?)
}

#[jni_mangle("dev.zonda.internal.Native")]
pub fn version<'local>(env: EnvUnowned<'local>, _: JClass<'local>) -> JString<'local> {
    boundary(env, |env| Ok(env.new_string(env!("CARGO_PKG_VERSION"))?))
}

#[jni_mangle("dev.zonda.internal.Native")]
pub fn setting<'local>(env: EnvUnowned<'local>, _: JClass<'local>, name: JString<'local>, value: JString<'local>) {
    boundary(env, |env| {
        zonda_vendor::settings::set(&name.try_to_string(env)?, &value.try_to_string(env)?);
        Ok(())
    })
}

#[jni_mangle("dev.zonda.internal.Native")]
pub fn all_devices<'local>(env: EnvUnowned<'local>, _: JClass<'local>) -> JIntArray<'local> {
    boundary(env, |env| new_array(env, &Vec::from_iter(discovery::all().iter().map(|device| device.number() as jint))))
}

#[jni_mangle("dev.zonda.internal.Native")]
pub fn device_by_id<'local>(env: EnvUnowned<'local>, _: JClass<'local>, id: JString<'local>) -> jint {
    boundary(env, |env| Ok(discovery::by_id(&id.try_to_string(env)?)?.number() as jint))
}

#[jni_mangle("dev.zonda.internal.Native")]
pub fn fastest_device<'local>(env: EnvUnowned<'local>, _: JClass<'local>) -> jint {
    boundary(env, |_| Ok(discovery::fastest()?.number() as jint))
}

#[jni_mangle("dev.zonda.internal.Native")]
pub fn device_id<'local>(env: EnvUnowned<'local>, _: JClass<'local>, handle: jint) -> JString<'local> {
    boundary(env, |env| Ok(env.new_string(device(handle)?.id())?))
}

#[jni_mangle("dev.zonda.internal.Native")]
pub fn device_name<'local>(env: EnvUnowned<'local>, _: JClass<'local>, handle: jint) -> JString<'local> {
    boundary(env, |env| Ok(env.new_string(&device(handle)?.profile().name)?))
}

#[jni_mangle("dev.zonda.internal.Native")]
pub fn device_properties<'local>(env: EnvUnowned<'local>, _: JClass<'local>, handle: jint) -> JLongArray<'local> {
    boundary(env, |env| {
        let it = device(handle)?.profile();
        let memory = it.memory_bytes as i64;
        new_array(
            env,
            &[
                it.fp64.into(),
                it.max_group_size.into(),
                it.local_memory_bytes.into(),
                memory,
                it.is_cpu.into(),
                it.lanes.into(),
                it.simd_width.into(),
            ],
        )
    })
}
