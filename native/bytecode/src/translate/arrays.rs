//! Arrays: those that are captured, and those that the kernel makes.

use zonda_ir::{BinaryOp, Predicate, Space, Type, Value};

use super::control::end_of_path;
use super::faults::BAD_ARRAY_INDEX;
use super::hosted::Held;
use super::placement::Store;
use super::value::{Array, Home, Java, ObjectId, Reference, Referent};
use super::{Result, Translator, invalid, refuse};
use crate::class::descriptor::class_name;
use crate::{ClassId, Member, Memory, Message, Portion, Primitive};

/// An array of primitives that is no longer than this is kept as separate values, like an object's fields.
const SHORT: i64 = 4;
/// The longest array that is ever kept as separate values.
const MAX_SEPARATE: i64 = 256;
/// The longest array in private memory that is zeroed without a loop, so that it may yet be kept in registers.
const MAX_ZEROED_INLINE: i64 = 256;

const STORE: &str = "write to a captured array of objects or of arrays";

impl Translator<'_, '_> {
    pub(crate) fn new_array(&mut self, class: ClassId, lengths: &[Value]) -> Result<Reference> {
        let name = self.linker().class(class)?.name.clone();
        let (Some((&length, inner)), Some(element)) = (lengths.split_first(), name.get(1..)) else { return invalid() };
        let length = self.fixed_length(length)?;
        if self.known(length).is_none() || self.store_for(class).is_some() {
            return self.array_in_memory(class, element, lengths);
        }
        let count = self.constant_length(length)?;
        let primitive = Primitive::of(element);
        let in_memory = count > SHORT && !self.session.fallbacks.scalarized.contains(&self.place());
        match primitive.filter(|_| in_memory) {
            // Each call that has yet to return needs its own.
            Some(_) if self.recursion.is_some() => return self.array_in_memory(class, element, lengths),
            Some(primitive) => return self.private_array(class, primitive, count),
            None => {}
        }
        if count > MAX_SEPARATE {
            return self.array_in_memory(class, element, lengths);
        }
        if count == 0 {
            inner.iter().try_for_each(|&length| self.check_length(length))?;
        }
        let mut elements = Vec::new();
        for _ in 0..count {
            self.spend()?;
            elements.push(if inner.is_empty() {
                self.default_value(element)
            } else {
                let row = self.linker().find(Some(class), &element.into())?;
                self.new_array(row, inner)?.into()
            });
        }
        Ok(self.add_object(class, elements))
    }

    fn check_length(&mut self, length: Value) -> Result<()> {
        let zero = self.int(0);
        let valid = self.ir().compare(Predicate::SLe, zero, length);
        self.check(valid, "java.lang.NegativeArraySizeException", Message::Number, &[length])
    }

    fn array_in_memory(&mut self, class: ClassId, element: &str, lengths: &[Value]) -> Result<Reference> {
        lengths.iter().try_for_each(|&length| self.check_length(length))?;
        let array = match self.store_for(class).unwrap_or(self.least_store(class)) {
            Store::Arena => self.place_array(class, lengths[0])?,
            Store::Pool => self.export_array(class, lengths[0])?,
        };
        if lengths.len() > 1 {
            let row_class = self.linker().find(Some(class), &element.into())?;
            self.repeat(lengths[0], |this, index| {
                let row = this.new_array(row_class, &lengths[1..])?;
                this.write_element(&array, index, &row.into())
            })?;
        }
        Ok(self.reference(array))
    }

    /// A loop that counts up from 0, with a body that leaves the state as it is.
    fn repeat(&mut self, count: Value, body: impl FnOnce(&mut Self, Value) -> Result<()>) -> Result<()> {
        let zero = self.int(0);
        let (header, index) = self.ir().block_taking(&[zero]);
        self.ir().jump(header, &[zero]);
        self.block = header;
        let ended = self.ir().compare(Predicate::SLe, count, index[0]);
        let after = self.split(ended);
        self.repeats += 1;
        let outcome = body(self, index[0]);
        self.repeats -= 1;
        if end_of_path(outcome)?.is_some() {
            let next = self.ir().binary_imm(BinaryOp::Add, index[0], 1);
            self.ir().jump(header, &[next]);
        }
        self.block = after;
        Ok(())
    }

