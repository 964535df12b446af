//! Strings and exceptions. A kernel cannot make them, so it notes how the host could, in case one is thrown.
//!
//! Such a value is a [`Referent::Hosted`]: an operation and its operands. An exception or a `StringBuilder` can change
//! after it is made, so it is a *draft*: an ordinary object whose first field is the hosted value that it has come to.
//! Where the kernel runs an exception's constructor too, the exception's own fields follow.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use zonda_ir::{Space, Type, Value};

use super::captured::describe;
use super::value::{Array, Home, Java, ObjectId, Reference, Referent};
use super::{Result, Stop, Translator, invalid, is_library, refuse};
use crate::class::code::{CallSite, Constant};
use crate::class::descriptor::{parameters, result};
use crate::class::dotted;
use crate::{Binding, ClassId, FaultReport, Invocation, Member, Name, Operation, Parameter, Primitive};

pub const STRING: &str = "java/lang/String";
const BUILDER: &str = "java/lang/StringBuilder";
/// How deep the objects that go into an exception may be nested. It also ends a cycle of them.
const MAX_DEPTH: usize = 8;
const HINT: &str = "pass numbers, strings, or objects made of them";

/// Memory that goes into an exception. The host sees a captured array as it is after the launch, and the kernel's own
/// objects as they were when they went in; so neither may change in between.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Held {
    Own(ObjectId),
    /// Any two captured arrays of a type may be one.
    Captured(Primitive),
    Pooled(ClassId),
}

impl Held {
    pub fn array(array: Array) -> Held {
        if array.made == 0 { Held::Captured(array.element) } else { Held::Own(array.made) }
    }
}

impl Translator<'_, '_> {
    pub(crate) fn hosted(&mut self, class: ClassId, operation: Operation, operands: Vec<Java>) -> Java {
        self.reference(Referent::Hosted(class, Arc::new(operation), operands)).into()
    }

    /// A draft, if the class is one whose objects only the host can make.
    pub(crate) fn allocate_draft(&mut self, name: &str, class: ClassId) -> Result<Option<Reference>> {
        let throwable = self.linker().known("java/lang/Throwable")?;
        if name != BUILDER && !self.linker().is_subtype(class, throwable)? {
            return Ok(None);
        }
        let nothing_yet = self.reference(Referent::Null).into();
        self.new_draft(class, nothing_yet).map(Some)
    }

    pub(super) fn new_draft(&mut self, class: ClassId, hosted: Java) -> Result<Reference> {
        self.session.drafted.insert(class);
        let mut fields = vec![hosted];
        if self.session.fallbacks.constructed.contains(&class) {
            fields.extend(self.default_fields(class)?);
        }
        Ok(self.add_object(class, fields))
    }

    pub(crate) fn is_draft(&self, id: ObjectId) -> bool {
        self.session.drafted.contains(&self.state.objects[&id].class)
    }

    /// Applies an operation to a draft, where `when` holds. The draft is its first operand.
    pub(crate) fn amend(&mut self, id: ObjectId, when: Value, operation: Operation, others: &[Java]) -> Result<()> {
        // The host's own run of the constructor does it.
        if self.constructing == Some(id) {
            return Ok(());
        }
        let draft = self.state.objects[&id].clone();
        let amended = self.hosted(draft.class, operation, [&draft.fields[..1], others].concat());
        self.write_slot(id, 0, when, &amended)
    }

    /// The result of the call, if its receiver is a draft and the host is to make it.
    #[inline(never)]
    pub(crate) fn call_on_draft(&mut self, method: &Member, arguments: &[Java]) -> Result<Option<Java>> {
        let (receiver, arguments) = (arguments[0].reference()?, &arguments[1..]);
        let draft = |referent: &Referent| referent.object().filter(|&id| self.is_draft(id));
        let drafts = receiver.cases().iter().map(|case| Some((draft(&case.referent)?, case.when)));
        let Some(drafts) = drafts.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let is_builder = &*method.class == BUILDER;
        let operands = match (&*method.name, arguments.len(), &drafts[..]) {
            ("<init>", _, &[(id, _)]) if self.constructing == Some(id) => {
                return Ok(is_library(&method.class).then_some(Java::Nothing));
            }
            ("<init>", _, &[(id, when)]) => {
                let class = self.state.objects[&id].class;
                let made = self.construct_hosted(class, method, arguments)?;
                self.write_slot(id, 0, when, &made)?;
                if !self.session.fallbacks.constructed.contains(&class) {
                    return Ok(Some(Java::Nothing));
                }
                let outer = self.constructing.replace(id);
                let outcome = self.call(Invocation::Special, method, [&[receiver.into()], arguments].concat());
                self.constructing = outer;
                return outcome.map(Some);
            }
            ("toString", 0, _) if is_builder => {
                let builder = self.snapshots(&[receiver.into()])?;
                return self.join(vec!["Ljava/lang/Object;".into()], builder).map(Some);
            }
            ("append", 1, _) if is_builder => self.parts_of_text(arguments)?,
            ("initCause" | "addSuppressed", 1, _) | ("fillInStackTrace", 0, _) => self.parts_of_exception(arguments)?,
            _ => return Ok(None),
        };
        let class = self.find_class(&method.class)?;
        for (id, when) in drafts {
            self.amend(id, when, Operation::Update { class, method: method.clone() }, &operands)?;
        }
        Ok(Some(if result(&method.descriptor) == "V" { Java::Nothing } else { receiver.into() }))
    }

