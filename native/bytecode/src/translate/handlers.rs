//! `catch` and `finally`. An exception's class is known where it is thrown, so a throw that is caught is just a jump.

use super::control::Walk;
use super::join::Exit;
use super::value::{Java, Reference, Referent, State};
use super::{Frame, Result, Stop, Translator, is_library};
use crate::ClassId;
use crate::class::code::Handler;

/// A path that waits to go into a handler's first block, in the method that is this deep.
pub struct Caught {
    depth: usize,
    block: usize,
    exit: Exit,
}

/// Where an exception goes, if it does not end the launch.
#[derive(Clone, Copy)]
pub enum Catcher {
    Handler {
        depth: usize,
        block: usize,
    },
    /// Out of a recursive method, whose callers are known only as it runs.
    Caller,
}

impl Frame {
    fn handlers(&self) -> impl Iterator<Item = &Handler> {
        self.code.iter().flat_map(|code| code.covering(self.at))
    }

    pub(super) fn is_guarded(&self) -> bool {
        self.handlers().any(|handler| !handler.is_implicit)
    }
}

impl Translator<'_, '_> {
    /// Whether the running code is inside a `try`.
    pub(crate) fn is_guarded(&self) -> bool {
        self.frames.iter().any(Frame::is_guarded) || !self.caught_by_callers().is_empty()
    }

    /// Whether the running method has been called inside a `try`.
    pub(crate) fn may_be_caught_outside(&self) -> bool {
        self.frames.iter().rev().skip(1).any(|frame| frame.handlers().next().is_some())
    }

    /// The class and the first block of each handler of the method that is this deep.
    pub(super) fn handlers_at(&mut self, depth: usize) -> Result<Vec<(ClassId, usize)>> {
        let frame = &self.frames[depth];
        let (Some(code), owner, at) = (frame.code.clone(), frame.method.owner, frame.at) else { return Ok(Vec::new()) };
        let resolve = |handler: &Handler| {
            let name = handler.class.clone().unwrap_or_else(|| "java/lang/Object".into());
            Ok((self.linker().find(Some(owner), &name)?, code.flow.block_at(handler.start)))
        };
        code.covering(at).map(resolve).collect()
    }

    pub(crate) fn catcher(&mut self, class: ClassId) -> Result<Option<Catcher>> {
        if !self.is_guarded() {
            return Ok(None);
        }
        let mut handlers = Vec::new();
        for depth in (self.outermost_frame()..self.frames.len()).rev() {
            let own = self.handlers_at(depth)?.into_iter();
            handlers.extend(own.map(|(caught, block)| (caught, Catcher::Handler { depth, block })));
        }
        handlers.extend(self.caught_by_callers().iter().map(|&caught| (caught, Catcher::Caller)));
        for (caught, catcher) in handlers {
            if self.linker().is_subtype(class, caught)? {
                if self.session.extended && !std::mem::replace(&mut self.session.fallbacks.catches, true) {
                    return Err(Stop::Restart);
                }
                // What a `finally` throws again is made by the host.
                if caught != self.linker().known("java/lang/Object")? {
                    self.construct_in_kernel(class)?;
                }
                return Ok(Some(catcher));
            }
        }
        Ok(None)
    }

    /// The constructor of a program's own exception may do more than fill it in.
    pub(super) fn construct_in_kernel(&mut self, class: ClassId) -> Result<()> {
        let is_own = self.session.drafted.contains(&class) && !is_library(&self.linker().class(class)?.name);
        if is_own && self.session.fallbacks.constructed.insert(class) { Err(Stop::Restart) } else { Ok(()) }
    }

    /// Ends the path, and leaves its state as it is.
    pub(crate) fn deliver<T>(&mut self, catcher: Catcher, mut exception: Reference) -> Result<T> {
        let Catcher::Handler { depth, block } = catcher else { return self.throw_to_caller(&exception) };
        if self.frames[depth].code.as_ref().is_some_and(|code| code.flow.blocks[block].ignores_exception) {
            exception = self.reference(Referent::Null);
        }
        let (locals, objects) = (self.frames[depth].locals.clone(), self.state.objects.clone());
        let exit = Exit { block: self.block, state: State { locals, stack: vec![exception.into()], objects } };
        self.caught.push(Caught { depth, block, exit });
        Err(Stop::Unreachable)
    }

    /// Delivers an exception that the kernel did not make with `new`.
    pub(crate) fn deliver_hosted<T>(&mut self, catcher: Catcher, class: ClassId, hosted: Java) -> Result<T> {
        let objects = self.state.objects.clone();
        let draft = self.new_draft(class, hosted)?;
        let outcome = self.deliver(catcher, draft);
        self.state.objects = objects;
        outcome
    }

    /// Hands the running method the paths that have thrown to its handlers.
    pub(super) fn take_caught(&mut self, walk: &mut Walk) {
        let depth = self.frames.len().wrapping_sub(1);
        self.caught.extract_if(.., |caught| caught.depth == depth).for_each(|it| walk.wait(it.block, it.exit));
    }
}
