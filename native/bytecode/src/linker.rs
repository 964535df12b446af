//! Finds classes, fields and methods as the JVM does.

use std::rc::Rc;
use std::sync::Arc;

use noak::AccessFlags;
use rustc_hash::FxHashMap;

use crate::class::descriptor::{class_name, parameters, result};
use crate::class::{Field, Method, OBJECT, dotted};
use crate::{Class, ClassId, CompileError, Heap, Member, Name};

/// Numbers the classes of lambdas that are made inside a kernel, which the JVM knows nothing of.
const FIRST_MADE: u64 = 1 << 63;

type Result<T> = std::result::Result<T, CompileError>;

/// A field or a method, with the class that declares it.
#[derive(Clone)]
pub struct Declared {
    pub owner: ClassId,
    pub class: Arc<Class>,
    pub index: usize,
}

impl PartialEq for Declared {
    fn eq(&self, other: &Declared) -> bool {
        (self.owner, self.index) == (other.owner, other.index)
    }
}

impl Declared {
    pub fn field(&self) -> &Field {
        &self.class.fields[self.index]
    }

    pub fn method(&self) -> &Method {
        &self.class.methods[self.index]
    }

    /// Of a field.
    pub fn is_final(&self) -> bool {
        self.field().flags.contains(AccessFlags::FINAL)
    }
}

pub struct Linker<'h> {
    pub heap: &'h mut dyn Heap,
    classes: FxHashMap<ClassId, Arc<Class>>,
    found: FxHashMap<(Option<ClassId>, Name), ClassId>,
    layouts: FxHashMap<ClassId, Rc<[Declared]>>,
    substitutes: FxHashMap<Name, Vec<ClassId>>,
    /// For each class made here, the class whose code made it.
    hosts: Vec<ClassId>,
}

