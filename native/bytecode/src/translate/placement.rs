//! Decides where the objects that a kernel makes are kept.
//!
//! An object starts as its fields. If it turns out to need an address, because a loop piles up its like or a reference
//! to it is kept in memory, its site is noted and translation starts again.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::{Space, Type};

use super::value::{Array, Java, ObjectId, Reference, Referent, Site, State};
use super::{Result, Stop, Translator, invalid, refuse};
use crate::ClassId;

/// A loop that has this many objects from one site alive is piling them up.
const PILE: usize = 3;

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Store {
    /// The work-item's own memory.
    Arena,
    /// From where it goes back to the JVM.
    Pool,
}

#[derive(Default)]
pub struct Placement {
    sites: FxHashMap<Site, Store>,
    /// Immutable classes whose objects hold each other to any depth.
    nested: FxHashSet<ClassId>,
    /// The classes whose objects go to the pool, where they would have gone to the arena.
    exported: FxHashSet<ClassId>,
    /// The classes of the frozen objects that have been copied to memory, where two copies may stand for one.
    pub copied: FxHashSet<ClassId>,
    /// Immutable classes whose objects have one more field: the row of their copy in the pool, or -1.
    pub published: FxHashSet<ClassId>,
    pub has_arena: bool,
    /// Whether captured arrays say which node they are from.
    pub has_homes: bool,
}

impl Translator<'_, '_> {
    /// That of the running instruction.
    pub(super) fn site(&self, class: ClassId) -> Site {
        let mut hasher = DefaultHasher::new();
        (self.frames.last().map(|frame| frame.site), self.place(), class).hash(&mut hasher);
        hasher.finish()
    }

    /// Where an object that is made here must go, if it must have an address.
    pub(super) fn store_for(&self, class: ClassId) -> Option<Store> {
        let placement = &self.session.fallbacks.placement;
        let nested = placement.nested.contains(&class).then_some(Store::Arena);
        let store = placement.sites.get(&self.site(class)).copied().or(nested)?;
        Some(store.max(self.least_store(class)))
    }

    pub(super) fn least_store(&self, class: ClassId) -> Store {
        if self.session.fallbacks.placement.exported.contains(&class) { Store::Pool } else { Store::Arena }
    }

    /// A new object with these fields.
    pub(crate) fn make_object(&mut self, class: ClassId, fields: Vec<Java>) -> Result<Reference> {
        let referent = match self.store_for(class) {
            None => return Ok(self.add_object(class, fields)),
            Some(Store::Arena) => self.place_object(class, &fields)?,
            Some(Store::Pool) => Referent::Pooled { class, row: self.export_object(class, &fields)? },
        };
        Ok(self.reference(referent))
    }

    /// Starts again, with the site of one of the kernel's objects or arrays making them in this store.
    pub(super) fn move_to<T>(&mut self, store: Store, referent: &Referent) -> Result<T> {
        let site = match *referent {
            Referent::Object(id) if self.is_draft(id) => {
                return refuse(
                    "a kernel cannot keep an exception or a StringBuilder in memory, or pass it to a recursive method",
                    "keep a number that says what went wrong",
                );
            }
            Referent::Object(id) => self.state.objects[&id].site,
            Referent::Array(Array { made, pointer, .. }) if self.ty(pointer) == Type::Ptr(Space::Private) => {
                self.array_places.get(&made).map_or_else(invalid, |made| Ok(made.1))?
            }
            _ => {
                return refuse(
                    "a kernel cannot keep this array in memory, or pass it to a recursive method",
                    "keep a work-group's local array in a variable",
                );
            }
        };
        self.require_full_java("make objects that outlive a turn of their loop")?;
        let known = self.session.fallbacks.placement.sites.insert(site, store);
        if known < Some(store) { Err(Stop::Restart) } else { invalid() }
    }

    /// Starts again, with no objects of this class in the arena.
    pub(super) fn export_class<T>(&mut self, class: ClassId) -> Result<T> {
        let fallbacks = &mut self.session.fallbacks;
        // A frozen object would still be copied there.
        let is_new = fallbacks.placement.exported.insert(class) | fallbacks.identity.insert(class);
        if is_new { Err(Stop::Restart) } else { invalid() }
    }

    /// Starts again, with all objects of an immutable class in memory.
    pub(super) fn place_nested<T>(&mut self, class: ClassId) -> Result<T> {
        self.require_full_java("make objects that hold each other to any depth")?;
        if self.session.fallbacks.placement.nested.insert(class) { Err(Stop::Restart) } else { invalid() }
    }

    /// Starts again, if memory would help a loop that has no bound on its objects. It has made those from `first` on.
    pub(super) fn place_piled(&mut self, state: &State, first: ObjectId) -> Result<()> {
        if let Some(class) = state.values().find_map(|value| nested_class(value, &mut Vec::new())) {
            return self.place_nested(class);
        }
        let made = state.objects.range(first..).filter(|(_, object)| !self.session.drafted.contains(&object.class));
        let made = Vec::from_iter(made.map(|(_, object)| object.site));
        let piled = Vec::from_iter(made.iter().filter(|site| made.iter().filter(|it| it == site).count() >= PILE));
        if made.is_empty() {
            return Ok(());
        }
        self.require_full_java("make objects that pile up in a loop")?;
        let sites = if piled.is_empty() { made.iter().collect() } else { piled };
        self.session.fallbacks.placement.sites.extend(sites.into_iter().map(|&site| (site, Store::Arena)));
        Err(Stop::Restart)
    }
}

/// The class of a frozen object that is inside another of its class.
pub(super) fn nested_class(value: &Java, outer: &mut Vec<ClassId>) -> Option<ClassId> {
    let Java::Reference(reference) = value else { return None };
    reference.cases().iter().find_map(|case| {
        let Referent::Frozen(class, ref fields) = case.referent else { return None };
        if outer.contains(&class) {
            return Some(class);
        }
        outer.push(class);
        let found = fields.iter().find_map(|field| nested_class(field, outer));
        outer.pop();
        found
    })
}
