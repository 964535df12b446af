//! Methods that call themselves, directly or through others.
//!
//! Such a method is a *routine*. For each outermost call, every routine that it leads to is translated once, with its
//! other calls inlined. Arguments and results go through [channels](super::channels), and [`stack`](super::stack) then
//! makes one loop of it all.

use rustc_hash::FxHashMap;
use zonda_ir::{Block, Predicate, Type, Value};

use super::channels::Purpose;
use super::control::end_of_path;
use super::stack::{self, Call, Routines};
use super::value::{Java, Reference, Referent, Site};
use super::{Result, Stop, Translator, invalid};
use crate::captures::intern;
use crate::class::dotted;
use crate::linker::Declared;
use crate::{ClassId, FaultSite, Message};

/// What a call must know of the routines, before they have been translated.
#[derive(Default)]
pub struct Summary {
    /// What the handlers round any of the calls catch.
    caught: Vec<ClassId>,
    /// Whether a routine keeps a reference to something of the arena in memory.
    links: bool,
}

pub struct Recursion {
    site: Site,
    /// How many frames are outside it.
    depth: usize,
    /// With its count of arguments, for each of the entries of `code`.
    methods: Vec<(Declared, usize)>,
    code: Routines,
    /// A variable that says whether the latest call has thrown.
    threw: Value,
    /// The values below this one are from outside it.
    pub first_value: usize,
    /// The first of those that each channel has been sent.
    pub steady: FxHashMap<usize, Value>,
}

impl Translator<'_, '_> {
    fn recursion(&mut self) -> Result<&mut Recursion> {
        self.recursion.as_mut().map_or_else(invalid, Ok)
    }

    pub(crate) fn is_in_recursion(&self) -> bool {
        self.recursion.is_some()
    }

    fn channel(&mut self, purpose: Purpose) -> Result<usize> {
        let site = self.recursion()?.site;
        Ok(self.session.learned.channels.named(site, purpose))
    }

    fn summary(&mut self) -> Result<&mut Summary> {
        let site = self.recursion()?.site;
        Ok(self.session.learned.recursions.entry(site).or_default())
    }

    /// The first of the frames whose callers are known.
    pub(super) fn outermost_frame(&self) -> usize {
        self.recursion.as_ref().map_or(0, |recursion| recursion.depth)
    }

    pub(super) fn caught_by_callers(&self) -> &[ClassId] {
        let summary = self.recursion.as_ref().and_then(|it| self.session.learned.recursions.get(&it.site));
        summary.map_or(&[], |summary| &summary.caught)
    }

    /// Starts again, with this method as a routine.
    pub(super) fn make_routine<T>(&mut self, method: &Declared) -> Result<T> {
        self.require_full_java(&format!("use recursion ({}.{})", dotted(&method.class.name), method.method().name))?;
        if self.session.fallbacks.recursive.insert((method.owner, method.index)) {
            Err(Stop::Restart)
        } else {
            invalid()
        }
    }

    #[inline(never)]
    pub(super) fn call_routine(&mut self, method: &Declared, arguments: &[Java]) -> Result<Java> {
        if self.recursion.is_some() {
            let call = self.prepare_call(method, arguments)?;
            self.ir().jump(call.from, &[]);
            self.block = call.from;
            self.ir().jump(call.back, &[]);
            self.block = call.back;
            self.recursion()?.code.calls.push(call);
            let outcome = self.outcome(method)?;
            return self.go_on_after(outcome);
        }
        let (site, threw) = (self.site(method.owner), self.register("threw", Type::I32));
        let code = Routines { entries: Vec::new(), calls: Vec::new(), exit: self.function.kernel.add_block() };
        let (depth, methods, steady) = (self.frames.len(), Vec::new(), FxHashMap::default());
        self.recursion = Some(Recursion { site, depth, methods, code, threw, first_value: usize::MAX, steady });
        self.repeats += 1;
        let outcome = self.run_routines(method, arguments).and_then(|()| self.outcome(method));
        self.repeats -= 1;
        self.recursion = None;
        self.go_on_after(outcome?)
    }

    fn prepare_call(&mut self, method: &Declared, arguments: &[Java]) -> Result<Call> {
        for depth in 0..self.frames.len() {
            if self.frames[depth].is_guarded() {
                for (class, _) in self.handlers_at(depth)? {
                    let caught = &mut self.summary()?.caught;
                    let is_new = caught.len() == intern(caught, class);
                    self.session.stale |= is_new;
                }
            }
        }
        for (position, argument) in arguments.iter().enumerate() {
            let channel = self.channel(Purpose::Argument(method.owner, method.index, position))?;
            self.send(channel, argument)?;
        }
        let [entry, from, back] = [(); 3].map(|()| self.function.kernel.add_block());
        let (overflow, location) = (self.overflow_site(), self.location);
        let Recursion { methods, code, .. } = self.recursion()?;
        let routine = intern(methods, (method.clone(), arguments.len()));
        code.entries.extend((routine == code.entries.len()).then_some(entry));
        Ok(Call { routine, from, back, overflow, location })
    }

