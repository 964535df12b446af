//! Finds the buffers that each pointer may point into.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use zonda_ir::{Op, Type, Value};
use zonda_kernel::{Function, Parameter};

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub struct Origin {
    pub binding: usize,
    /// The binding is a table, and the pointer was loaded from it.
    pub indirect: bool,
}

pub struct Origins<'e> {
    function: &'e Function,
    known: FxHashMap<Value, SmallVec<[Origin; 2]>>,
}

impl<'e> Origins<'e> {
    /// Of an optimised kernel.
    pub fn new(function: &'e Function) -> Origins<'e> {
        let kernel = &function.kernel;
        let mut origins = Origins { function, known: FxHashMap::default() };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in &kernel.blocks {
                for &inst in block.insts.iter().filter(|&&inst| kernel.ty(inst) == Type::GLOBAL_PTR) {
                    match kernel[inst].op {
                        Op::Convert(_, address) => {
                            let table = kernel[address].op.pointer();
                            changed |= table.is_some_and(|table| origins.flow(table, inst, true));
                        }
                        ref op => op.operands().into_iter().for_each(|from| changed |= origins.flow(from, inst, false)),
                    }
                }
                for edge in block.terminator.edges() {
                    for (&from, &to) in edge.args.iter().zip(&kernel[edge.target].params) {
                        changed |= origins.flow(from, to, false);
                    }
                }
            }
        }
        origins
    }

    pub fn of(&self, pointer: Value) -> SmallVec<[Origin; 2]> {
        match self.function.kernel[pointer].op {
            Op::Argument { index, .. } => match self.function.parameters[index as usize] {
                Parameter::Address(binding) => {
                    SmallVec::from_elem(Origin { binding: binding as usize, indirect: false }, 1)
                }
                _ => SmallVec::new(),
            },
            _ => self.known.get(&pointer).cloned().unwrap_or_default(),
        }
    }

    /// Whether it holds what was captured with the rows of an array, such as their addresses, and not data.
    pub fn is_table(&self, origin: &Origin) -> bool {
        !origin.indirect && self.known.values().flatten().any(|known| known.indirect && known.binding == origin.binding)
    }

    /// Says whether `to` gained an origin.
    fn flow(&mut self, from: Value, to: Value, loaded: bool) -> bool {
        let mut changed = false;
        for origin in self.of(from) {
            let origin = Origin { indirect: origin.indirect || loaded, ..origin };
            let known = self.known.entry(to).or_default();
            if !known.contains(&origin) {
                known.push(origin);
                changed = true;
            }
        }
        changed
    }
}
