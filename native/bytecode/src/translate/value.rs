//! What the compiler knows of Java values. Numbers are IR values; objects exist only here, as their fields.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use zonda_ir::Value;

use crate::{ClassId, Name, NodeId, Operation, Primitive};

/// Counts up, so that an object made later has a larger one.
pub type ObjectId = u32;

/// Where objects of one class are made: a hash of the instruction, and of the calls that lead to it.
pub type Site = u64;

#[derive(Clone, Default)]
pub enum Java {
    /// No value: the result of a `void` method, or a variable that is not live.
    #[default]
    Nothing,
    Number(Value),
    Reference(Reference),
}

/// All that a reference may point to. At run time exactly one case holds.
#[derive(Clone)]
pub struct Reference(pub Rc<Vec<Case>>);

#[derive(Clone)]
pub struct Case {
    pub when: Value,
    pub referent: Referent,
}

#[derive(Clone)]
pub enum Referent {
    Null,
    /// Made by the kernel, and kept in [`State::objects`].
    Object(ObjectId),
    /// An object that cannot change and is never compared by identity, so that copies of it may stand for it.
    Frozen(ClassId, Vec<Java>),
    /// An object on the Java heap. `row` says which, if the node is in a table.
    Captured {
        node: NodeId,
        class: ClassId,
        row: Option<Value>,
    },
    /// Made by the kernel, this many bytes into its [arena](super::arena). `made` is as an [`Array`]'s.
    Placed {
        class: ClassId,
        address: Value,
        made: ObjectId,
    },
    /// In the [pool](crate::Pool).
    Pooled {
        class: ClassId,
        row: Value,
    },
    Array(Array),
    Text(Name),
    Class(ClassId),
    /// An object of this class that the host will make, if it is thrown. Its operands refer to no [`Referent::Object`].
    Hosted(ClassId, Arc<Operation>, Vec<Java>),
    /// JaCoCo's array of probes. Stores to it are dropped.
    Probes,
}

/// An array of primitives in memory.
#[derive(Clone, Copy)]
pub struct Array {
    pub element: Primitive,
    pub pointer: Value,
    pub length: Value,
    /// Tells captured arrays apart, in a kernel that compares them.
    pub identity: Value,
    /// The latest of the `new` instructions that it may come from, or 0.
    pub made: ObjectId,
    pub home: Home,
    /// Its row or its address there.
    pub place: Value,
}

/// Where an array is. A pointer cannot be kept in memory, since the optimiser must know what each one points into.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    /// Only its pointer tells. The others have a null one, and find their elements from their place.
    Unknown,
    Captured(NodeId),
    Arena,
    Pool,
}

/// An instance, or an array that is short or holds references.
#[derive(Clone)]
pub struct Object {
    pub class: ClassId,
    pub fields: Vec<Java>,
    /// Whether a reference to it has been stored in another object.
    pub stored: bool,
    pub site: Site,
}

/// The running method's variables, and the objects that the kernel has made.
#[derive(Clone, Default)]
pub struct State {
    pub locals: Vec<Java>,
    pub stack: Vec<Java>,
    pub objects: BTreeMap<ObjectId, Rc<Object>>,
}

