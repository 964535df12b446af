//! The exports that compile and run Java kernels.

use std::sync::atomic::Ordering::Relaxed;

use jni::objects::{JIntArray, JLongArray, JObject, JString};
use jni::sys::{jint, jlong};
use zonda_capture::{COMPILATIONS, COMPILE_NANOS, kernels};
use zonda_runtime::interrupt;
use zonda_schema::{Loop, Options};

use crate::arrays::{receive, send};
use crate::boundary::exports;
use crate::devices;

exports! {
    "dev.zonda.internal.Native";

    // The fields of the message come one by one, since an array would add a twentieth to a small launch.
    fn launch<'local>(
        env, caller: jlong, device: jint, fast_math: bool, unchecked: bool, queues: bool, kernel: JObject<'local>,
        combiner: JObject<'local>, form: jint, x: jlong, y: jint, z: jint, group_x: jint, group_y: jint, group_z: jint,
        identity: jlong
    ) -> jlong {
        let [form, y, z, group_x, group_y, group_z] = [form, y, z, group_x, group_y, group_z].map(jlong::from);
        let range: Loop = zonda_schema::decode(&[form, x, y, z, group_x, group_y, group_z, identity])?;
        let (device, options) = (devices::device(device)?, Options { fast_math, unchecked });
        let roots = &[&kernel, &combiner][..if combiner.is_null() { 1 } else { 2 }];
        let launch = || kernels::launch(env, device, (&range, &options), roots, queues);
        Ok(interrupt::on_behalf_of(caller as u64, launch)? as jlong)
    }

    fn stop<'local>(_, caller: jlong) -> () {
        Ok(interrupt::stop(caller as u64)?)
    }

    fn inspect<'local>(
        env, device: jint, fast_math: bool, unchecked: bool, kernel: JObject<'local>, combiner: JObject<'local>,
        range: JLongArray<'local>
    ) -> JLongArray<'local> {
        let (range, options) = (receive(env, &range)?, Options { fast_math, unchecked });
        let roots = &[&kernel, &combiner][..if combiner.is_null() { 1 } else { 2 }];
        let stages = kernels::inspect(env, devices::device(device)?, (&range, &options), roots)?;
        send(env, &stages)
    }

    fn construct<'local>(env, class: JObject<'local>, descriptor: JString<'local>, bits: JLongArray<'local>) -> JObject<'local> {
        let mut words = vec![0; bits.len(env)?];
        bits.get_region(env, 0, &mut words)?;
        kernels::construct(env, &class, &descriptor.try_to_string(env)?, &words)
    }

    fn freeze<'local>(
        env, device: jint, fast_math: bool, unchecked: bool, kernel: JObject<'local>, arguments: JIntArray<'local>
    ) -> JObject<'local> {
        let options = zonda_kernel::Options { fast_math, unchecked };
        let (frozen, count) = kernels::freeze(env, devices::device(device)?, options, &kernel)?.unwrap_or_default();
        arguments.set_region(env, 0, &[count as jint])?;
        Ok(frozen)
    }

    fn compilations<'local>(_) -> jlong {
        Ok(COMPILATIONS.load(Relaxed) as jlong)
    }

    fn compile_nanos<'local>(_) -> jlong {
        Ok(COMPILE_NANOS.load(Relaxed) as jlong)
    }
}
