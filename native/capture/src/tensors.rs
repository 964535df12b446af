//! The storage behind the handles of tensors.

use std::sync::Arc;

use jni::sys::jlong;
use zonda_bytecode::Primitive;
use zonda_runtime::{Contents, Lease};

use crate::jvm::{self, Field, Jvm, Method, Ref};
use crate::{Handles, Result};

pub static STORAGES: Handles<Contents> = Handles::new("tensor");

pub fn lease(handle: jlong, writes: bool) -> Result<Lease> {
    Ok(STORAGES.get(handle)?.lease(writes)?)
}

/// Where a tensor's bytes are, if it is open.
pub(crate) fn addresses(handle: jlong) -> Option<std::ops::Range<u64>> {
    let storage = lease(handle, false).ok()?;
    let start = storage.address(0, 0).ok()? as u64;
    Some(start..start + storage.bytes())
}

/// A number that only the handles of the same contents have, such as the snapshots between two writes.
pub(crate) fn identity(handle: jlong) -> Option<usize> {
    STORAGES.get(handle).ok().map(|contents| Arc::as_ptr(&contents).addr())
}

/// The members of `dev.zonda.internal.Storage`.
#[derive(Clone, Copy)]
pub(crate) struct StorageClass {
    handle: Field,
    borrowed: Field,
    evaluate: Method,
}

impl StorageClass {
    pub const NAME: &str = "dev/zonda/internal/Storage";

    pub fn find(jvm: Jvm) -> jvm::Result<StorageClass> {
        let class = jvm.find_class(c"dev/zonda/internal/Storage")?;
        let (handle, borrowed) = (jvm.field(class, "handle", "J")?, jvm.field(class, "borrowed", "Z")?);
        Ok(StorageClass { handle, borrowed, evaluate: jvm.method(class, c"evaluate", c"()V")? })
    }

    /// A tensor that is still a fused expression is computed first. If it was closed before that, it has no handle.
    pub fn handle(self, jvm: Jvm, storage: Ref) -> jvm::Result<Option<jlong>> {
        let read = || Some(jvm.get(storage, self.handle, Primitive::Long) as jlong).filter(|&handle| handle != 0);
        read().map_or_else(|| jvm.call_void(storage, self.evaluate, &[]).map(|()| read()), |handle| Ok(Some(handle)))
    }

    pub fn is_borrowed(self, jvm: Jvm, storage: Ref) -> bool {
        jvm.get(storage, self.borrowed, Primitive::Boolean) != 0
    }
}
