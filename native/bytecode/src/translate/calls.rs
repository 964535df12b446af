//! Calls. All but [recursive](super::recursion) ones are inlined.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use noak::AccessFlags;
use rustc_hash::FxHasher;

use super::value::{Case, Java, Referent};
use super::{Frame, Result, Stop, Translator, invalid, is_library, refuse};
use crate::class::code::{Code, Instruction};
use crate::class::descriptor::{parameters, slots};
use crate::class::{OBJECT, dotted};
use crate::linker::Declared;
use crate::{CompileError, Invocation, Member, Primitive, StackFrame};

const MAX_DEPTH: usize = 200;
/// How often a method is inlined in itself for objects that the kernel has made, which it may go on making.
const MAX_REPEATS: usize = 8;

/// Hashes of what a method is given.
#[derive(Clone, Copy, PartialEq)]
pub struct Outline {
    captured: u64,
    /// The classes of the other objects.
    made: u64,
}

impl Translator<'_, '_> {
    /// Runs an invoke instruction.
    pub(crate) fn invoke(&mut self, invocation: Invocation, member: &Member) -> Result<()> {
        let count = parameters(&member.descriptor).count() + usize::from(invocation != Invocation::Static);
        let arguments = self.pop_many(count)?;
        if &*member.name != "<init>" || invocation != Invocation::Special {
            let result = self.call(invocation, member, arguments)?;
            self.push(result);
            return Ok(());
        }
        self.call(invocation, member, arguments.clone())?;
        let Some(object) = self.constructed(&arguments)? else { return Ok(()) };
        let before = arguments[0].reference()?.only().and_then(Referent::object);
        for slot in self.state.stack.iter_mut().chain(&mut self.state.locals) {
            if let Java::Reference(reference) = slot
                && reference.only().and_then(Referent::object) == before
            {
                *reference = object.clone();
            }
        }
        Ok(())
    }

    /// For a call whose `short` is at once made a float or a double: the same member giving a float, if that has a substitute.
    pub(crate) fn substitute_for_float(
        &mut self,
        invocation: Invocation,
        member: &Member,
        next: Option<&Instruction>,
    ) -> Result<Option<Member>> {
        let is_widened = matches!(next, Some(Instruction::Convert(Primitive::Float | Primitive::Double)));
        let Some(start) = member.descriptor.strip_suffix(")S").filter(|_| is_widened) else { return Ok(None) };
        let wanted = Member { descriptor: format!("{start})F").into(), ..member.clone() };
        let substitute = self.linker().substitute(&member.class, &wanted, invocation != Invocation::Static)?;
        Ok(substitute.map(|_| wanted))
    }

    pub(crate) fn call_static(&mut self, member: &Member, arguments: Vec<Java>) -> Result<Java> {
        self.call(Invocation::Static, member, arguments)
    }

    pub(crate) fn call(&mut self, invocation: Invocation, member: &Member, mut arguments: Vec<Java>) -> Result<Java> {
        if invocation == Invocation::New {
            return self.construct(member, arguments);
        }
        let has_receiver = invocation != Invocation::Static;
        if has_receiver {
            arguments[0] = self.non_null(&arguments[0].reference()?)?.into();
            if let Some(result) = self.call_on_draft(member, &arguments)? {
                return Ok(result);
            }
        }
        if let Some(result) = self.intrinsic(member, &arguments, has_receiver)? {
            return Ok(result);
        }
        if let Some(substitute) = self.linker().substitute(&member.class, member, has_receiver)? {
            return self.inline(&substitute, arguments);
        }
        self.refuse_unusable_class(&member.class)?;
        let from = self.context();
        let named = self.linker().method(from, member)?;
        if invocation == Invocation::Virtual {
            return self.dispatch(&named, member, arguments);
        }
        self.enter(&named, member, arguments)
    }

    fn construct(&mut self, constructor: &Member, mut arguments: Vec<Java>) -> Result<Java> {
        let object = self.allocate(&constructor.class)?;
        arguments.insert(0, object.clone().into());
        self.call(Invocation::Special, constructor, arguments.clone())?;
        Ok(self.constructed(&arguments)?.unwrap_or(object).into())
    }