    fn overflow_site(&mut self) -> u32 {
        let message = Message::Constant(format!("An iteration's recursive calls may take {} KiB", stack::BYTES >> 10));
        let stack = self.stack_trace();
        self.add_fault_site(FaultSite::Check { class: "java.lang.StackOverflowError", message, stack })
    }

    /// Translates an outermost call, and goes on from where it has ended.
    fn run_routines(&mut self, method: &Declared, arguments: &[Java]) -> Result<()> {
        let first = self.prepare_call(method, arguments)?;
        self.recursion()?.first_value = self.kernel().value_count();
        let (outer, first_made) = (self.leave(), self.next_object);
        let mut done = 0;
        while let Some((method, count)) = self.recursion()?.methods.get(done).cloned() {
            (self.block, self.state) = (self.recursion()?.code.entries[done], Default::default());
            end_of_path(self.run_routine(&method, count))?;
            done += 1;
        }
        if self.arena.linked >= first_made {
            self.session.stale |= !std::mem::replace(&mut self.summary()?.links, true);
        }
        self.resume(outer);
        let memory = self.stack_memory.unwrap_or_else(|| stack::reserve(&mut self.function.kernel));
        self.stack_memory = Some(memory);
        let Some(recursion) = &self.recursion else { return invalid() };
        let made = stack::make_loop(
            &mut self.function.kernel,
            &recursion.code,
            (self.block, &first),
            memory,
            &self.merged_reads,
        );
        // The pointer of a row, or of one array among several, cannot go on the stack. Its home can.
        if made.is_err() && !std::mem::replace(&mut self.session.fallbacks.placement.has_homes, true) {
            return Err(Stop::Restart);
        }
        self.recursion_headers.push(made?);
        self.block = first.back;
        Ok(())
    }

    fn run_routine(&mut self, method: &Declared, count: usize) -> Result<()> {
        let mut arguments = Vec::new();
        for position in 0..count {
            let channel = self.channel(Purpose::Argument(method.owner, method.index, position))?;
            arguments.push(self.receive(channel)?);
        }
        let result = self.run_inlined(method, arguments)?;
        let channel = self.channel(Purpose::Result(method.owner, method.index))?;
        self.send(channel, &result)?;
        self.leave_routine(false)
    }

    fn leave_routine<T>(&mut self, threw: bool) -> Result<T> {
        let (flag, Recursion { threw: register, code: Routines { exit, .. }, .. }) =
            (self.int(threw.into()), self.recursion()?);
        let (register, exit) = (*register, *exit);
        self.ir().store(register, flag);
        self.ir().jump(exit, &[]);
        Err(Stop::Unreachable)
    }

    /// The exception has one referent. A draft travels as a frozen copy of itself.
    pub(super) fn throw_to_caller<T>(&mut self, exception: &Reference) -> Result<T> {
        let sent = match exception.only().and_then(Referent::object).map(|id| self.state.objects[&id].clone()) {
            Some(draft) => self.reference(Referent::Frozen(draft.class, draft.fields.clone())),
            None => exception.clone(),
        };
        let channel = self.channel(Purpose::Exception)?;
        self.send(channel, &sent.into())?;
        self.leave_routine(true)
    }

    /// Reads what a call has left.
    fn outcome(&mut self, method: &Declared) -> Result<Outcome> {
        let exception = self.channel(Purpose::Exception)?;
        let result = self.channel(Purpose::Result(method.owner, method.index))?;
        let mut thrown = None;
        if self.is_sent(exception) {
            let register = self.recursion()?.threw;
            let flag = self.ir().load(Type::I32, register);
            let threw = self.ir().compare_imm(Predicate::Ne, flag, 0);
            thrown = Some((self.split(threw), exception));
        }
        self.arena.latest = self.new_object_id();
        if self.summary()?.links {
            self.arena.linked = self.arena.latest;
        }
        Ok(Outcome { thrown, result })
    }

    fn go_on_after(&mut self, Outcome { thrown, result }: Outcome) -> Result<Java> {
        if let Some((block, channel)) = thrown {
            let returned = (std::mem::replace(&mut self.block, block), self.state.clone());
            let exception = self.receive(channel)?.reference()?;
            let mut arm = |this: &mut Self, referent: &Referent| {
                let exception = match referent {
                    Referent::Frozen(class, fields) => this.add_object(*class, fields.clone()),
                    _ => this.reference(referent.clone()),
                };
                this.throw_object(&exception).and(Err(Stop::Unreachable))
            };
            end_of_path(self.fork(exception.options(), &mut arm))?;
            (self.block, self.state) = returned;
        }
        if !self.is_sent(result) {
            // The routine never returns, but the block must end somehow.
            let site = self.overflow_site();
            self.function.kernel[self.block].terminator = zonda_ir::Terminator::Throw { site, details: Vec::new() };
        }
        self.receive(result)
    }
}

/// The channel of a call's result; and, if it may throw, the block that runs when it has, with the exception's channel.
struct Outcome {
    thrown: Option<(Block, usize)>,
    result: usize,
}