    fn construct_hosted(&mut self, class: ClassId, constructor: &Member, arguments: &[Java]) -> Result<Java> {
        let descriptor = constructor.descriptor.clone();
        if &*constructor.class == BUILDER {
            let operands = self.parts_of_text(arguments)?;
            return Ok(self.hosted(class, Operation::New { class, descriptor, stack: Vec::new() }, operands));
        }
        let (stack, before) = (self.stack_trace(), self.state.clone());
        let (block, instructions) = (self.block, self.kernel()[self.block].insts.len());
        match self.parts_of_exception(arguments) {
            Ok(operands) => Ok(self.hosted(class, Operation::New { class, descriptor, stack }, operands)),
            Err(Stop::Refused(refusal)) => {
                self.truncate(block, instructions);
                self.state = before;
                Ok(self.hosted(class, Operation::Bare { class, stack, reason: refusal.reason }, Vec::new()))
            }
            Err(stop) => Err(stop),
        }
    }

    /// `+` on strings, as `invokedynamic` does it.
    pub(crate) fn concatenate(&mut self, site: &CallSite, arguments: &[Java]) -> Result<Java> {
        let (pattern, mut constants) = match &site.arguments[..] {
            [Constant::Text(pattern), constants @ ..] => (pattern.to_string(), constants.iter()),
            _ => ("\u{1}".repeat(arguments.len()), [].iter()),
        };
        let mut arguments = parameters(&site.descriptor).map(Name::from).zip(self.parts_of_text(arguments)?);
        let mut text = |text: &str| (format!("L{STRING};").into(), self.reference(Referent::Text(text.into())).into());
        let mut parts = Vec::new();
        // In the pattern, 1 stands for the next argument and 2 for the next constant.
        for piece in pattern.split_inclusive(['\u{1}', '\u{2}']) {
            let literal = piece.trim_end_matches(['\u{1}', '\u{2}']);
            parts.extend((!literal.is_empty()).then(|| text(literal)));
            match &piece[literal.len()..] {
                "\u{1}" => parts.push(arguments.next().map_or_else(invalid, Ok)?),
                "\u{2}" if let Some(Constant::Text(constant)) = constants.next() => parts.push(text(constant)),
                "" => {}
                _ => return invalid(),
            }
        }
        let (descriptors, operands) = parts.into_iter().unzip();
        self.join(descriptors, operands)
    }

    fn join(&mut self, descriptors: Vec<Name>, operands: Vec<Java>) -> Result<Java> {
        let string = self.linker().known(STRING)?;
        Ok(self.hosted(string, Operation::Join(descriptors), operands))
    }

    /// Snapshots of what goes into a string. An object's `toString` could do anything, so it is put off only on the
    /// way to a throw, where the host is sure to call it.
    fn parts_of_text(&mut self, values: &[Java]) -> Result<Vec<Java>> {
        for value in values {
            let Java::Reference(reference) = value else { continue };
            for case in reference.cases().iter().filter(|case| !case.referent.is_null()) {
                let class = self.class_of(&case.referent)?;
                let name = self.linker().class(class)?.name.clone();
                if &*name != STRING && Primitive::in_box(&name).is_none() && !self.must_throw() {
                    self.refuse_unusable_class(STRING)?;
                }
            }
        }
        self.snapshots(values)
    }

    /// Snapshots of what an exception may keep, and so would show the changes of.
    pub(crate) fn parts_of_exception(&mut self, values: &[Java]) -> Result<Vec<Java>> {
        let (snapshots, mut pending) = (self.snapshots(values)?, values.to_vec());
        // Taking the snapshots has shown that there is no cycle among the objects.
        while let Some(value) = pending.pop() {
            value.references(0, &mut |reference, _| {
                for case in reference.cases() {
                    match case.referent {
                        Referent::Object(id) => {
                            self.held.push((self.block, Held::Own(id)));
                            pending.extend_from_slice(&self.state.objects[&id].fields);
                        }
                        Referent::Array(array) => self.held.push((self.block, Held::array(array))),
                        _ => {}
                    }
                }
            });
        }
        Ok(snapshots)
    }

