//! `throw`, and the calls on the way to one. What is thrown becomes a [`Recipe`], from which the host makes it.

use std::sync::Arc;

use zonda_ir::{Conversion, Type, Value};

use super::control::Walk;
use super::hosted::STRING;
use super::value::{Java, Reference, Referent};
use super::{Frame, Result, Stop, Translator, invalid, is_library, refuse};
use crate::class::descriptor::{class_name, parameters, result};
use crate::class::flow::Ending;
use crate::{ClassId, CompileError, FaultReport, FaultSite, Invocation, Member, Operation, Recipe};

/// Each choice between objects inside an exception, as in `ok ? "yes" : "no"`, doubles the sites of its throw.
const MAX_CHOICES: usize = 8;

impl Translator<'_, '_> {
    /// Whether some running method is sure to throw before it returns.
    pub(crate) fn must_throw(&self) -> bool {
        self.frames.iter().any(|frame| frame.must_throw)
    }

    /// Whether code on the way to a throw may be left out, or left to the host. If the kernel goes on after the throw,
    /// that is so only of the JDK's own code, which does nothing there but make its message.
    pub(crate) fn may_leave_out(&self) -> bool {
        let is_harmless = |frame: &Frame| is_library(&frame.method.class.name) && !frame.is_guarded();
        !self.is_guarded() || self.frames.last().is_some_and(is_harmless)
    }

    /// Whether a path with this ending throws the object that it makes.
    pub(crate) fn is_doomed(&self, ending: &Ending) -> bool {
        ending.thrown || self.frames.iter().rev().nth(1).is_some_and(|caller| caller.throws_next)
    }

    /// As [`Translator::invoke`]; but a call that gives a string, or what is `thrown`, is left to the host if the kernel
    /// cannot make it.
    #[inline(never)]
    pub(crate) fn invoke_before_throw(
        &mut self,
        walk: &mut Walk,
        invocation: Invocation,
        method: &Member,
        thrown: bool,
    ) -> Result<()> {
        let gives_string = class_name(result(&method.descriptor)) == STRING;
        // A handler must know the class of what is thrown, and cannot wait for the host to make it.
        let deferrable = match self.is_guarded() {
            true => gives_string && is_library(&method.class),
            false => (gives_string || thrown) && &*method.name != "<init>",
        };
        let (checkpoint, before) = (self.checkpoint(walk), self.state.clone());
        let attempt = |this: &mut Self, walk: &mut Walk, call: &dyn Fn(&mut Self) -> Result<()>| {
            let outcome = call(this);
            if matches!(outcome, Err(Stop::Refused(_))) {
                this.roll_back(walk, &checkpoint);
                this.state = before.clone();
            }
            outcome
        };
        let run = |this: &mut Self| this.invoke(invocation, method);
        let defer = |this: &mut Self| this.defer(invocation, method, thrown);
        let is_refused = |outcome: &Result<()>| matches!(outcome, Err(Stop::Refused(_)));
        // The JDK's own ways to a string never get there in a kernel, and take long to find that out.
        if deferrable && (!(gives_string && is_library(&method.class)) || self.asks_for_name(invocation, method)?) {
            let outer = std::mem::replace(&mut self.deferrable, true);
            let outcome = attempt(self, walk, &run);
            self.deferrable = outer;
            if !is_refused(&outcome) {
                return outcome;
            }
        }
        if deferrable {
            let outcome = attempt(self, walk, &defer);
            if !is_refused(&outcome) {
                return outcome;
            }
        }
        self.frames.last_mut().into_iter().for_each(|frame| frame.throws_next = thrown);
        let outcome = run(self);
        self.frames.last_mut().into_iter().for_each(|frame| frame.throws_next = false);
        outcome
    }

    /// Whether the call asks a string or an enum for its text. That makes none, and the kernel may go on to read it.
    fn asks_for_name(&mut self, invocation: Invocation, method: &Member) -> Result<bool> {
        let fits = matches!(&*method.name, "toString" | "name") && parameters(&method.descriptor).next().is_none();
        match self.state.stack.last().cloned() {
            Some(Java::Reference(receiver)) if fits && invocation == Invocation::Virtual => {
                let (string, constant) = (self.linker().known(STRING)?, self.linker().known("java/lang/Enum")?);
                Ok(self.by_class(&receiver, string)?.1.is_empty() || self.by_class(&receiver, constant)?.1.is_empty())
            }
            _ => Ok(false),
        }
    }

