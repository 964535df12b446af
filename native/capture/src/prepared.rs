//! One launch's kernel and values.

use std::sync::Arc;

use jni::Env;
use jni::objects::JObject;
use smallvec::SmallVec;
use zonda_kernel::{Access, Compiled, Effort, Extent};
use zonda_optimizer::Facts;
use zonda_runtime::Launch;

use crate::graph::Graph;
use crate::jvm::{Jvm, Ref};
use crate::native::Sessions;
use crate::search::Search;
use crate::variants::Variant;

/// More than any code assumes of an address.
const WINDOW_ALIGNMENT: u64 = 256;

pub struct Prepared<'local> {
    pub compiled: Arc<Compiled>,
    pub(crate) search: Option<Arc<Search>>,
    /// What `Parameter::Scalar` numbers.
    pub scalars: SmallVec<[u64; 16]>,
    /// For each `Parameter::Address`, an index into `buffers`. That of a binding which no parameter names means nothing.
    pub bindings: SmallVec<[u32; 8]>,
    /// No two share memory, but for tensors that borrow it.
    pub buffers: SmallVec<[Buffer<'local>; 4]>,
    pub effort: Effort,
    pub extent: Extent,
    /// The facts of a launch that may have a race.
    pub(crate) suspect: Option<Box<Facts>>,
    /// The scalars that say where native memory starts in its buffer, each with that buffer's address.
    pub(crate) offsets: SmallVec<[(usize, u64); 2]>,
    /// The array that `printf` writes to.
    pub(crate) log: Option<Ref>,
    pub(crate) graph: Option<Graph>,
    pub(crate) variant: Arc<Variant>,
    pub(crate) roots: SmallVec<[Ref; 2]>,
    pub(crate) _sessions: Sessions<'local>,
}

impl Prepared<'_> {
    pub fn launch(&self, identity: u64) -> Launch<'_> {
        let &Prepared { ref compiled, ref scalars, ref bindings, effort, extent, .. } = self;
        Launch { compiled, extent, scalars, bindings, identity, effort }
    }

    /// Gives the JVM what the kernel has done to its objects, and what it has printed.
    pub fn finish(&self, env: &mut Env<'_>) -> crate::Result<()> {
        self.graph.iter().try_for_each(|graph| graph.write_back(Jvm::new(env)))?;
        self.print_log(env)
    }

    /// Cuts native memory down to the part that this launch uses, so that a device needs no room for the rest.
    pub fn trim(&mut self) {
        for Buffer { source, access } in &mut self.buffers {
            let Source::Native { address, bytes } = source else { continue };
            let used = access.used();
            let start = used.start.min(bytes.saturating_sub(1)) / WINDOW_ALIGNMENT * WINDOW_ALIGNMENT;
            for &(scalar, _) in self.offsets.iter().filter(|offset| offset.1 == *address as u64) {
                self.scalars[scalar] = self.scalars[scalar].wrapping_sub(start);
            }
            for range in [&mut access.read, &mut access.written] {
                *range = range.start.saturating_sub(start)..range.end.saturating_sub(start);
            }
            (*address, *bytes) = (*address + start as usize, used.end.max(start + 1).min(*bytes) - start);
        }
    }
}

pub struct Buffer<'local> {
    pub source: Source<'local>,
    pub access: Access,
}

pub enum Source<'local> {
    /// A Java array of primitives.
    Array { array: JObject<'local>, element_bytes: u32, length: u32 },
    /// The `handle` of a `dev.zonda.internal.Storage`.
    Storage(i64),
    /// Host memory, which stays valid while the roots are reachable. `address` is a multiple of 8.
    Native { address: usize, bytes: u64 },
    /// An `AtomicInteger` or its like, as an array of one element.
    Cell { object: JObject<'local>, bytes: u32 },
    /// A copy of arrays of objects or of arrays, which is not copied back. At each byte offset in `addresses` goes the
    /// `u64` address of that buffer, which is never a `Table` itself. The bytes are followed by `zeros` more.
    Table { bytes: Vec<u8>, addresses: Vec<(usize, u32)>, zeros: u64 },
}

impl Source<'_> {
    /// Its size, unless it is a tensor that is closed.
    pub(crate) fn bytes(&self) -> Option<u64> {
        Some(match *self {
            Source::Array { element_bytes, length, .. } => u64::from(element_bytes) * u64::from(length),
            Source::Storage(handle) => crate::tensors::addresses(handle).map(|range| range.end - range.start)?,
            Source::Native { bytes, .. } => bytes,
            Source::Cell { bytes, .. } => bytes.into(),
            Source::Table { ref bytes, .. } => bytes.len() as u64,
        })
    }
}
