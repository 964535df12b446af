//! The memory from which an iteration takes the objects and arrays that need an address.
//!
//! A field has one word. An array has its length in one, and then its elements. Nothing is collected; but all that a
//! call or a turn of a loop has taken is given back at its end, unless a reference to some of it may outlive that.

use zonda_ir::{BinaryOp, Builder, Predicate, Space, Type, Value};

use super::value::{Array, Home, Java, ObjectId, Referent};
use super::{Result, Stop, Translator};
use crate::{ClassId, Primitive};

const BYTES: u32 = 32 << 10;
const WORD: u32 = 8;

#[derive(Default)]
pub struct Arena {
    /// Its first byte, and the variable that says how many are taken.
    pub addresses: Option<(Value, Value)>,
    /// When something was last taken.
    pub latest: ObjectId,
    /// When the newest object was made to which a reference has been kept in memory.
    pub linked: ObjectId,
}

impl Arena {
    pub fn is_used(&self) -> bool {
        self.addresses.is_some()
    }
}

/// How much was taken before the objects from `first` on.
#[derive(Clone, Copy)]
pub struct Mark {
    top: Value,
    first: ObjectId,
}

impl Translator<'_, '_> {
    fn arena_addresses(&mut self) -> (Value, Value) {
        let addresses = self.arena.addresses.unwrap_or_else(|| {
            (self.function.kernel.reserve("arena", Space::Private, BYTES, WORD), self.register("top", Type::I32))
        });
        *self.arena.addresses.insert(addresses)
    }

    pub(super) fn start_arena(&mut self) {
        if let Some((_, top)) = self.arena.addresses {
            let zero = self.int(0);
            self.ir().store(top, zero);
        }
    }

    pub(super) fn mark(&mut self) -> Option<Mark> {
        let (_, top) = self.session.fallbacks.placement.has_arena.then(|| self.arena_addresses())?;
        Some(Mark { top: self.ir().load(Type::I32, top), first: self.next_object })
    }

    /// Gives back what has been taken since the mark, unless the state or `result` may still reach it.
    pub(super) fn release(&mut self, mark: Option<Mark>, result: &Java) {
        let Some(Mark { top, first }) = mark.filter(|it| self.arena.linked < it.first && self.arena.latest >= it.first)
        else {
            return;
        };
        let (mut state, mut newest) = (self.state.clone(), 0);
        state.stack.push(result.clone());
        state.collect(self.floor());
        for value in state.values() {
            value.references(0, &mut |reference, _| {
                newest = reference.cases().iter().map(|case| case.referent.placed_at()).fold(newest, ObjectId::max);
            });
        }
        if newest < first {
            let (_, variable) = self.arena_addresses();
            self.ir().store(variable, top);
        }
    }

    /// Takes whole words for a number of bytes, which is a `long`. Gives their address, and when they were taken.
    fn take(&mut self, bytes: Value) -> Result<(Value, ObjectId)> {
        if !self.session.fallbacks.placement.has_arena {
            self.require_full_java("make an array whose length is not a constant, or objects without a bound")?;
            self.session.fallbacks.placement.has_arena = true;
            return Err(Stop::Restart);
        }
        let (_, variable) = self.arena_addresses();
        let mut ir = self.ir();
        let address = ir.load(Type::I32, variable);
        let (start, padded) =
            (ir.resize(address, Type::I64, true), ir.binary_imm(BinaryOp::Add, bytes, (WORD - 1).into()));
        let size = ir.binary_imm(BinaryOp::And, padded, -i64::from(WORD));
        let end = ir.binary(BinaryOp::Add, start, size);
        let fits = ir.compare_imm(Predicate::SLe, end, BYTES.into());
        self.check_room(fits, format!("An iteration's arrays and objects may take {} KiB", BYTES >> 10));
        let end = self.ir().resize(end, Type::I32, true);
        self.ir().store(variable, end);
        self.arena.latest = self.new_object_id();
        Ok((address, self.arena.latest))
    }

