//! An array that a work-item has to itself. On a CPU, those of a vector's lanes lie side by side.

use zonda_ir::{Builder, Kernel, Space, Type, Value};

/// The most bytes that a work-item packs into such arrays. Those of a vector must stay in the second-level cache.
pub const MAX_PACKED: u32 = 8 << 10;

pub struct Array {
    start: Value,
    pub ty: Type,
}

impl Array {
    pub fn new(kernel: &mut Kernel, name: &str, ty: Type, length: u32) -> Array {
        Array { start: kernel.reserve(name, Space::Private, length * ty.bytes(), ty.bytes()), ty }
    }

    pub fn get(&self, ir: &mut Builder, index: Value) -> Value {
        let pointer = ir.offset(self.start, index, self.ty.bytes());
        ir.load(self.ty, pointer)
    }

    pub fn set(&self, ir: &mut Builder, index: Value, value: Value) {
        let pointer = ir.offset(self.start, index, self.ty.bytes());
        ir.store(pointer, value);
    }
}