    /// Refuses a write that an exception would get on the wrong side of.
    pub(super) fn refuse_change_of(&self, written: Held) -> Result<()> {
        let mut pending = Vec::from_iter(self.held.iter().filter(|held| held.1 == written).map(|held| held.0));
        let mut seen = FxHashSet::default();
        while let Some(block) = pending.pop() {
            if block == self.block {
                let reason = "an array or an object is written after it has gone into an exception or its message";
                return refuse(reason, "write it first");
            }
            if seen.insert(block) {
                pending.extend(self.function.kernel[block].terminator.edges().iter().map(|edge| edge.target));
            }
        }
        Ok(())
    }

    /// Refuses to say whether a reference is null, if only the host will know.
    pub(crate) fn refuse_unknown_null(&self, reference: &Reference) -> Result<()> {
        let never_null =
            |class: &str| [STRING, "java/util/Arrays"].contains(&class) || Primitive::in_box(class).is_some();
        for case in reference.cases() {
            if let Referent::Hosted(_, operation, _) = &case.referent
                && let Operation::Call { method, .. } = &**operation
                && !never_null(&method.class)
            {
                let reason =
                    format!("a kernel cannot tell whether {}.{} gives null", dotted(&method.class), method.name);
                return refuse(
                    reason,
                    "test it in the exception's constructor, or in the method that makes the message",
                );
            }
        }
        Ok(())
    }

    /// The values as they are now, in a form that the host can make.
    pub(crate) fn snapshots(&mut self, values: &[Java]) -> Result<Vec<Java>> {
        values.iter().map(|value| self.snapshot(value, 0)).collect()
    }

    fn snapshot(&mut self, value: &Java, depth: usize) -> Result<Java> {
        self.spend()?;
        match *value {
            Java::Reference(_) if depth == MAX_DEPTH => {
                refuse(format!("the objects in an exception may be nested {MAX_DEPTH} deep"), HINT)
            }
            Java::Reference(ref reference) => {
                self.fork(reference.options(), &mut |this, referent| this.snapshot_object(referent, depth + 1))
            }
            _ => Ok(value.clone()),
        }
    }

    fn snapshot_object(&mut self, referent: &Referent, depth: usize) -> Result<Java> {
        let (class, fields) = match *referent {
            Referent::Object(id) if self.is_draft(id) => return Ok(self.state.objects[&id].fields[0].clone()),
            Referent::Object(id) => (self.state.objects[&id].class, self.state.objects[&id].fields.clone()),
            Referent::Frozen(class, ref fields) => (class, fields.clone()),
            Referent::Array(array) => return self.snapshot_array(array),
            Referent::Placed { .. } => return refuse("an object in the arena cannot go into an exception", HINT),
            Referent::Pooled { class, .. } => {
                self.held.push((self.block, Held::Pooled(class)));
                return Ok(self.reference(referent.clone()).into());
            }
            _ => return Ok(self.reference(referent.clone()).into()),
        };
        self.refuse_stand_in(referent)?;
        let description = self.linker().class(class)?;
        if description.is_proxy() {
            return refuse("a lambda cannot go into an exception", HINT);
        }
        let mut operands = fields.iter().map(|field| self.snapshot(field, depth)).collect::<Result<Vec<_>>>()?;
        if description.name.starts_with('[') {
            return Ok(self.hosted(class, Operation::Array(class), operands));
        }
        let layout = self.linker().layout(class)?.iter().map(|field| (field.owner, describe(field))).collect();
        operands.insert(0, self.hosted(class, Operation::Allocate(class), Vec::new()));
        Ok(self.hosted(class, Operation::SetFields(layout), operands))
    }

    fn snapshot_array(&mut self, array: Array) -> Result<Java> {
        let class = self.class_of(&Referent::Array(array))?;
        if array.home == Home::Pool {
            self.held.push((self.block, Held::array(array)));
            return Ok(self.reference(Referent::Pooled { class, row: array.place }).into());
        }
        let captured = match self.function.parameter_of(array.pointer) {
            _ if let Home::Captured(node) = array.home => Some((node, self.row_in(node, array.place))),
            Some(Parameter::Address(binding))
                if let Binding::Object(node, _) = self.session.captures.bindings[binding as usize] =>
            {
                Some((node, None))
            }
            _ => self.rows.get(&array.pointer).map(|&(node, row)| (node, Some(row))),
        };
        if let Some((node, row)) = captured {
            self.held.push((self.block, Held::array(array)));
            return Ok(self.reference(Referent::Captured { node, class, row }).into());
        }
        let is_own = self.ty(array.pointer) == Type::Ptr(Space::Private);
        let length = self.known(array.length).filter(|&length| is_own && length <= FaultReport::MAX_DETAILS as i64);
        let Some(length) = length else { return refuse("this array cannot go into an exception", HINT) };
        let mut elements = Vec::new();
        for index in 0..length as i32 {
            let index = self.int(index);
            elements.push(self.read_element(&Referent::Array(array), index)?);
        }
        let elements = self.snapshots(&elements)?;
        Ok(self.hosted(class, Operation::Array(class), elements))
    }
}