    /// The pointer to this one of the words from an address on.
    pub(super) fn arena_word(&mut self, address: Value, word: usize) -> Value {
        let (memory, _) = self.arena_addresses();
        let mut ir = self.ir();
        let start = ir.offset(memory, address, 1);
        ir.offset_bytes(start, word as i64 * i64::from(WORD))
    }

    pub(super) fn place_object(&mut self, class: ClassId, fields: &[Java]) -> Result<Referent> {
        let bytes = self.ir().int(Type::I64, fields.len().max(1) as i64 * i64::from(WORD));
        let (address, made) = self.take(bytes)?;
        for (slot, field) in fields.iter().enumerate() {
            self.write_placed_field(class, address, slot, field)?;
        }
        Ok(Referent::Placed { class, address, made })
    }

    pub(super) fn read_placed_field(&mut self, class: ClassId, address: Value, slot: usize) -> Result<Java> {
        let (layout, pointer) = (self.linker().layout(class)?, self.arena_word(address, slot));
        match Primitive::of(&layout[slot].field().descriptor) {
            Some(primitive) => Ok(self.ir().load(primitive.computed(), pointer).into()),
            None => self.load_packed((class, slot), pointer),
        }
    }

    pub(super) fn write_placed_field(
        &mut self,
        class: ClassId,
        address: Value,
        slot: usize,
        value: &Java,
    ) -> Result<()> {
        let word = match *value {
            Java::Number(number) => number,
            _ => self.packed_word((class, slot), &value.reference()?)?,
        };
        let pointer = self.arena_word(address, slot);
        self.ir().store(pointer, word);
        Ok(())
    }

    /// An array of zeros or nulls. The length is not negative.
    pub(super) fn place_array(&mut self, class: ClassId, length: Value) -> Result<Referent> {
        let ty = Primitive::in_array(&self.linker().class(class)?.name).map_or(Type::I64, Primitive::stored);
        let mut ir = self.ir();
        let count = ir.resize(length, Type::I64, true);
        let bytes = ir.binary_imm(BinaryOp::Mul, count, ty.bytes().into());
        let bytes = ir.binary_imm(BinaryOp::Add, bytes, WORD.into());
        let (address, made) = self.take(bytes)?;
        let [header, elements] = [0, 1].map(|word| self.arena_word(address, word));

        let mut ir = self.ir();
        ir.store(header, length);
        let (first, zero) = (ir.int(Type::I32, 0), ir.kernel.constant(ty, 0));
        let clear = |ir: &mut Builder, index: &[Value]| {
            let pointer = ir.offset(elements, index[0], ty.bytes());
            ir.store(pointer, zero);
            vec![ir.binary_imm(BinaryOp::Add, index[0], 1)]
        };
        ir.loop_while(&[first], |ir, index| ir.compare(Predicate::SLt, index[0], length), clear);
        self.block = ir.block;
        self.placed(class, address, Some(length), made)
    }

    /// What is at an address. An array's length is read from there, unless it is given.
    pub(super) fn placed(
        &mut self,
        class: ClassId,
        address: Value,
        length: Option<Value>,
        made: ObjectId,
    ) -> Result<Referent> {
        let Some(element) = Primitive::in_array(&self.linker().class(class)?.name) else {
            return Ok(Referent::Placed { class, address, made });
        };
        let length = length.unwrap_or_else(|| self.placed_length(address));
        Ok(Referent::Array(Array { made, ..self.array_in(Home::Arena, address, element, length) }))
    }

    pub(super) fn placed_length(&mut self, address: Value) -> Value {
        let header = self.arena_word(address, 0);
        self.ir().load(Type::I32, header)
    }

    /// Of an array of references.
    pub(super) fn placed_element(&mut self, address: Value, index: Value) -> Value {
        let elements = self.arena_word(address, 1);
        self.ir().offset(elements, index, WORD)
    }
}
