//! `Atomics`, and the JDK's atomic classes.

use zonda_ir::{AtomicOp, Builder, Conversion, Predicate, Space, Type, Value};

use crate::class::descriptor::parameters;
use crate::translate::value::{Array, Home, Java, Referent};
use crate::translate::{Result, Translator, invalid, refuse};
use crate::{Member, Memory, Primitive};

const POOLED: &str = "a kernel cannot use atomics on what it reaches through linked or changing objects";
const POOLED_HINT: &str = "capture the array or the variable itself, or update it with +=";

/// What an atomic does to an element.
#[derive(Clone, Copy)]
enum Change {
    By(AtomicOp, Value),
    /// Floats are compared by their bits.
    Swap {
        expected: Value,
        new: Value,
    },
}

impl Change {
    fn of(self, ir: &mut Builder, old: Value) -> Value {
        match self {
            Change::By(op, value) => ir.updated(op, old, value),
            Change::Swap { expected, new } => {
                let found = has_bits(ir, old, expected);
                ir.select(found, new, old)
            }
        }
    }
}

fn has_bits(ir: &mut Builder, value: Value, expected: Value) -> Value {
    let [value, expected] = [value, expected].map(|it| ir.bits(it));
    ir.compare(Predicate::Eq, value, expected)
}

impl Translator<'_, '_> {
    /// The methods of `Atomics` that take an array or a `Storage`.
    pub(crate) fn atomics(&mut self, member: &Member, arguments: &[Java]) -> Result<Option<Java>> {
        let (&[ref target, Java::Number(index), Java::Number(value), ref rest @ ..], Some(first)) =
            (arguments, parameters(&member.descriptor).next())
        else {
            return Ok(None);
        };
        let ty = self.ty(value);
        let by = |integer, float| Change::By(if ty.is_float() { float } else { integer }, value);
        let change = match (&*member.name, rest) {
            ("add", _) => by(AtomicOp::Add, AtomicOp::FAdd),
            ("min", _) => by(AtomicOp::SMin, AtomicOp::Minimum),
            ("max", _) => by(AtomicOp::SMax, AtomicOp::Maximum),
            ("and", _) => Change::By(AtomicOp::And, value),
            ("or", _) => Change::By(AtomicOp::Or, value),
            ("xor", _) => Change::By(AtomicOp::Xor, value),
            ("exchange", _) => Change::By(AtomicOp::Exchange, value),
            ("compareAndSet", &[Java::Number(new), ..]) => Change::Swap { expected: value, new },
            _ => return Ok(None),
        };
        let old = match first {
            "Ldev/zonda/internal/Storage;" => {
                let pointer = self.storage_pointer(target, index, ty)?;
                self.change_at(pointer, change)?
            }
            _ if first.starts_with('[') => self.change_element(target, index, change)?,
            _ => return Ok(None),
        };
        let Change::Swap { expected, .. } = change else { return Ok(Some(old.into())) };
        let (won, yes, no) = (has_bits(&mut self.ir(), old, expected), self.int(1), self.int(0));
        Ok(Some(self.ir().select(won, yes, no).into()))
    }

    /// `Intrinsics.compareAndExchange`.
    pub(crate) fn compare_and_exchange(&mut self, arguments: &[Java]) -> Result<Java> {
        let &[ref array, Java::Number(index), Java::Number(expected), Java::Number(new)] = arguments else {
            return invalid();
        };
        Ok(self.change_element(array, index, Change::Swap { expected, new })?.into())
    }

    /// `Intrinsics.intCell` and its like.
    pub(crate) fn cell(&mut self, owner: &Java, element: Primitive) -> Result<Java> {
        let owner = self.non_null(&owner.reference()?)?;
        self.fork(owner.options(), &mut |this, referent| {
            let (node, class, row) = match *referent {
                Referent::Captured { node, class, row } => (node, class, row),
                // An object of the kernel's own is kept just as a short array is.
                Referent::Object(id) if this.state.objects[&id].fields.len() == 1 => {
                    return Ok(this.reference(referent.clone()).into());
                }
                Referent::Placed { class, address, .. } if this.linker().layout(class)?.len() == 1 => {
                    let (pointer, length) = (this.arena_word(address, 0), this.int(1));
                    let cell = this.array_at(pointer, element, length);
                    return Ok(this.reference(Referent::Array(cell)).into());
                }
                Referent::Pooled { .. } => return this.refuse_call(POOLED, POOLED_HINT),
                _ => return refuse("a kernel cannot make an adder", "make it before the launch, or use a variable"),
            };
            // Every iteration would have to try again and again for its seed.
            if this.frames.iter().any(|frame| &*frame.method.class.name == "java/util/Random") {
                let hint = "use ThreadLocalRandom, or make a Random in each iteration from its index";
                return this.refuse_call("iterations cannot share one generator", hint);
            }
            if !this.linker().class(class)?.name.starts_with("java/util/concurrent/atomic/") {
                return refuse("a kernel cannot use a subclass of an atomic variable", "keep the variable in a field");
            }
            let (pointer, length) = (this.address(node, Memory::Cell(element), row)?, this.int(1));
            let cell = this.array_at(pointer, element, length);
            Ok(this.reference(Referent::Array(cell)).into())
        })
    }

    /// Gives what the element was. An array that is the work-item's own needs no atomic.
    fn change_element(&mut self, array: &Java, index: Value, change: Change) -> Result<Value> {
        let array = self.checked(&array.reference()?, index)?;
        let mut arm = |this: &mut Self, referent: &Referent| match referent {
            // What goes back from the pool is not merged with what other threads do meanwhile.
            Referent::Array(Array { home: Home::Pool, .. }) => this.refuse_call(POOLED, POOLED_HINT),
            Referent::Array(array) if this.ty(array.pointer) != Type::Ptr(Space::Private) => {
                let pointer = this.changed_pointer(array, index)?;
                Ok(this.change_at(pointer, change)?.into())
            }
            _ => {
                let old = this.read_element(referent, index)?;
                let new = change.of(&mut this.ir(), old.number()?);
                this.write_element(referent, index, &new.into()).and(Ok(old))
            }
        };
        self.fork(array.options(), &mut arm)?.number()
    }

    fn change_at(&mut self, pointer: Value, change: Change) -> Result<Value> {
        let (Change::By(_, value) | Change::Swap { new: value, .. }) = change;
        let ty = self.ty(value);
        if ty.bits() == 64 && !self.session.target.capabilities.int64_atomics {
            return refuse("this device has no atomics on long or double", "use int or float, or another device");
        }
        let mut ir = self.ir();
        let old = match change {
            Change::By(AtomicOp::Exchange, value) => {
                let bits = ir.bits(value);
                ir.atomic(AtomicOp::Exchange, pointer, bits)
            }
            Change::By(op, value) => ir.atomic(op, pointer, value),
            Change::Swap { expected, new } => {
                let [expected, new] = [expected, new].map(|it| ir.bits(it));
                ir.compare_swap(pointer, expected, new)
            }
        };
        Ok(ir.convert(Conversion::Bitcast, old, ty))
    }

    pub(super) fn add_at(&mut self, pointer: Value, value: Value) -> Result<Value> {
        let op = if self.ty(value).is_float() { AtomicOp::FAdd } else { AtomicOp::Add };
        self.change_at(pointer, Change::By(op, value))
    }
}
