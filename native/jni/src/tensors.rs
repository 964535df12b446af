//! The exports behind `dev.zonda.internal.Storage` and `Mirror`.

use half::f16;
use jni::objects::JObject;
use jni::sys::{jfloat, jint, jlong, jshort};
use zonda_capture::JavaArray;
use zonda_capture::tensors::{STORAGES, lease};
use zonda_runtime::{Contents, Storage};

use crate::boundary::exports;
use crate::devices;

exports! {
    "dev.zonda.internal.Native";

    fn allocate<'local>(_, device: jint, bytes: jlong) -> jlong {
        Ok(STORAGES.insert(Contents::from(Storage::new(devices::device(device)?, bytes as u64)?)))
    }

    fn snapshot<'local>(_, storage: jlong) -> jlong {
        Ok(STORAGES.insert(STORAGES.get(storage)?.snapshot(&lease(storage, false)?)?))
    }

    fn detach<'local>(_, storage: jlong) -> () {
        lease(storage, true).map(drop)
    }

    fn address<'local>(_, storage: jlong, exposes: bool) -> jlong {
        if exposes {
            STORAGES.get(storage)?.expose();
        }
        let storage = lease(storage, exposes)?;
        if exposes {
            storage.publish()?;
        }
        Ok(storage.address(0, 0)? as jlong)
    }

    fn used_bytes<'local>(_, device: jint) -> jlong {
        Ok(devices::device(device)?.used_bytes() as jlong)
    }

    fn sweep<'local>(_, device: jint) -> () {
        devices::device(device).map(|device| device.sweep())
    }

    fn force_collection<'local>(env) -> () {
        zonda_capture::force_collection(env);
        Ok(())
    }

    fn free<'local>(_, storage: jlong) -> () {
        STORAGES.close(storage);
        Ok(())
    }

    fn clear<'local>(_, storage: jlong) -> () {
        Ok(lease(storage, true)?.clear()?)
    }

    fn transfer<'local>(
        env, storage: jlong, offset: jlong, array: JObject<'local>, length: jint, element_bytes: jint, to_device: bool
    ) -> () {
        let storage = lease(storage, to_device)?;
        // SAFETY: `Storage` passes a primitive array of this element size, and of at least this length.
        let array = unsafe { JavaArray::new(env, &array, length as u32, element_bytes as u32) };
        Ok(if to_device { storage.upload(offset as u64, &array) } else { storage.download(offset as u64, &array) }?)
    }

    fn half_to_float<'local>(_, bits: jshort) -> jfloat {
        Ok(f16::from_bits(bits as u16).to_f32())
    }

    fn float_to_half<'local>(_, value: jfloat) -> jshort {
        Ok(f16::from_f32(value).to_bits() as jshort)
    }
}

mod mirror {
    use super::*;

    exports! {
        "dev.zonda.internal.Mirror";

        fn transfer<'local>(env, storage: jlong, memory: JObject<'local>, offset: jlong, bytes: jlong, to_device: bool) -> () {
            zonda_capture::mirrors::transfer(env, storage, &memory, [offset as u64, bytes as u64], to_device)
        }
    }
}