    fn fixed_length(&mut self, length: Value) -> Result<Value> {
        match &self.hooks {
            Some(hooks) => (hooks.fix_length)(self, length),
            None => Ok(length),
        }
    }

    pub(crate) fn constant_length(&mut self, length: Value) -> Result<i64> {
        let length = self.fixed_length(length)?;
        let Some(count) = self.known(length) else {
            return refuse(
                "the length of this array must be a constant",
                "use a literal or a static final field, large enough for every launch",
            );
        };
        self.check_length(length).and(Ok(count))
    }

    fn private_array(&mut self, class: ClassId, element: Primitive, count: i64) -> Result<Reference> {
        zonda_kernel::limits::check_private_memory(count as u64 * u64::from(element.stored().bytes()))?;
        let mut array = self.variable(Space::Private, element, count);
        array.made = self.new_object_id();
        self.array_places.insert(array.made, (self.place(), self.site(class)));

        let mut ir = self.ir();
        let (first, zero) = (ir.int(Type::I32, 0), ir.kernel.constant(element.stored(), 0));
        let clear = |ir: &mut zonda_ir::Builder, index| {
            let pointer = ir.offset(array.pointer, index, element.stored().bytes());
            ir.store(pointer, zero);
            ir.binary_imm(BinaryOp::Add, index, 1)
        };
        if count <= MAX_ZEROED_INLINE {
            (0..count).fold(first, |index, _| clear(&mut ir, index));
        } else {
            ir.loop_while(&[first], |ir, i| ir.compare_imm(Predicate::SLt, i[0], count), |ir, i| vec![clear(ir, i[0])]);
        }
        self.block = ir.block;
        Ok(self.reference(Referent::Array(array)))
    }

    pub(crate) fn variable(&mut self, space: Space, element: Primitive, count: i64) -> Array {
        let size = (count.max(1) * i64::from(element.stored().bytes())) as u32;
        let name = format!("{}s", element.keyword());
        let align = if space == Space::Local { 16 } else { element.stored().bytes() };
        let pointer = self.function.kernel.reserve(name, space, size, align);
        let length = self.int(count as i32);
        self.array_at(pointer, element, length)
    }

    pub(crate) fn array_at(&mut self, pointer: Value, element: Primitive, length: Value) -> Array {
        let zero = self.int(0);
        Array { element, pointer, length, identity: zero, made: 0, home: Home::Unknown, place: zero }
    }

    pub(super) fn array_in(&mut self, home: Home, place: Value, element: Primitive, length: Value) -> Array {
        let space = if home == Home::Arena { Space::Private } else { Space::Global };
        let null = self.function.kernel.constant(Type::Ptr(space), 0);
        Array { home, place, ..self.array_at(null, element, length) }
    }

    fn length_of(&mut self, array: &Referent) -> Result<Value> {
        match *array {
            Referent::Array(array) => Ok(array.length),
            Referent::Object(id) => Ok(self.int(self.state.objects[&id].fields.len() as i32)),
            Referent::Captured { node, row, .. } => self.captured_length(node, row),
            Referent::Placed { address, .. } => Ok(self.placed_length(address)),
            Referent::Pooled { class, row } => self.pooled_length(class, row),
            Referent::Frozen(..) => self.stand_in_length(array),
            _ => invalid(),
        }
    }

    pub(crate) fn length(&mut self, array: &Reference) -> Result<Value> {
        let array = self.non_null(array)?;
        if array.cases().iter().any(|case| case.referent.is_in_memory()) {
            return self.fork(array.options(), &mut |this, array| this.length_of(array).map(Java::from))?.number();
        }
        let lengths = array.cases().iter().map(|case| Ok((case.when, self.length_of(&case.referent)?.into())));
        let lengths = lengths.collect::<Result<_>>()?;
        self.choose(lengths)?.number()
    }

    /// Checks an access, and gives the array without its null.
    pub(crate) fn checked(&mut self, array: &Reference, index: Value) -> Result<Reference> {
        let array = self.non_null(array)?;
        let length = self.length(&array)?;
        self.check_index(index, length, BAD_ARRAY_INDEX)?;
        Ok(array)
    }

