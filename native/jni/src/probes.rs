//! The exports behind `dev.zonda.internal.Probes`, which only tests use.

use jni::objects::{JClass, JString};
use jni::sys::{jint, jlong};
use jni::{EnvUnowned, jni_mangle};
use zonda_runtime::{discovery, probe};

use crate::boundary::boundary;
use crate::devices;

#[jni_mangle("dev.zonda.internal.Probes")]
pub fn inject<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    from: jlong,
    to: jlong,
    code: jint,
) -> JString<'local> {
    boundary(env, |env| Ok(env.new_string(probe::inject(from as u64..to as u64, code as _).unwrap_or_default())?))
}

#[jni_mangle("dev.zonda.internal.Probes")]
pub fn free_idle<'local>(env: EnvUnowned<'local>, _: JClass<'local>, device: jint) {
    boundary(env, |_| devices::device(device).map(|device| device.free_idle()))
}

#[jni_mangle("dev.zonda.internal.Probes")]
pub fn drop_caches<'local>(env: EnvUnowned<'local>, _: JClass<'local>, device: jint) {
    boundary(env, |_| devices::device(device).map(|device| device.drop_caches()))
}

#[jni_mangle("dev.zonda.internal.Probes")]
pub fn live_objects<'local>(_env: EnvUnowned<'local>, _: JClass<'local>) -> jlong {
    probe::live_objects()
}

#[jni_mangle("dev.zonda.internal.Probes")]
pub fn shut_down<'local>(env: EnvUnowned<'local>, _: JClass<'local>) {
    boundary(env, |_| {
        // SAFETY: the leak tests call this once, as the last thing that they do with Zonda.
        unsafe { discovery::shut_down() };
        Ok(())
    })
}
