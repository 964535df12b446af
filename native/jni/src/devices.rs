//! The exports that set the library up, and find devices and their libraries.

use jni::exceptions::JOutOfMemoryError;
use jni::objects::{JByteArray, JIntArray, JLongArray, JString, LoaderContext, Reference};
use jni::sys::jint;
use zonda_capture::Result;
use zonda_kernel::MatrixUnit;
use zonda_runtime::{Device, discovery, facts};
use zonda_schema::{DeviceFacts, MatrixFactors, Vendor};

use crate::arrays::{new_array, receive, send};
use crate::boundary::exports;

/// The device behind Java's handle.
pub fn device(handle: jint) -> Result<&'static Device> {
    Ok(discovery::by_number(handle as usize)?)
}

exports! {
    "dev.zonda.internal.NativeLibrary";

    fn start_runtime<'local>(env) -> () {
        // The `jni` crate looks for this class when an allocation first fails. That allocates, so it would never end.
        JOutOfMemoryError::lookup_class(env, &LoaderContext::None)?;
        zonda_capture::start()?;
        Ok(())
    }

    fn provide_shim<'local>(env, domain: JString<'local>, file: JByteArray<'local>) -> () {
        zonda_libraries::provide_onemkl_shim(domain.try_to_string(env)?, env.convert_byte_array(&file)?);
        Ok(())
    }

    fn facts<'local>(env) -> JLongArray<'local> {
        send(env, &facts::gather())
    }
}

exports! {
    "dev.zonda.internal.Native";

    fn version<'local>(env) -> JString<'local> {
        Ok(env.new_string(env!("CARGO_PKG_VERSION"))?)
    }

    fn setting<'local>(env, name: JString<'local>, value: JString<'local>) -> () {
        zonda_vendor::settings::set(&name.try_to_string(env)?, &value.try_to_string(env)?);
        Ok(())
    }

    fn all_devices<'local>(env) -> JIntArray<'local> {
        new_array(env, &Vec::from_iter(discovery::all().iter().map(|device| device.number() as jint)))
    }

    fn device_by_id<'local>(env, id: JString<'local>) -> jint {
        Ok(discovery::by_id(&id.try_to_string(env)?)?.number() as jint)
    }

    fn fastest_device<'local>(_) -> jint {
        Ok(discovery::fastest()?.number() as jint)
    }

    fn device_facts<'local>(env, handle: jint) -> JLongArray<'local> {
        let (device, profile) = device(handle).map(|device| (device, device.profile()))?;
        let units = device.capabilities().matrix_units;
        let facts = DeviceFacts {
            id: device.id().into(),
            name: profile.name.clone(),
            cpu: profile.is_cpu,
            fp64: profile.fp64,
            max_group_size: profile.max_group_size,
            local_memory_bytes: profile.local_memory_bytes,
            memory_bytes: profile.memory_bytes,
            lanes: profile.lanes,
            sub_group_size: device.capabilities().sub_group_size.unwrap_or(1),
            registers: device.capabilities().registers,
            matrix_factors: MatrixFactors {
                half: units.is_some(),
                bfloat16: units.is_some_and(|it| it.bfloat16),
                tf32: units.is_some_and(|it| it.tf32),
                nvidia: units.is_some_and(|it| it.unit == MatrixUnit::Nvidia),
            },
        };
        send(env, &facts)
    }

    fn providers<'local>(env, handle: jint) -> JLongArray<'local> {
        let vendors = device(handle)?.providers().iter().map(|it| Vendor {
            name: it.name.into(),
            problem: it.provider.as_ref().err().cloned().unwrap_or_default(),
            blas: it.blas,
        });
        send(env, &Vec::from_iter(vendors))
    }

    fn provider_supports<'local>(env, handle: jint, provider: jint, call: JLongArray<'local>) -> JLongArray<'local> {
        let support = device(handle)?.provider_supports(provider as usize, &receive(env, &call)?)?;
        send(env, &support)
    }
}
