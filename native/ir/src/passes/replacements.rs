//! Values that are to give way to others.

use crate::{Kernel, Value};

/// By the number of the old value. It is looked at for every operand, so it is no hash map.
#[derive(Default)]
pub struct Replacements(Vec<Option<Value>>);

impl Replacements {
    pub fn add(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            self.0.resize(self.0.len().max(old.index() + 1), None);
            self.0[old.index()] = Some(new);
        }
    }

    pub fn contains(&self, value: Value) -> bool {
        self.next(value).is_some()
    }

    fn next(&self, value: Value) -> Option<Value> {
        self.0.get(value.index()).copied().flatten()
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.next(value) {
            value = next;
        }
        value
    }

    /// Rewrites every use, and takes the replaced instructions out of their blocks. Says whether there were any.
    pub fn apply(&self, kernel: &mut Kernel) -> bool {
        if self.0.is_empty() {
            return false;
        }
        for block in &mut kernel.blocks {
            block.insts.retain(|&inst| !self.contains(inst));
        }
        kernel.map_operands(|value| self.resolve(value));
        for (old, name) in Vec::from_iter(kernel.names.extract_if(|&old, _| self.contains(old))) {
            let new = self.resolve(old);
            if !kernel[new].op.is_leaf() {
                kernel.names.entry(new).or_insert(name);
            }
        }
        true
    }
}
