//! Host memory that has a copy on the device: `dev.zonda.internal.Mirror`, and the kernels that use such copies.

use jni::Env;
use jni::objects::JObject;
use jni::sys::jvalue;
use zonda_runtime::RawMemory;

use crate::Error;
use crate::classes::Known;
use crate::jvm::{Jvm, Method, Ref, Result};
use crate::native::{NativeKind, Sessions};
use crate::tensors::lease;

/// The method of a kernel that is `Mirrored`.
#[derive(Clone, Copy)]
pub(crate) struct Mirrored(Method);

impl Mirrored {
    pub fn of(jvm: Jvm, kernel: Ref) -> Result<Option<Mirrored>> {
        let interface = jvm.find_class(c"dev/zonda/internal/kernel/Mirrored")?;
        let method = || jvm.method(interface, c"mirror", c"(Ljava/lang/Object;J)J").map(Mirrored);
        jvm.is_subtype(jvm.class_of(kernel), interface).then(method).transpose()
    }

    /// The handle of the storage that stands in for an array or a segment.
    pub fn storage(self, jvm: Jvm, kernel: Ref, host: Ref, bytes: u64) -> Result<i64> {
        jvm.call_long(kernel, self.0, &[host.into(), jvalue { j: bytes as i64 }])
    }
}

/// Copies a range of bytes between a segment or a direct buffer and the same range of a tensor's storage.
pub fn transfer(
    env: &mut Env<'_>,
    storage: i64,
    memory: &JObject<'_>,
    [offset, bytes]: [u64; 2],
    to_device: bool,
) -> crate::Result<()> {
    let storage = lease(storage, to_device)?;
    let (jvm, memory) = (Jvm::new(env), Ref(memory.as_raw()));
    let (kind, mut sessions) = (NativeKind::of(jvm, &*Known::of(jvm, jvm.class_of(memory))?)?, Sessions::new(jvm));
    kind.keep_open(memory, &mut sessions)?;
    let extent = kind.extent(jvm, memory);
    if offset.saturating_add(bytes) > extent.end - extent.start {
        return Err(Error::argument("The range is outside the segment"));
    }
    // SAFETY: the range is within the segment, whose arena is kept open and which is an argument of this call.
    let host = unsafe { RawMemory::new((extent.start + offset) as usize, bytes, 1) };
    Ok(if to_device { storage.upload(offset, &host) } else { storage.download(offset, &host) }?)
}