    pub(crate) fn element_pointer(&mut self, array: &Array, index: Value) -> Result<Value> {
        let first = match array.home {
            Home::Unknown => array.pointer,
            Home::Captured(node) => self.address(node, Memory::Array(array.element), self.row_in(node, array.place))?,
            Home::Arena => self.arena_word(array.place, 1),
            Home::Pool => {
                let class = self.class_of(&Referent::Array(*array))?;
                let (column, index) = self.pooled_element(class, array.place, index)?;
                return Ok(self.column_pointer(column, index));
            }
        };
        Ok(self.ir().offset(first, index, array.element.stored().bytes()))
    }

    /// As [`Translator::element_pointer`], for an element that is to be written.
    pub(crate) fn changed_pointer(&mut self, array: &Array, index: Value) -> Result<Value> {
        if self.ty(array.pointer) == Type::GLOBAL_PTR {
            self.session.fallbacks.pooling.written.insert(array.element);
        }
        if array.home == Home::Pool {
            let class = self.class_of(&Referent::Array(*array))?;
            let column = self.column(class, Portion::Elements)?;
            self.session.captures.pool.columns[column].written = true;
        }
        self.element_pointer(array, index)
    }

    /// Starts again if separate values would be a poor way to keep an array that is used at this index.
    fn place_if_searched(&mut self, id: ObjectId, index: Value) -> Result<()> {
        let object = &self.state.objects[&id];
        let is_long = object.fields.len() as i64 > SHORT && matches!(object.fields[0], Java::Reference(_));
        if is_long && self.known(index).is_none() && self.session.fallbacks.placement.has_arena && !self.deferrable {
            return self.move_to(Store::Arena, &Referent::Object(id));
        }
        Ok(())
    }

    pub(crate) fn load_element(&mut self, array: &Reference, index: Value) -> Result<Java> {
        if let Some(Referent::Probes) = array.only() {
            return Ok(self.int(1).into());
        }
        let array = self.checked(array, index)?;
        self.read_either(&array, &mut |this, referent| this.read_element(referent, index))
    }

    /// Reads a field or an element of whichever referent is meant.
    pub(super) fn read_either<'r>(
        &mut self,
        owner: &'r Reference,
        read: &mut dyn FnMut(&mut Self, &'r Referent) -> Result<Java>,
    ) -> Result<Java> {
        let found = self.fork(owner.options(), read)?;
        if let Java::Number(value) = found
            && owner.only().is_none()
            && self.kernel()[value].op == zonda_ir::Op::Param
        {
            self.merged_reads.push(value);
        }
        Ok(found)
    }

    pub(crate) fn read_element(&mut self, array: &Referent, index: Value) -> Result<Java> {
        match *array {
            Referent::Array(array) => {
                let pointer = self.element_pointer(&array, index)?;
                let value = self.ir().load(array.element.stored(), pointer);
                Ok(self.as_computed(value, array.element).into())
            }
            Referent::Object(id) => {
                self.place_if_searched(id, index)?;
                let object = self.state.objects[&id].clone();
                let options = object
                    .fields
                    .iter()
                    .zip(0..)
                    .map(|(element, slot)| (self.ir().compare_imm(Predicate::Eq, index, slot), element.clone()));
                let options = options.collect();
                self.choose(options)
            }
            Referent::Captured { node, row, .. } => self.captured_element(node, row, index),
            Referent::Placed { class, address, .. } => {
                let pointer = self.placed_element(address, index);
                self.load_packed((class, 0), pointer)
            }
            Referent::Pooled { class, row } => {
                let (column, index) = self.pooled_element(class, row, index)?;
                self.read_column(column, index)
            }
            Referent::Frozen(..) => self.stand_in_get(array, index),
            _ => invalid(),
        }
    }

    pub(crate) fn store_element(&mut self, array: &Reference, index: Value, value: &Java) -> Result<()> {
        if let Some(Referent::Probes) = array.only() {
            return Ok(());
        }
        let array = self.checked(array, index)?;
        let mut arm = |this: &mut Self, referent| this.write_element(referent, index, value).and(Ok(Java::Nothing));
        self.fork(array.options(), &mut arm).map(drop)
    }

