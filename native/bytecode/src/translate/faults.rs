//! The JVM's own checks, and the throws that end a kernel.

use zonda_ir::{Predicate, Terminator, Type, Value};

use super::control::end_of_path;
use super::{Result, Stop, Translator};
use crate::{FaultSite, Message, Operation};

pub const BAD_ARRAY_INDEX: &str = "java.lang.ArrayIndexOutOfBoundsException";

impl Translator<'_, '_> {
    /// Throws an exception of the JDK's unless `holds`.
    pub(crate) fn check(
        &mut self,
        holds: Value,
        class: &'static str,
        message: Message,
        details: &[Value],
    ) -> Result<()> {
        let known = self.known(holds);
        if known.is_some_and(|bit| bit != 0) {
            return Ok(());
        }
        if known.is_some() {
            return self.fail(class, message, details);
        }
        let test = self.block;
        let passed = self.split(holds);
        let failed = self.block;
        end_of_path(self.fail::<()>(class, message, details))?;
        let is_caught = !matches!(self.kernel()[failed].terminator, Terminator::Throw { .. });
        self.function.kernel[test].terminator.edges_mut()[1].rare = is_caught;
        self.block = passed;
        Ok(())
    }

    pub(crate) fn fail<T>(&mut self, class: &'static str, message: Message, details: &[Value]) -> Result<T> {
        let stack = self.stack_trace();
        if self.is_guarded() {
            let id = self.linker().known(&class.replace('.', "/"))?;
            if let Some(catcher) = self.catcher(id)? {
                let details = details.iter().map(|&detail| self.ir().resize(detail, Type::I64, true).into()).collect();
                let exception = self.hosted(id, Operation::Check { class, message, stack }, details);
                return self.deliver_hosted(catcher, id, exception);
            }
        }
        self.throw(FaultSite::Check { class, message, stack }, details)
    }

    /// Ends the launch with an `OutOfMemoryError` unless `fits`.
    pub(crate) fn check_room(&mut self, fits: Value, message: String) {
        let passed = self.split(fits);
        _ = self.give_up::<()>("java.lang.OutOfMemoryError", message);
        self.block = passed;
    }

    /// Ends the launch where the JVM would have gone on, so no handler sees it.
    pub(crate) fn give_up<T>(&mut self, class: &'static str, message: String) -> Result<T> {
        self.throw(FaultSite::Check { class, message: Message::Constant(message), stack: self.stack_trace() }, &[])
    }

    /// Throws unless `0 <= index < length`, of a length that is not negative.
    pub(crate) fn check_index(&mut self, index: Value, length: Value, class: &'static str) -> Result<()> {
        if self.session.target.options.unchecked {
            return Ok(());
        }
        let inside = self.ir().compare(Predicate::ULt, index, length);
        self.check(inside, class, Message::Index, &[index, length])
    }

    /// Gives its number.
    pub(crate) fn add_fault_site(&mut self, site: FaultSite) -> u32 {
        self.session.fault_sites.push(site);
        self.session.fault_sites.len() as u32
    }

    /// The details are integers.
    pub(crate) fn throw<T>(&mut self, site: FaultSite, details: &[Value]) -> Result<T> {
        let site = self.add_fault_site(site);
        let details = details.iter().map(|&detail| self.ir().resize(detail, Type::I64, true)).collect();
        self.function.kernel[self.block].terminator = Terminator::Throw { site, details };
        Err(Stop::Unreachable)
    }
}