/// Something that a [`Referent`] holds.
pub enum Part<'a> {
    /// Likely to change when the variable that holds it does.
    Datum(&'a mut Value),
    /// Decides what code is compiled, and is often constant.
    Shape(&'a mut Value),
    Object(&'a mut ObjectId),
}

impl From<Value> for Java {
    fn from(value: Value) -> Java {
        Java::Number(value)
    }
}

impl From<Reference> for Java {
    fn from(reference: Reference) -> Java {
        Java::Reference(reference)
    }
}

impl Reference {
    pub fn cases(&self) -> &[Case] {
        &self.0
    }

    /// The referent, if there is only one.
    pub fn only(&self) -> Option<&Referent> {
        if let [case] = self.cases() { Some(&case.referent) } else { None }
    }

    /// Of cases that leave out only what cannot hold. `always` is the constant `true`.
    pub fn of(mut cases: Vec<Case>, always: Value) -> Reference {
        if let [only] = &mut cases[..] {
            only.when = always;
        }
        Reference(Rc::new(cases))
    }
}

impl Java {
    pub fn parts_mut(&mut self, visit: &mut dyn FnMut(Part)) {
        match self {
            Java::Nothing => {}
            Java::Number(value) => visit(Part::Datum(value)),
            Java::Reference(reference) => {
                for case in Rc::make_mut(&mut reference.0) {
                    visit(Part::Shape(&mut case.when));
                    case.referent.parts_mut(visit);
                }
            }
        }
    }

    /// Visits the reference, if this is one, and those inside frozen and hosted objects, with how deep inside each is.
    pub fn references(&self, depth: usize, visit: &mut dyn FnMut(&Reference, usize)) {
        let Java::Reference(reference) = self else { return };
        visit(reference, depth);
        for case in reference.cases() {
            if let Referent::Frozen(_, fields) | Referent::Hosted(_, _, fields) = &case.referent {
                fields.iter().for_each(|field| field.references(depth + 1, visit));
            }
        }
    }

    /// Visits the objects of the state that this refers to, directly or through frozen objects.
    pub fn objects(&self, visit: &mut dyn FnMut(ObjectId)) {
        self.references(0, &mut |reference, _| {
            reference.cases().iter().filter_map(|case| case.referent.object()).for_each(&mut *visit)
        });
    }

    /// Drops the cases that are ruled out once `condition` is known to be `holds`.
    pub fn assume(&mut self, condition: Value, holds: bool, always: Value) {
        let Java::Reference(reference) = self else { return };
        let mut cases = reference.cases().to_vec();
        if cases.len() > 1 && cases.iter().any(|case| case.when == condition) {
            cases.retain(|case| (case.when == condition) == holds);
        }
        for case in &mut cases {
            if let Referent::Frozen(_, fields) | Referent::Hosted(_, _, fields) = &mut case.referent {
                fields.iter_mut().for_each(|field| field.assume(condition, holds, always));
            }
        }
        *reference = Reference::of(cases, always);
    }
}

impl Referent {
    pub fn object(&self) -> Option<ObjectId> {
        if let Referent::Object(id) = *self { Some(id) } else { None }
    }

    /// Whether its fields are loaded from a place that means nothing unless its case holds.
    pub fn is_in_memory(&self) -> bool {
        matches!(self, Referent::Placed { .. } | Referent::Pooled { .. })
    }

    /// When it was put in the arena, or 0.
    pub fn placed_at(&self) -> ObjectId {
        match *self {
            Referent::Placed { made, .. } | Referent::Array(Array { home: Home::Arena, made, .. }) => made,
            _ => 0,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Referent::Null)
    }

    pub fn parts_mut(&mut self, visit: &mut dyn FnMut(Part)) {
        match self {
            Referent::Object(id) => visit(Part::Object(id)),
            Referent::Frozen(_, fields) | Referent::Hosted(_, _, fields) => {
                fields.iter_mut().for_each(|field| field.parts_mut(visit))
            }
            Referent::Captured { row: Some(row), .. } => visit(Part::Datum(row)),
            Referent::Placed { address: place, .. } | Referent::Pooled { row: place, .. } => visit(Part::Shape(place)),
            Referent::Array(Array { pointer, length, identity, place, .. }) => {
                [pointer, length, identity, place].into_iter().for_each(|value| visit(Part::Shape(value)));
            }
            _ => {}
        }
    }
}

impl State {
    /// The variables, and the fields of every object.
    pub fn values(&self) -> impl Iterator<Item = &Java> {
        self.locals.iter().chain(&self.stack).chain(self.objects.values().flat_map(|object| &object.fields))
    }

    /// Drops the objects that nothing reaches. Callers may hold those below `floor`.
    pub fn collect(&mut self, floor: ObjectId) {
        if self.objects.range(floor..).next().is_none() {
            return;
        }
        let mut pending: Vec<_> = self.objects.range(..floor).map(|(&id, _)| id).collect();
        self.locals.iter().chain(&self.stack).for_each(|value| value.objects(&mut |id| pending.push(id)));
        let mut reached = FxHashSet::default();
        while let Some(id) = pending.pop() {
            if let Some(object) = self.objects.get(&id).filter(|_| reached.insert(id)) {
                object.fields.iter().for_each(|field| field.objects(&mut |id| pending.push(id)));
            }
        }
        self.objects.retain(|id, _| reached.contains(id));
    }

    pub fn assume(&mut self, condition: Value, holds: bool, always: Value) {
        let fields = self.objects.values_mut().flat_map(|object| &mut Rc::make_mut(object).fields);
        let values = self.locals.iter_mut().chain(&mut self.stack).chain(fields);
        values.for_each(|value| value.assume(condition, holds, always));
    }
}