    pub(crate) fn write_element(&mut self, array: &Referent, index: Value, value: &Java) -> Result<()> {
        match *array {
            Referent::Array(array) if self.ty(array.pointer) != Type::Ptr(Space::Constant) => {
                self.refuse_change_of(Held::array(array))?;
                let (pointer, value) =
                    (self.changed_pointer(&array, index)?, self.as_stored(value.number()?, array.element));
                self.ir().store(pointer, value);
            }
            Referent::Object(id) => {
                self.place_if_searched(id, index)?;
                let value = self.fit_element(self.state.objects[&id].class, value)?;
                for slot in 0..self.state.objects[&id].fields.len() {
                    let here = self.ir().compare_imm(Predicate::Eq, index, slot as i64);
                    self.write_slot(id, slot, here, &value)?;
                }
            }
            Referent::Frozen(class, _) => {
                let value = self.fit_element(class, value)?;
                self.stand_in_set(array, index, &value)?;
            }
            Referent::Placed { class, address, .. } => {
                let value = self.fit_element(class, value)?.reference()?;
                let (word, pointer) = (self.packed_word((class, 0), &value)?, self.placed_element(address, index));
                self.ir().store(pointer, word);
            }
            Referent::Captured { node, class, .. } => {
                let description = self.linker().class(class)?;
                // No index of an empty array passes its check.
                if !self.is_empty_for_good(node, &description)? {
                    return self.require_pooled(class, STORE).and_then(|()| invalid());
                }
            }
            Referent::Pooled { class, row } => {
                self.require_pooled(class, STORE)?;
                self.refuse_change_of(Held::Pooled(class))?;
                let (value, (column, index)) =
                    (self.fit_element(class, value)?, self.pooled_element(class, row, index)?);
                self.change_column(column, index, &value)?;
            }
            _ => return invalid(),
        }
        Ok(())
    }

    /// `value`, as an array of this class would hold it.
    fn fit_element(&mut self, class: ClassId, value: &Java) -> Result<Java> {
        let name = self.linker().class(class)?.name.clone();
        // An atomic variable that the kernel has made.
        if !name.starts_with('[') {
            return Ok(value.clone());
        }
        if let Some(element) = Primitive::in_array(&name) {
            let stored = self.as_stored(value.number()?, element);
            return Ok(self.as_computed(stored, element).into());
        }
        let component = self.linker().find(Some(class), &class_name(&name[1..]).into())?;
        let (fitting, others) = self.by_class(&value.reference()?, component)?;
        let misfit = self.any(&others);
        let fits = self.not(misfit);
        self.check(fits, "java.lang.ArrayStoreException", Message::None, &[])?;
        Ok(self.narrowed(fitting)?.into())
    }

    /// `Object.clone`.
    pub(crate) fn copy_of(&mut self, original: &Referent) -> Result<Java> {
        let class = self.class_of(original)?;
        let cloneable = self.linker().known("java/lang/Cloneable")?;
        let allowed = self.linker().is_subtype(class, cloneable)?;
        let allowed = self.bool(allowed);
        self.check(allowed, "java.lang.CloneNotSupportedException", Message::None, &[])?;
        let is_array = self.linker().class(class)?.name.starts_with('[');
        match *original {
            Referent::Object(id) if is_array && self.store_for(class).is_none() => {
                Ok(self.add_object(class, self.state.objects[&id].fields.clone()).into())
            }
            Referent::Frozen(..) if !is_array => Ok(self.reference(original.clone()).into()),
            _ if !is_array => {
                let (layout, original) = (self.linker().layout(class)?, self.reference(original.clone()));
                let fields = layout.iter().map(|field| self.read_field(&original, field)).collect::<Result<_>>()?;
                Ok(self.make_object(class, fields)?.into())
            }
            _ => {
                let (length, zero) = (self.length_of(original)?, self.int(0));
                let (from, to) = (self.reference(original.clone()), self.new_array(class, &[length])?);
                let copy = Member::new("java/lang/System", "arraycopy", "(Ljava/lang/Object;ILjava/lang/Object;II)V");
                self.call_static(&copy, vec![from.into(), zero.into(), to.clone().into(), zero.into(), length.into()])?;
                Ok(to.into())
            }
        }
    }
}
