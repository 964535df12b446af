//! What can be worked out about a launch from its values, before it runs.

mod pointers;

use smallvec::{SmallVec, smallvec};

use self::pointers::Origins;
use crate::translate::Entry;
use crate::{Access, Bits, Extent};

/// What one launch does.
#[derive(Clone, Debug)]
pub struct Forecast {
    /// The checks that cannot fail.
    pub proved: Bits,
    /// For each binding.
    pub accesses: SmallVec<[Access; 8]>,
}

pub struct Forecaster {
    accesses: SmallVec<[Access; 8]>,
    /// For each binding that is a table: what is done with the buffers whose addresses it holds.
    pub indirect: Vec<Access>,
}

impl Forecaster {
    pub fn new(entries: &[Entry], bindings: usize) -> Forecaster {
        let mut forecaster = Forecaster {
            accesses: smallvec![Access::default(); bindings],
            indirect: vec![Access::default(); bindings],
        };
        for entry in entries {
            let (kernel, origins) = (&entry.kernel, Origins::new(entry));
            for &inst in kernel.blocks.iter().flat_map(|block| &block.insts) {
                let op = &kernel[inst].op;
                let anywhere = |holds| if holds { Access::ANYWHERE } else { 0..0 };
                let access = Access {
                    read: anywhere(!matches!(op, zonda_ir::Op::Store { .. })),
                    written: anywhere(!matches!(op, zonda_ir::Op::Load { .. })),
                    written_fully: false,
                };
                for origin in op.pointer().map(|pointer| origins.of(pointer)).unwrap_or_default() {
                    let accesses =
                        if origin.indirect { &mut forecaster.indirect[..] } else { &mut forecaster.accesses };
                    accesses[origin.binding].include(&access);
                }
            }
        }
        forecaster
    }

    pub fn forecast(&self, _scalars: &[u64], _extent: Extent) -> Forecast {
        Forecast { proved: Bits::default(), accesses: self.accesses.clone() }
    }
}