    /// Inlines each method that the receiver may select.
    fn dispatch(&mut self, named: &Declared, member: &Member, arguments: Vec<Java>) -> Result<Java> {
        let mut groups: Vec<(Declared, Vec<Case>)> = Vec::new();
        for case in arguments[0].reference()?.cases() {
            let class = self.class_of(&case.referent)?;
            let selected = self.linker().select(class, named, member)?;
            match groups.iter_mut().find(|group| group.0 == selected) {
                Some(group) => group.1.push(case.clone()),
                None => groups.push((selected, vec![case.clone()])),
            }
        }
        if let [(only, _)] = &groups[..] {
            return self.enter(only, member, arguments);
        }
        let options = groups.into_iter().map(|group| (self.any(&group.1), group)).collect();
        self.fork(options, &mut |this, (method, cases)| {
            let mut arguments = arguments.clone();
            arguments[0] = this.narrowed(cases)?.into();
            this.enter(&method, member, arguments)
        })
    }

    /// Runs the method that a call has come to, or what stands in for it.
    fn enter(&mut self, method: &Declared, named: &Member, arguments: Vec<Java>) -> Result<Java> {
        if method.class.name != named.class && method.class.lambda.is_none() {
            let member = Member { class: method.class.name.clone(), ..named.clone() };
            let has_receiver = !method.method().flags.contains(AccessFlags::STATIC);
            if let Some(result) = self.intrinsic(&member, &arguments, has_receiver)? {
                return Ok(result);
            }
            if let Some(substitute) = self.linker().substitute(&member.class, &member, has_receiver)? {
                return self.inline(&substitute, arguments);
            }
            self.refuse_unusable_class(&member.class)?;
        }
        if &*method.class.name == OBJECT && &*named.name == "clone" {
            let original = arguments[0].reference()?;
            return self.fork(original.options(), &mut Self::copy_of);
        }
        if &*method.class.name == OBJECT && &*named.name == "hashCode" {
            return self.identity_hash(&arguments[0]);
        }
        self.inline(method, arguments)
    }

    pub(crate) fn inline(&mut self, method: &Declared, arguments: Vec<Java>) -> Result<Java> {
        if self.session.fallbacks.recursive.contains(&(method.owner, method.index)) {
            return self.call_routine(method, &arguments);
        }
        self.run_inlined(method, arguments)
    }

    pub(super) fn run_inlined(&mut self, method: &Declared, arguments: Vec<Java>) -> Result<Java> {
        let code = if method.class.lambda.is_some() { None } else { Some(self.code_of(method, &arguments)?) };
        self.spend()?;
        self.push_frame(method, code.clone(), &arguments)?;
        let (locals, stack) = (std::mem::take(&mut self.state.locals), std::mem::take(&mut self.state.stack));
        let (location, mark) = (self.location, self.mark());
        let mut result = match code {
            Some(code) => self.take_arguments(method, &code, arguments).and_then(|()| self.run_method(&code)),
            None => self.run_lambda(method, arguments),
        };
        match &mut result {
            Ok(result) => self.release(mark, result),
            Err(Stop::Refused(refusal)) => self.explain(refusal, true),
            Err(_) => {}
        }
        self.frames.pop();
        (self.state.locals, self.state.stack, self.location) = (locals, stack, location);
        result
    }

    fn code_of(&mut self, method: &Declared, arguments: &[Java]) -> Result<Arc<Code>> {
        let (name, flags) =
            (|| format!("{}.{}", dotted(&method.class.name), method.method().name), method.method().flags);
        // No other iteration can want the lock of an object that this one has made.
        let is_own = |case: &Case| matches!(case.referent, Referent::Object(_) | Referent::Placed { .. });
        let is_private = matches!(arguments.first(), Some(Java::Reference(it)) if it.cases().iter().all(is_own));
        if flags.contains(AccessFlags::SYNCHRONIZED) && (flags.contains(AccessFlags::STATIC) || !is_private) {
            return refuse(format!("a kernel cannot call the synchronized method {}", name()), "use Atomics");
        }
        method.class.code(method.index)?.map_or_else(
            || refuse(format!("a kernel cannot call the native method {}", name()), "call it before the launch"),
            Ok,
        )
    }