    fn defer(&mut self, invocation: Invocation, method: &Member, thrown: bool) -> Result<()> {
        let (from, is_static) = (self.context(), invocation == Invocation::Static);
        let declared = self.linker().method(from, method)?;
        if invocation == Invocation::Special && !declared.method().flags.contains(noak::AccessFlags::PRIVATE) {
            return refuse("a kernel cannot leave a call through super to the host", "");
        }
        let mut arguments = self.pop_many(parameters(&method.descriptor).count() + usize::from(!is_static))?;
        if !is_static {
            arguments[0] = self.non_null(&arguments[0].reference()?)?.into();
        }
        let (operands, stack) = (self.snapshots(&arguments)?, if thrown { self.stack_trace() } else { Vec::new() });
        let class = self.find_class(&class_name(result(&method.descriptor)).into())?;
        let call = Operation::Call { class: declared.owner, method: method.clone(), is_static, stack };
        let value = self.hosted(class, call, operands);
        if thrown {
            return self.throw_snapshot(value, None, 0).map(drop);
        }
        self.push(value);
        Ok(())
    }

    pub(crate) fn throw_object(&mut self, exception: &Reference) -> Result<()> {
        let exception = self.non_null(exception)?;
        let mut arm = |this: &mut Self, referent: &Referent| {
            let (class, exception) = (this.class_of(referent)?, this.reference(referent.clone()));
            if let Some(catcher) = this.catcher(class)? {
                return this.deliver(catcher, exception);
            }
            // What a handler throws again may have come from any number of places.
            let snapshot = this.snapshots(&[exception.into()])?.remove(0).reference()?;
            this.fork(snapshot.options(), &mut |this, referent| {
                let snapshot = this.reference(referent.clone());
                this.throw_snapshot(snapshot.into(), Some(class), 0)
            })
        };
        self.fork(exception.options(), &mut arm).map(drop)
    }

    /// Throws from one site for each thing that the exception may be. `class` is its own, if that is known.
    fn throw_snapshot(&mut self, exception: Java, class: Option<ClassId>, choices: usize) -> Result<Java> {
        let mut undecided = None;
        exception.references(0, &mut |reference, _| {
            if let [first, _, ..] = reference.cases() {
                undecided.get_or_insert(first.when);
            }
        });
        if let Some(condition) = undecided.filter(|_| choices < MAX_CHOICES) {
            let always = self.bool(true);
            return self.fork(vec![(condition, true), (always, false)], &mut |this, holds| {
                let mut exception = exception.clone();
                exception.assume(condition, holds, always);
                // A constant condition leaves no choice.
                this.throw_snapshot(exception, class, choices + usize::from(this.known(condition).is_none()))
            });
        }
        let mut details = Vec::new();
        match (self.recipe(&exception, &mut details), class) {
            (Err(Stop::Refused(refusal)), Some(class)) => self.throw_bare(class, &refusal),
            (recipe, _) => self.throw(FaultSite::Throw(recipe?), &details),
        }
    }

    /// Throws an exception without the arguments that the kernel gave it.
    pub(crate) fn throw_bare<T>(&mut self, class: ClassId, why: &CompileError) -> Result<T> {
        let bare = Operation::Bare { class, stack: self.stack_trace(), reason: why.reason.clone() };
        if let Some(catcher) = self.catcher(class)? {
            let exception = self.hosted(class, bare, Vec::new());
            return self.deliver_hosted(catcher, class, exception);
        }
        self.throw(FaultSite::Throw(Recipe::Apply(Arc::new(bare), Vec::new())), &[])
    }

    fn recipe(&mut self, value: &Java, details: &mut Vec<Value>) -> Result<Recipe> {
        let reference = match *value {
            Java::Number(number) => return self.detail(number, details),
            _ => value.reference()?,
        };
        let referent = match reference.cases() {
            [] => return Err(Stop::Unreachable),
            [only] => &only.referent,
            _ => return refuse(format!("an exception may hold {MAX_CHOICES} choices between objects"), "use fewer"),
        };
        Ok(match *referent {
            Referent::Null => Recipe::Null,
            Referent::Text(ref text) => Recipe::Text(text.clone()),
            Referent::Class(class) => Recipe::Class(class),
            Referent::Captured { node, class, row } => {
                let row = row.map_or(Ok(Recipe::Constant(0)), |row| self.detail(row, details))?;
                Recipe::Captured { node, class, row: Box::new(row) }
            }
            Referent::Pooled { class, row } => {
                let word = self.pool_word(class, row);
                Recipe::Pooled(Box::new(self.detail(word, details)?))
            }
            Referent::Hosted(_, ref operation, ref operands) => {
                let operands = operands.iter().map(|operand| self.recipe(operand, details));
                Recipe::Apply(operation.clone(), operands.collect::<Result<_>>()?)
            }
            _ => return invalid(),
        })
    }

    fn detail(&mut self, number: Value, details: &mut Vec<Value>) -> Result<Recipe> {
        if let Some(bits) = self.kernel().as_const(number) {
            return Ok(Recipe::Constant(bits));
        }
        if details.len() == FaultReport::MAX_DETAILS {
            return refuse(format!("an exception may hold {} numbers", FaultReport::MAX_DETAILS), "pass fewer");
        }
        let word = if self.ty(number).bits() == 64 { Type::I64 } else { Type::I32 };
        details.push(self.ir().convert(Conversion::Bitcast, number, word));
        Ok(Recipe::Detail(details.len() - 1))
    }
}
