//! Writes to the objects of the [pool](crate::Pool), and adds new ones to it.

use zonda_ir::{AtomicOp, BinaryOp, Predicate, Type, Value};

use super::captured::describe;
use super::hosted::Held;
use super::placement::Store;
use super::value::{Array, Home, Java, ObjectId, Referent};
use super::{COMBINER, Result, Stop, Translator, is_library, refuse};
use crate::class::dotted;
use crate::linker::Declared;
use crate::{ClassId, Demand, Holdings, Length, Member, Parameter, Portion, Primitive};

/// How deep immutable objects are copied, before the innermost is made in the pool instead.
const MAX_DEPTH: usize = 8;

impl Translator<'_, '_> {
    pub(super) fn write_column(&mut self, column: usize, index: Value, value: &Java) -> Result<()> {
        let word = match self.session.captures.pool.columns[column].primitive {
            Some(primitive) => self.as_stored(value.number()?, primitive),
            None => {
                self.require_plain_launch("store a reference in a captured object or array")?;
                let mut arm = |this: &mut Self, referent: &Referent| {
                    let found = this.publish(referent)?;
                    this.may_hold(column, found.map(|it| it.0));
                    Ok(match found {
                        Some((class, row)) => this.pool_word(class, row).into(),
                        None => this.ir().int(Type::I64, 0).into(),
                    })
                };
                self.fork(value.reference()?.options(), &mut arm)?.number()?
            }
        };
        let pointer = self.column_pointer(column, index);
        self.ir().store(pointer, word);
        Ok(())
    }

    fn may_hold(&mut self, column: usize, class: Option<ClassId>) {
        let column = &mut self.session.captures.pool.columns[column];
        let stored = Holdings { classes: class.into_iter().collect(), null: true, scattered: true };
        self.session.stale |= column.holdings.include(&stored) && column.read;
    }

    /// As [`Translator::write_column`], in a row that may be one of the JVM's objects.
    pub(super) fn change_column(&mut self, column: usize, index: Value, value: &Java) -> Result<()> {
        self.session.captures.pool.columns[column].written = true;
        self.write_column(column, index, value)
    }

    pub(super) fn write_captured_field(&mut self, object: &Referent, field: &Declared, value: &Java) -> Result<()> {
        let (column, row) = self.field_to_write(object, field)?;
        if field.is_final() { self.write_column(column, row, value) } else { self.change_column(column, row, value) }
    }

    /// Its column and its row, unless the kernel may not write it.
    pub(super) fn field_to_write(&mut self, object: &Referent, field: &Declared) -> Result<(usize, Value)> {
        let (class, name) = (self.class_of(object)?, format!("{}.{}", dotted(&field.class.name), field.field().name));
        let is_shared = match *object {
            Referent::Pooled { row, .. } => self.entry_of(row).is_some(),
            _ => matches!(object, Referent::Captured { row: None, .. }),
        };
        if is_shared && field.class.name.starts_with("java/util/") {
            let what = dotted(&self.linker().class(class)?.name);
            let hint = match what.ends_with("Random") {
                true => "use ThreadLocalRandom, or make a generator in each iteration",
                false => "give each iteration an element of an array, and collect those after the launch",
            };
            return self.refuse_call(format!("iterations cannot all change one {what}"), hint);
        }
        let what = format!("write the field {name} of a captured object");
        // Only a constructor sets a final field, so its object is a new one.
        if !field.is_final() {
            self.require_pooled(class, &what)?;
            self.note_written(class, describe(field))?;
        }
        let &Referent::Pooled { row, .. } = object else { return refuse(format!("a kernel cannot {what}"), "") };
        self.refuse_change_of(Held::Pooled(class))?;
        Ok((self.field_column(class, field)?, row))
    }

    /// The column of a static field, if the kernel writes it.
    pub(super) fn static_column(&mut self, field: &Declared) -> Result<Option<usize>> {
        let is_written = self.session.fallbacks.pooling.fields.contains(&(field.owner, describe(field)));
        is_written.then(|| self.column(field.owner, Portion::Static(describe(field)))).transpose()
    }

    pub(super) fn put_static(&mut self, member: &Member, value: &Java) -> Result<()> {
        let (field, row) = (self.resolve_field(member)?, self.int(0));
        let what = format!("write the static field {}.{}", dotted(&member.class), member.name);
        if is_library(&field.class.name) {
            return refuse(format!("a kernel cannot {what}"), "");
        }
        self.require_full_java(&what)?;
        self.note_written(field.owner, describe(&field))?;
        let column = self.column(field.owner, Portion::Static(describe(&field)))?;
        self.change_column(column, row, value)
    }