impl<'h> Linker<'h> {
    pub fn new(heap: &'h mut dyn Heap) -> Linker<'h> {
        let (classes, found, layouts, substitutes, hosts) = Default::default();
        Linker { heap, classes, found, layouts, substitutes, hosts }
    }

    fn host(&self, class: ClassId) -> Option<ClassId> {
        class.0.checked_sub(FIRST_MADE).map(|index| self.hosts[index as usize])
    }

    pub fn class(&mut self, id: ClassId) -> Result<Arc<Class>> {
        if let Some(class) = self.classes.get(&id) {
            return Ok(class.clone());
        }
        let class = self.heap.class(id)?;
        self.classes.insert(id, class.clone());
        Ok(class)
    }

    pub fn find(&mut self, from: Option<ClassId>, name: &Name) -> Result<ClassId> {
        let from = from.map(|from| self.host(from).unwrap_or(from));
        // The JDK's classes are the same from everywhere, but for the hidden ones.
        let from = from.filter(|_| !name.starts_with("java/") || name.contains('+'));
        let key = (from, name.clone());
        if let Some(&id) = self.found.get(&key) {
            return Ok(id);
        }
        let id = match from {
            // No loader knows a hidden class by its name.
            Some(from) if self.class(from)?.name == *name => from,
            _ => self.heap.find_class(from, name)?,
        };
        self.found.insert(key, id);
        Ok(id)
    }

    /// A class of the JDK or of Zonda.
    pub fn known(&mut self, name: &str) -> Result<ClassId> {
        self.find(None, &name.into())
    }

    /// The class that `make` gives for `host`, made once under this name.
    pub fn define(&mut self, host: ClassId, name: Name, make: impl FnOnce() -> Class) -> ClassId {
        *self.found.entry((Some(host), name)).or_insert_with(|| {
            let id = ClassId(FIRST_MADE + self.hosts.len() as u64);
            self.hosts.push(host);
            self.classes.insert(id, Arc::new(make()));
            id
        })
    }

    pub fn is_subtype(&mut self, class: ClassId, of: ClassId) -> Result<bool> {
        if class == of || self.host(class).is_none() {
            return Ok(class == of || self.heap.is_subtype(class, of)?);
        }
        for interface in self.interfaces(class)? {
            if self.heap.is_subtype(interface, of)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn superclass(&mut self, id: ClassId) -> Result<Option<ClassId>> {
        self.class(id)?.superclass.clone().map(|name| self.find(Some(id), &name)).transpose()
    }

    fn interfaces(&mut self, id: ClassId) -> Result<Vec<ClassId>> {
        self.class(id)?.interfaces.iter().map(|name| self.find(Some(id), name)).collect()
    }

    /// An object's fields, those that it inherits first.
    pub fn layout(&mut self, id: ClassId) -> Result<Rc<[Declared]>> {
        if let Some(layout) = self.layouts.get(&id) {
            return Ok(layout.clone());
        }
        let class = self.class(id)?;
        let mut fields = match &class.superclass {
            Some(name) if !matches!(&**name, OBJECT | "java/lang/Record" | "java/lang/Number") => {
                let superclass = self.find(Some(id), name)?;
                self.layout(superclass)?.to_vec()
            }
            _ => Vec::new(),
        };
        let own = (0..class.fields.len()).filter(|&index| !class.fields[index].flags.contains(AccessFlags::STATIC));
        fields.extend(own.map(|index| Declared { owner: id, class: class.clone(), index }));
        Ok(self.layouts.entry(id).or_insert(fields.into()).clone())
    }

    pub fn field(&mut self, from: Option<ClassId>, member: &Member) -> Result<Declared> {
        let mut pending = vec![self.find(from, &member.class)?];
        while let Some(owner) = pending.pop() {
            let class = self.class(owner)?;
            let matches = |field: &Field| field.name == member.name && field.descriptor == member.descriptor;
            if let Some(index) = class.fields.iter().position(matches) {
                return Ok(Declared { owner, class, index });
            }
            pending.extend(self.superclass(owner)?);
            pending.extend(self.interfaces(owner)?);
        }
        Err(missing(member))
    }

    /// The method that a call names.
    pub fn method(&mut self, from: Option<ClassId>, member: &Member) -> Result<Declared> {
        let class = self.find(from, &member.class)?;
        self.search(class, member, &|_| true)?.ok_or_else(|| missing(member))
    }

    /// The method that a virtual call of `named` runs on an object of this class.
    pub fn select(&mut self, class: ClassId, named: &Declared, member: &Member) -> Result<Declared> {
        let flags = named.method().flags;
        if flags.intersects(AccessFlags::PRIVATE | AccessFlags::FINAL) {
            return Ok(named.clone());
        }
        let overrides = |found: &Declared| {
            !found.method().flags.intersects(AccessFlags::PRIVATE | AccessFlags::STATIC)
                && (flags.intersects(AccessFlags::PUBLIC | AccessFlags::PROTECTED)
                    || found.class.package() == named.class.package())
        };
        let found = self.search(class, member, &overrides)?.ok_or_else(|| missing(member))?;
        let receiver = self.class(class)?;
        // A lambda has a bridge for every abstract method that it inherits.
        let bridged = receiver.lambda.is_some() && found.method().flags.contains(AccessFlags::ABSTRACT);
        Ok(if bridged { Declared { owner: class, class: receiver, index: 0 } } else { found })
    }

    fn search(
        &mut self,
        start: ClassId,
        member: &Member,
        fits: &dyn Fn(&Declared) -> bool,
    ) -> Result<Option<Declared>> {
        let declared_in = |linker: &mut Self, owner| -> Result<Option<Declared>> {
            let class = linker.class(owner)?;
            Ok(class
                .method(&member.name, &member.descriptor)
                .map(|index| Declared { owner, class, index })
                .filter(fits))
        };
        let mut pending = Vec::new();
        let mut next = Some(start);
        while let Some(class) = next {
            if let Some(found) = declared_in(self, class)? {
                return Ok(Some(found));
            }
            pending.extend(self.interfaces(class)?);
            next = self.superclass(class)?;
        }
        let mut candidates: Vec<Declared> = Vec::new();
        while let Some(interface) = pending.pop() {
            let hidden = AccessFlags::PRIVATE | AccessFlags::STATIC;
            match declared_in(self, interface)?.filter(|found| !found.method().flags.intersects(hidden)) {
                Some(found) => candidates.push(found),
                None => pending.extend(self.interfaces(interface)?),
            }
        }
        let mut best: Option<Declared> = None;
        for candidate in &candidates {
            let mut overridden = false;
            for other in candidates.iter().filter(|other| other.owner != candidate.owner) {
                overridden |= self.is_subtype(other.owner, candidate.owner)?;
            }
            if !overridden && best.as_ref().is_none_or(|best| best.method().flags.contains(AccessFlags::ABSTRACT)) {
                best = Some(candidate.clone());
            }
        }
        Ok(best)
    }

    /// The classes that have the substitutes for members of this one.
    pub fn holders(&mut self, owner: &Name) -> Result<Vec<ClassId>> {
        Ok(match self.substitutes.get(owner) {
            Some(holders) => holders.clone(),
            None => self.substitutes.entry(owner.clone()).or_insert(self.heap.substitutes(owner)?).clone(),
        })
    }

    /// A native substitute leaves the member as it is.
    fn first_in(&mut self, holders: Vec<ClassId>, fits: impl Fn(&Method) -> bool) -> Result<Option<Declared>> {
        for owner in holders {
            let class = self.class(owner)?;
            if let Some(index) = class.methods.iter().position(&fits) {
                let has_code = !class.methods[index].flags.contains(AccessFlags::NATIVE);
                return Ok(has_code.then_some(Declared { owner, class, index }));
            }
        }
        Ok(None)
    }

    /// The static method that stands in for reading a field. It takes the object.
    pub fn field_substitute(&mut self, field: &Member) -> Result<Option<Declared>> {
        let holders = self.holders(&field.class)?;
        self.first_in(holders, |method| match method.replaces.as_deref() {
            Some("*") => true,
            replaced => replaced == Some(&field.name) && gives(method, &field.descriptor),
        })
    }

    /// The static method that stands in for one of the class `owner`. It takes the receiver, if any, first.
    pub fn substitute(&mut self, owner: &Name, member: &Member, receiver: bool) -> Result<Option<Declared>> {
        let holders = self.holders(owner)?;
        if holders.is_empty() {
            return Ok(None);
        }
        let signature = format!("{}({})", member.name, parameters(&member.descriptor).collect::<String>());
        let takes = |(own, given): (&str, &str)| own == given || class_name(own) == OBJECT && given.len() > 1;
        let stands_in = |method: &Method| match &method.replaces {
            Some(replaced) if let Some(start) = replaced.strip_suffix('*') => signature.starts_with(start),
            Some(replaced) => **replaced == signature && gives(method, result(&member.descriptor)),
            None => {
                method.flags.contains(AccessFlags::STATIC)
                    && !method.flags.contains(AccessFlags::PRIVATE)
                    && method.name == member.name
                    && parameters(&method.descriptor).count() >= usize::from(receiver)
                    && parameters(&method.descriptor).skip(receiver.into()).count()
                        == parameters(&member.descriptor).count()
                    && parameters(&method.descriptor)
                        .skip(receiver.into())
                        .zip(parameters(&member.descriptor))
                        .all(takes)
                    && gives(method, result(&member.descriptor))
            }
        };
        self.first_in(holders, stands_in)
    }
}

/// Whether a substitute's result can stand for one with this descriptor. Any reference can stand for another.
fn gives(substitute: &Method, wanted: &str) -> bool {
    let own = result(&substitute.descriptor);
    own == wanted || own.len() > 1 && wanted.len() > 1
}

fn missing(member: &Member) -> CompileError {
    let reason = format!("{}.{} {} does not exist", dotted(&member.class), member.name, member.descriptor);
    CompileError::unsupported(reason, "compile the program against the classes that it runs with")
}
