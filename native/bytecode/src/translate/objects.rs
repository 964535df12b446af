//! Making objects, and reading and writing their fields.

use std::rc::Rc;

use noak::AccessFlags;
use zonda_ir::Value;

use super::captured::describe;
use super::hosted::{Held, STRING};
use super::placement::Store;
use super::value::{Java, Object, ObjectId, Reference, Referent};
use super::{Result, Translator, invalid, is_library, refuse};
use crate::class::{Field, dotted};
use crate::linker::Declared;
use crate::{ClassId, Member, Name, Operation, Primitive};

impl Translator<'_, '_> {
    /// Zero or null.
    pub(crate) fn default_value(&mut self, descriptor: &str) -> Java {
        match Primitive::of(descriptor) {
            Some(primitive) => self.function.kernel.constant(primitive.computed(), 0).into(),
            None => self.reference(Referent::Null).into(),
        }
    }

    pub(super) fn default_fields(&mut self, class: ClassId) -> Result<Vec<Java>> {
        Ok(self.linker().layout(class)?.iter().map(|field| self.default_value(&field.field().descriptor)).collect())
    }

    /// An object that is kept as its fields.
    pub(crate) fn add_object(&mut self, class: ClassId, mut fields: Vec<Java>) -> Reference {
        fields.iter().for_each(|field| self.mark_stored(field));
        if self.session.fallbacks.placement.published.contains(&class) {
            fields.push(self.int(-1).into());
        }
        let (id, site) = (self.new_object_id(), self.site(class));
        self.state.objects.insert(id, Rc::new(Object { class, fields, stored: false, site }));
        self.reference(Referent::Object(id))
    }

    /// An object whose fields are final, and have these values.
    pub(crate) fn immutable(&mut self, class: ClassId, fields: Vec<Java>) -> Result<Reference> {
        if self.session.fallbacks.identity.contains(&class) || self.store_for(class).is_some() {
            return self.make_object(class, fields);
        }
        fields.iter().for_each(|field| self.mark_stored(field));
        Ok(self.reference(Referent::Frozen(class, fields)))
    }

    pub(crate) fn boxed(&mut self, primitive: Primitive, value: Java) -> Result<Java> {
        let class = self.linker().known(primitive.box_class())?;
        Ok(self.immutable(class, vec![value])?.into())
    }

    pub(crate) fn mark_stored(&mut self, value: &Java) {
        let Java::Reference(reference) = value else { return };
        for id in reference.cases().iter().filter_map(|case| case.referent.object()) {
            if let Some(object) = self.state.objects.get_mut(&id).filter(|object| !object.stored) {
                Rc::make_mut(object).stored = true;
            }
        }
    }

    pub(crate) fn allocate(&mut self, name: &Name) -> Result<Reference> {
        let class = self.find_class(name)?;
        if let Some(draft) = self.allocate_draft(name, class)? {
            return Ok(draft);
        }
        self.refuse_unusable_class(name)?;
        let fields = self.default_fields(class)?;
        self.make_object(class, fields)
    }

    /// What stands for an object from now on, if that has changed, once a constructor has run with these arguments.
    pub(crate) fn constructed(&mut self, arguments: &[Java]) -> Result<Option<Reference>> {
        let id = match arguments[0].reference()?.only() {
            // In a constructor that has called another, the object is the caller's.
            Some(&Referent::Object(id)) if id >= self.floor() && !self.is_draft(id) => id,
            _ => return Ok(None),
        };
        let object = self.state.objects[&id].clone();
        let fallbacks = &self.session.fallbacks;
        let has_identity =
            fallbacks.identity.contains(&object.class) || fallbacks.placement.published.contains(&object.class);
        if object.stored || has_identity || !self.is_immutable(object.class)? {
            return Ok(None);
        }
        self.state.objects.remove(&id);
        self.immutable(object.class, object.fields.clone()).map(Some)
    }

    fn slot(&mut self, class: ClassId, field: &Declared) -> Result<usize> {
        self.linker().layout(class)?.iter().position(|slot| slot == field).map_or_else(invalid, Ok)
    }

    pub(crate) fn resolve_field(&mut self, member: &Member) -> Result<Declared> {
        let from = self.context();
        Ok(self.linker().field(from, member)?)
    }

    pub(crate) fn get_field(&mut self, object: &Reference, member: &Member) -> Result<Java> {
        if let Some(substitute) = self.linker().field_substitute(member)? {
            return self.inline(&substitute, vec![object.clone().into()]);
        }
        let field = self.resolve_field(member)?;
        self.read_field(object, &field)
    }

    pub(crate) fn read_field(&mut self, object: &Reference, field: &Declared) -> Result<Java> {
        let object = self.non_null(object)?;
        if let Some(value) = self.read_inherited(&object, field)? {
            return Ok(value);
        }
        if object.cases().iter().any(|case| case.referent.is_in_memory()) {
            return self.read_either(&object, &mut |this, referent| this.field_of(referent, field));
        }
        let options = object.cases().iter().map(|case| Ok((case.when, self.field_of(&case.referent, field)?)));
        let options = options.collect::<Result<_>>()?;
        self.choose(options)
    }

