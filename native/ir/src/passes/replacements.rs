//! Values that are to give way to others.

use rustc_hash::FxHashMap;

use crate::{Kernel, Value};

#[derive(Default)]
pub struct Replacements(FxHashMap<Value, Value>);

impl Replacements {
    pub fn add(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            self.0.insert(old, new);
        }
    }

    pub fn contains(&self, value: Value) -> bool {
        self.0.contains_key(&value)
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(&value) {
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
        for &old in self.0.keys() {
            let new = self.resolve(old);
            if let Some(name) = kernel.names.remove(&old).filter(|_| !kernel[new].op.is_leaf()) {
                kernel.names.entry(new).or_insert(name);
            }
        }
        true
    }
}
