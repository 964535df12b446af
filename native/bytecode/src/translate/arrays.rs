//! Arrays: those that are captured, and those that the kernel makes.

use zonda_ir::{BinaryOp, Predicate, Space, Type, Value};

use super::faults::BAD_ARRAY_INDEX;
use super::hosted::Held;
use super::value::{Array, Java, Reference, Referent};
use super::{Result, Translator, invalid, refuse};
use crate::class::descriptor::class_name;
use crate::{Aspect, ClassId, Member, Message, Primitive};

/// An array of primitives that is no longer than this is kept as separate values, like an object's fields.
const SHORT: i64 = 4;
/// The longest array that is ever kept as separate values.
const MAX_SEPARATE: i64 = 256;
/// The longest array in private memory that is zeroed without a loop, so that it may yet be kept in registers.
const MAX_ZEROED_INLINE: i64 = 256;

impl Translator<'_, '_> {
    pub(crate) fn new_array(&mut self, class: ClassId, lengths: &[Value]) -> Result<Reference> {
        let name = self.linker().class(class)?.name.clone();
        let (Some((&length, inner)), Some(element)) = (lengths.split_first(), name.get(1..)) else { return invalid() };
        let count = self.constant_length(length)?;
        let primitive = Primitive::of(element);
        let in_memory = count > SHORT && !self.session.fallbacks.scalarized.contains(&self.place());
        if let Some(primitive) = primitive.filter(|_| in_memory) {
            return self.private_array(primitive, count);
        }
        if count > MAX_SEPARATE {
            let kind = if primitive.is_some() { "that outlives a turn of its loop" } else { "of objects" };
            let reason = format!("a new array {kind} has {count} elements, and the limit is {MAX_SEPARATE}");
            return super::exceed(reason, "make one array of primitives, outside the loop");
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

    pub(crate) fn constant_length(&mut self, length: Value) -> Result<i64> {
        let length = match &self.hooks {
            Some(hooks) => (hooks.fix_length)(self, length)?,
            None => length,
        };
        let Some(count) = self.known(length) else {
            return refuse(
                "the length of an array that a kernel makes must be a constant",
                "use a literal or a static final field, large enough for every launch; or give each iteration its own part of a captured array",
            );
        };
        let valid = self.bool(count >= 0);
        self.check(valid, "java.lang.NegativeArraySizeException", Message::Number, &[length])?;
        Ok(count)
    }

    fn private_array(&mut self, element: Primitive, count: i64) -> Result<Reference> {
        zonda_kernel::limits::check_private_memory(count as u64 * u64::from(element.stored().bytes()))?;
        let mut array = self.variable(Space::Private, element, count);
        array.made = self.new_object_id();
        self.array_places.insert(array.made, self.place());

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
        Array { element, pointer, length: self.int(count as i32), identity: self.int(0), made: 0 }
    }

    fn length_of(&mut self, array: &Referent) -> Result<Value> {
        match *array {
            Referent::Array(array) => Ok(array.length),
            Referent::Object(id) => Ok(self.int(self.state.objects[&id].fields.len() as i32)),
            Referent::Captured { node, row, .. } => self.datum(node, Aspect::Length, row),
            Referent::Frozen(..) => self.stand_in_length(array),
            _ => invalid(),
        }
    }

    pub(crate) fn length(&mut self, array: &Reference) -> Result<Value> {
        let array = self.non_null(array)?;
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

    pub(crate) fn element_pointer(&mut self, array: &Array, index: Value) -> Value {
        self.ir().offset(array.pointer, index, array.element.stored().bytes())
    }

    pub(crate) fn load_element(&mut self, array: &Reference, index: Value) -> Result<Java> {
        if let Some(Referent::Probes) = array.only() {
            return Ok(self.int(1).into());
        }
        let array = self.checked(array, index)?;
        self.fork(array.options(), &mut |this, referent| this.read_element(referent, index))
    }

    pub(crate) fn read_element(&mut self, array: &Referent, index: Value) -> Result<Java> {
        match *array {
            Referent::Array(array) => {
                let pointer = self.element_pointer(&array, index);
                let value = self.ir().load(array.element.stored(), pointer);
                Ok(self.as_computed(value, array.element).into())
            }
            Referent::Object(id) => {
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
                    (self.element_pointer(&array, index), self.as_stored(value.number()?, array.element));
                self.ir().store(pointer, value);
            }
            Referent::Object(id) => {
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
            _ => {
                return refuse(
                    "an object escapes: a kernel cannot write to a captured array of objects or of arrays",
                    "write the object's fields to arrays of primitives",
                );
            }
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
            Referent::Object(id) => Ok(self.add_object(class, self.state.objects[&id].fields.clone()).into()),
            Referent::Frozen(..) if !is_array => Ok(self.reference(original.clone()).into()),
            Referent::Captured { node, row, .. } if !is_array => {
                let layout = self.linker().layout(class)?;
                let fields = layout.iter().map(|field| self.captured_field(node, row, field)).collect::<Result<_>>()?;
                Ok(self.add_object(class, fields).into())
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