    fn field_of(&mut self, object: &Referent, field: &Declared) -> Result<Java> {
        Ok(match *object {
            Referent::Object(id) if !self.is_draft(id) || !is_library(&field.class.name) => {
                let slot = self.own_slot(id, field)?;
                self.state.objects[&id].fields[slot].clone()
            }
            Referent::Frozen(class, ref fields) => fields[self.slot(class, field)?].clone(),
            Referent::Captured { .. } | Referent::Pooled { .. } if is_cached_view(field) => {
                self.reference(Referent::Null).into()
            }
            Referent::Captured { node, row, .. } => self.captured_field(node, row, field)?,
            Referent::Placed { class, address, .. } => {
                let slot = self.slot(class, field)?;
                self.read_placed_field(class, address, slot)?
            }
            Referent::Pooled { class, row } => self.pooled_field(class, row, field)?,
            _ => {
                let reason = format!("a kernel cannot look inside a {}", dotted(&field.class.name));
                return self.refuse_call(reason, "keep what you need of it in a variable or a field of your own");
            }
        })
    }

    fn own_slot(&mut self, id: ObjectId, field: &Declared) -> Result<usize> {
        let class = self.state.objects[&id].class;
        self.construct_in_kernel(class)?;
        Ok(self.slot(class, field)? + usize::from(self.is_draft(id)))
    }

    pub(crate) fn put_field(&mut self, object: &Reference, member: &Member, value: &Java) -> Result<()> {
        let field = self.resolve_field(member)?;
        self.write_field(object, &field, value)
    }

    pub(super) fn write_field(&mut self, object: &Reference, field: &Declared, value: &Java) -> Result<()> {
        let (object, always) = (self.non_null(object)?, self.bool(true));
        if object.cases().iter().all(|case| case.referent.object().is_some()) {
            return object.cases().iter().try_for_each(|case| self.set_field(&case.referent, case.when, field, value));
        }
        if self.write_inherited(&object, field, value)? {
            return Ok(());
        }
        let mut arm = |this: &mut Self, referent| this.set_field(referent, always, field, value).and(Ok(Java::Nothing));
        self.fork(object.options(), &mut arm).map(drop)
    }

    /// Only an object that is kept as its fields may have a `when` that does not always hold.
    fn set_field(&mut self, object: &Referent, when: Value, field: &Declared, value: &Java) -> Result<()> {
        match *object {
            // Its constructor has stored it before it was complete.
            Referent::Object(id) if self.row_of_copy(id).is_some_and(|row| self.known(row) != Some(-1)) => {
                self.move_to(Store::Pool, object)
            }
            Referent::Object(id) => {
                if self.is_draft(id) {
                    if self.constructing != Some(id) {
                        let operands = self.parts_of_exception(std::slice::from_ref(value))?;
                        self.amend(id, when, Operation::SetFields(vec![(field.owner, describe(field))]), &operands)?;
                    }
                    if !self.session.fallbacks.constructed.contains(&self.state.objects[&id].class) {
                        return Ok(());
                    }
                }
                let slot = self.own_slot(id, field)?;
                self.write_slot(id, slot, when, value)
            }
            Referent::Placed { class, address, .. } => {
                let slot = self.slot(class, field)?;
                self.write_placed_field(class, address, slot, value)
            }
            _ if is_cached_view(field) => Ok(()),
            _ => self.write_captured_field(object, field, value),
        }
    }

    /// Sets a field or an element of one of the kernel's objects, where `when` holds.
    pub(crate) fn write_slot(&mut self, id: u32, slot: usize, when: Value, value: &Java) -> Result<()> {
        self.refuse_change_of(Held::Own(id))?;
        self.mark_stored(value);
        if let Some(hooks) = &self.hooks {
            (hooks.note_write)(self, id)?;
        }
        let (old, otherwise) = (self.state.objects[&id].fields[slot].clone(), self.bool(true));
        let new = self.choose(vec![(when, value.clone()), (otherwise, old)])?;
        self.state.objects.entry(id).and_modify(|object| Rc::make_mut(object).fields[slot] = new);
        Ok(())
    }

    /// Says what is wrong with the classes that are most often tried, before their code fails in a less clear way.
    pub(crate) fn refuse_unusable_class(&mut self, name: &str) -> Result<()> {
        const UNUSABLE: [(&[&str], &str, &str); 5] = [
            (
                &[STRING, "kotlin/text/"],
                "strings in this way",
                "make the string before the launch; a kernel can read it with charAt, equals, indexOf and their like",
            ),
            (&["java/io/", "java/net/", "java/nio/file/", "kotlin/io/"], "I/O", "print with Debug.printf"),
            (
                &["java/util/concurrent/Concurrent", "java/util/concurrent/CopyOnWrite"],
                "concurrent collections",
                "read a copy in a HashMap or an ArrayList, and write results to an array",
            ),
            (
                &["java/util/concurrent/", "java/lang/Thread"],
                "threads and shared objects",
                "share numbers through Atomics, and wait for others with WorkItem.barrier",
            ),
            (&["java/lang/reflect/", "java/lang/invoke/"], "reflection", "call the method directly"),
        ];
        let found = UNUSABLE.iter().find(|entry| entry.0.iter().any(|prefix| name.starts_with(prefix)));
        match found.filter(|_| !name.ends_with("Exception")) {
            Some(_) if name != STRING && !self.linker().holders(&name.into())?.is_empty() => Ok(()),
            Some((_, what, hint)) => refuse(format!("a kernel cannot use {what} ({})", dotted(name)), hint),
            None => Ok(()),
        }
    }
}

/// Whether a map keeps a view of itself in this field, once that has been asked for. Iterations each make their own.
fn is_cached_view(field: &Declared) -> bool {
    const VIEWS: [&str; 6] = ["keySet", "values", "entrySet", "navigableKeySet", "descendingMap", "descendingKeySet"];
    let Field { name, flags, descriptor, .. } = field.field();
    field.class.name.starts_with("java/util/")
        && descriptor.starts_with("Ljava/util/")
        && flags.contains(AccessFlags::TRANSIENT)
        && !flags.contains(AccessFlags::FINAL)
        && VIEWS.contains(&&**name)
}