    fn push_frame(&mut self, method: &Declared, code: Option<Arc<Code>>, arguments: &[Java]) -> Result<()> {
        let outline = self.outline(arguments);
        // A method may run inside itself on other objects, as `f.andThen(g).andThen(h)` does.
        let outer = self.frames[self.outermost_frame()..].iter().filter(|frame| frame.method == *method);
        let mut alike = outer.filter(|frame| frame.outline.captured == outline.captured);
        let repeats = !self.session.extended && alike.clone().count() >= MAX_REPEATS;
        if code.is_some() && (repeats || alike.any(|frame| frame.outline == outline)) {
            return self.make_routine(method);
        }
        let too_deep = self.frames.iter().filter(|frame| !frame.method.class.is_proxy()).count() >= MAX_DEPTH;
        if too_deep || self.frames.len() > 3 * MAX_DEPTH {
            return super::exceed(
                format!("calls may be nested {MAX_DEPTH} deep, and these pass that limit"),
                "flatten the chain of calls, or keep its functions in an array",
            );
        }
        self.frames.push(Frame {
            method: method.clone(),
            code,
            site: self.site(method.owner),
            locals: Vec::new(),
            at: 0,
            line: 0,
            floor: self.next_object,
            outline,
            must_throw: false,
            throws_next: false,
        });
        Ok(())
    }

    fn outline(&self, arguments: &[Java]) -> Outline {
        let (mut captured, mut made) = (FxHasher::default(), FxHasher::default());
        for argument in arguments {
            argument.references(0, &mut |reference, depth| {
                for case in reference.cases() {
                    match &case.referent {
                        Referent::Captured { node, .. } if depth == 0 => (depth + 1, node).hash(&mut captured),
                        Referent::Captured { node, .. } => (depth, node).hash(&mut made),
                        Referent::Frozen(class, _) => (depth, class).hash(&mut made),
                        Referent::Object(id) => (depth, self.state.objects[id].class).hash(&mut made),
                        Referent::Placed { class, .. } | Referent::Pooled { class, .. } => class.hash(&mut made),
                        _ => {}
                    }
                }
            });
        }
        Outline { captured: captured.finish(), made: made.finish() }
    }

    fn take_arguments(&mut self, method: &Declared, code: &Code, arguments: Vec<Java>) -> Result<()> {
        let receiver = (!method.method().flags.contains(AccessFlags::STATIC)).then_some(1);
        let sizes = receiver.into_iter().chain(parameters(&method.method().descriptor).map(slots));
        self.state.locals = vec![Java::Nothing; code.max_locals];
        let mut slot = 0;
        for (argument, size) in arguments.into_iter().zip(sizes) {
            self.name_value(&argument, code.variable_name(slot, 0));
            let Some(local) = self.state.locals.get_mut(slot) else { return invalid() };
            *local = argument;
            slot += size;
        }
        Ok(())
    }

    /// Refuses with a hint that is for the program, even if the running code is the JDK's.
    pub(crate) fn refuse_call<T>(&self, reason: impl Into<String>, hint: &str) -> Result<T> {
        let mut refusal = CompileError::unsupported(reason, hint);
        self.explain(&mut refusal, false);
        Err(refusal.into())
    }

    /// Says where a refusal arose, unless a call further in has. The first line that it names is the program's own.
    fn explain(&self, refusal: &mut CompileError, is_about_code: bool) {
        if !refusal.stack.is_empty() {
            return;
        }
        refusal.stack = self.stack_trace();
        let is_own = |frame: &StackFrame| !is_library(&frame.class.replace('.', "/"));
        let own = refusal.stack.iter().position(is_own).unwrap_or(0);
        let called = refusal.stack.drain(..own).next_back();
        if let Some(called) = called.filter(|_| refusal.cause == zonda_kernel::Cause::Unsupported) {
            refusal.reason = format!("{}.{} cannot run in a kernel: {}", called.class, called.method, refusal.reason);
            if is_about_code {
                refusal.hint = "call it before the launch and capture the result, or write your own".into();
            }
        }
    }
}
