//! Which of a body's accesses may touch the same memory, in launches with some facts.

use zonda_ir::analysis::Analyses;
use zonda_ir::{Kernel, Space, Value};
use zonda_kernel::Function;

use crate::Bits;
use crate::proofs::{Origin, Origins};

pub struct Memory<'a> {
    kernel: &'a Kernel,
    origins: Origins<'a>,
    shared: &'a Bits,
    /// The pointers that are written through.
    written: Vec<Value>,
}

impl<'a> Memory<'a> {
    /// `shared` is that of the facts.
    pub fn new(body: &'a Function, analyses: &Analyses, shared: &'a Bits) -> Memory<'a> {
        let ops = analyses.accesses().iter().map(|access| &body.kernel[access.inst].op);
        let written = ops.filter(|op| op.has_effect()).filter_map(|op| op.pointer()).collect();
        Memory { kernel: &body.kernel, origins: Origins::new(body), shared, written }
    }

    pub fn may_meet(&self, a: Value, b: Value) -> bool {
        let is_shared = |origin: &Origin| self.shared.contains(origin.binding) && !self.origins.is_table(origin);
        let others = self.origins.of(b);
        self.origins
            .of(a)
            .iter()
            .any(|own| others.iter().any(|other| own == other || is_shared(own) && is_shared(other)))
    }

    /// Whether the launch leaves what this points to as it is. Writes to an iteration's own arrays are not followed.
    pub fn is_steady(&self, pointer: Value) -> bool {
        matches!(self.kernel.ty(pointer).space(), Some(Space::Global | Space::Constant))
            && self.written.iter().all(|&written| !self.may_meet(pointer, written))
    }
}

/// Whether the body has arrays of its own, which a copy of its code would share.
pub fn has_private_arrays(analyses: &Analyses) -> bool {
    let kernel = analyses.kernel;
    kernel.used_leaves(&analyses.cfg).iter().any(|&leaf| kernel.ty(leaf).space() == Some(Space::Private))
}