    /// The class and the row that a referent has in the pool, unless it is null.
    pub(super) fn publish(&mut self, referent: &Referent) -> Result<Option<(ClassId, Value)>> {
        if referent.is_null() {
            return Ok(None);
        }
        let class = self.class_of(referent)?;
        let description = self.linker().class(class)?;
        let row = match *referent {
            Referent::Pooled { row, .. } | Referent::Array(Array { home: Home::Pool, place: row, .. }) => row,
            Referent::Captured { node, row: None, .. } => self.enter_pool(node, class)?,
            Referent::Captured { node, .. } => return self.pool_table_of(node),
            Referent::Text(ref text) => {
                let node = self.text_node(text)?;
                self.enter_pool(node, class)?
            }
            Referent::Placed { .. } | Referent::Array(Array { home: Home::Arena, .. }) => {
                return self.export_class(class);
            }
            Referent::Array(array) if self.ty(array.pointer) == Type::GLOBAL_PTR => {
                return self.require_pooled(class, "store an array").and_then(|()| self.move_to(Store::Pool, referent));
            }
            Referent::Frozen(_, ref fields) if Primitive::in_box(&description.name).is_some() => {
                self.session.fallbacks.placement.copied.insert(class);
                self.export_object(class, fields)?
            }
            // Two stores of one object must give one row, so it cannot stay frozen.
            Referent::Frozen(..) if self.session.fallbacks.identity.insert(class) => return Err(Stop::Restart),
            Referent::Object(id)
                if !self.is_draft(id) && self.publishing < MAX_DEPTH && self.is_immutable(class)? =>
            {
                self.publish_copy(id, class)?
            }
            Referent::Object(_) | Referent::Array(_) | Referent::Frozen(..) => {
                return self.move_to(Store::Pool, referent);
            }
            _ => {
                let reason = format!("a kernel cannot store a {} that it has made", dotted(&description.name));
                return refuse(reason, "store the numbers, and make it after the launch");
            }
        };
        Ok(Some((class, row)))
    }

    pub(super) fn is_immutable(&mut self, class: ClassId) -> Result<bool> {
        Ok(!self.linker().class(class)?.name.starts_with('[')
            && self.linker().layout(class)?.iter().all(Declared::is_final))
    }

    /// The row of an immutable object's copy, or -1 while it has none.
    pub(super) fn row_of_copy(&self, id: ObjectId) -> Option<Value> {
        let object = &self.state.objects[&id];
        object
            .fields
            .last()
            .filter(|_| self.session.fallbacks.placement.published.contains(&object.class))?
            .number()
            .ok()
    }

    /// An immutable object is copied when it is first stored, so that those which never are take no room.
    fn publish_copy(&mut self, id: ObjectId, class: ClassId) -> Result<Value> {
        let Some(known) = self.row_of_copy(id) else {
            self.session.fallbacks.placement.published.insert(class);
            return Err(Stop::Restart);
        };
        let (is_new, always) = (self.ir().compare_imm(Predicate::SLt, known, 0), self.bool(true));
        let mut arm = |this: &mut Self, is_new: bool| {
            if !is_new {
                return Ok(known.into());
            }
            let mut fields = this.state.objects[&id].fields.clone();
            fields.pop();
            this.publishing += 1;
            let row = this.export_object(class, &fields);
            this.publishing -= 1;
            let row = Java::from(row?);
            this.write_slot(id, fields.len(), always, &row).and(Ok(row))
        };
        self.fork(vec![(is_new, true), (always, false)], &mut arm)?.number()
    }

    /// Takes rows or elements, as `counter` is 0 or 1, and gives the first.
    fn take_from_pool(&mut self, class: ClassId, counter: i32, count: Value) -> Result<Value> {
        let column = self.column(class, Portion::Counters)?;
        let [next, end] = [counter, counter + 2].map(|index| {
            let index = self.int(index);
            self.column_pointer(column, index)
        });
        let mut ir = self.ir();
        let (first, end) = (ir.atomic(AtomicOp::Add, next, count), ir.load(Type::I32, end));
        let (starts_inside, room) = (ir.compare(Predicate::ULe, first, end), ir.binary(BinaryOp::Sub, end, first));
        let ends_inside = ir.compare(Predicate::ULe, count, room);
        let fits = ir.binary(BinaryOp::And, starts_inside, ends_inside);
        let name = dotted(&self.linker().class(class)?.name);
        self.check_room(fits, format!("The launch has no room for more new objects of {name} that outlive it"));
        Ok(first)
    }

    fn add_row(&mut self, class: ClassId, length: Length) -> Result<Value> {
        if self.linker().class(class)?.is_proxy() {
            return refuse("a kernel cannot store a lambda that it has made", "store a record with the same values");
        }
        self.require_plain_launch("make objects that outlive it")?;
        if self.kernel().name == COMBINER {
            return refuse("a reduction's combiner cannot store new objects", "store them in the kernel");
        }
        self.demands.push(Demand { class, length, repeated: self.repeats > 0 });
        let one = self.int(1);
        self.take_from_pool(class, 0, one)
    }

    pub(super) fn export_object(&mut self, class: ClassId, fields: &[Java]) -> Result<Value> {
        let row = self.add_row(class, Length::Constant(0))?;
        for (field, value) in self.linker().layout(class)?.iter().zip(fields) {
            let column = self.field_column(class, field)?;
            self.write_column(column, row, value)?;
        }
        Ok(row)
    }

    /// An array of zeros or nulls. The length is not negative.
    pub(super) fn export_array(&mut self, class: ClassId, length: Value) -> Result<Referent> {
        let demanded = match (self.known(length), self.function.parameter_of(length)) {
            (Some(count), _) => Length::Constant(count as u32),
            (_, Some(Parameter::Scalar(index))) => {
                self.session.captures.scalars[index as usize].map_or(Length::Unknown, Length::AtLaunch)
            }
            _ => Length::Unknown,
        };
        let (row, start) = (self.add_row(class, demanded)?, self.take_from_pool(class, 1, length)?);
        for (portion, value) in [(Portion::Starts, start), (Portion::Lengths, length)] {
            let column = self.column(class, portion)?;
            self.write_column(column, row, &value.into())?;
        }
        let elements = self.column(class, Portion::Elements)?;
        self.may_hold(elements, None);
        Ok(match self.session.captures.pool.columns[elements].primitive {
            Some(element) => Referent::Array(self.array_in(Home::Pool, row, element, length)),
            None => Referent::Pooled { class, row },
        })
    }
}
