//! Exceptions. Each throw ends its path with a marker, which is lowered once the kernel has been optimised.

use std::rc::Rc;

use zonda_ir::analysis::Cfg;
use zonda_ir::{Block, Kernel, Op, Predicate, Type, Value};

use super::value::{Reference, Referent};
use super::{Result, Stop, Translator, refuse};
use crate::class::dotted;
use crate::{FaultSite, Message, Name};

pub const BAD_ARRAY_INDEX: &str = "java.lang.ArrayIndexOutOfBoundsException";

/// What the marker at the end of a block says.
#[derive(Clone, Copy)]
pub struct Fault {
    /// As in [`FaultReport::site`](crate::FaultReport::site).
    pub site: u64,
    pub details: [Value; 2],
}

/// The marker is a compare-and-swap whose address is a constant: the number of the site.
pub fn fault_in(kernel: &Kernel, block: Block) -> Option<Fault> {
    let Op::CompareSwap { pointer, expected, new } = kernel[*kernel[block].insts.last()?].op else { return None };
    Some(Fault { site: kernel.as_const(pointer).filter(|&site| site > 0)?, details: [expected, new] })
}

/// For each block, whether all paths from it soon throw, and pass no barrier on the way.
pub fn doomed_blocks(kernel: &Kernel, cfg: &Cfg) -> Vec<bool> {
    let mut doomed = vec![false; cfg.block_count()];
    for &block in cfg.order().iter().rev() {
        let ends = match cfg.successors(block) {
            [] => fault_in(kernel, block).is_some(),
            successors => successors.iter().all(|next| doomed[next.index()]),
        };
        doomed[block.index()] =
            ends && !kernel[block].insts.iter().any(|&inst| matches!(kernel[inst].op, Op::Barrier(_)));
    }
    doomed
}

impl Translator<'_, '_> {
    /// Throws an exception of the JDK's unless `holds`.
    pub(super) fn check(&mut self, holds: Value, class: &str, message: Message, details: &[Value]) -> Result<()> {
        let known = self.known(holds);
        if known.is_some_and(|bit| bit != 0) {
            return Ok(());
        }
        let site = FaultSite { class: class.into(), loaded: None, message, stack: self.stack_trace() };
        if known.is_some() {
            return self.throw(site, details);
        }
        let passed = self.split(holds);
        _ = self.throw::<()>(site, details);
        self.block = passed;
        Ok(())
    }

    /// Throws unless `0 <= index < length`, of a length that is not negative.
    pub(super) fn check_index(&mut self, index: Value, length: Value, class: &str) -> Result<()> {
        if self.session.target.options.unchecked {
            return Ok(());
        }
        let inside = self.ir().compare(Predicate::ULt, index, length);
        self.check(inside, class, Message::Index, &[index, length])
    }

    pub(super) fn throw<T>(&mut self, site: FaultSite, details: &[Value]) -> Result<T> {
        self.session.fault_sites.push(site);
        let number = self.session.fault_sites.len() as u64;
        let mut ir = self.ir();
        let [first, second] = [0, 1].map(|index| match details.get(index) {
            Some(&detail) => ir.resize(detail, Type::I64, true),
            None => ir.int(Type::I64, 0),
        });
        let marker = ir.kernel.constant(Type::GLOBAL_PTR, number);
        ir.compare_swap(marker, first, second);
        Err(Stop::Unreachable)
    }

    pub(super) fn user_fault_site(&mut self, class: &Name, message: Message) -> Result<FaultSite> {
        Ok(FaultSite {
            class: dotted(class),
            loaded: Some(self.find_class(class)?),
            message,
            stack: self.stack_trace(),
        })
    }

    pub(super) fn throw_object(&mut self, exception: &Reference) -> Result<()> {
        let exception = self.non_null(exception)?;
        let mut arm = |this: &mut Self, referent: &Referent| match referent {
            Referent::Exception(site) => this.throw(Rc::unwrap_or_clone(site.clone()), &[]),
            _ => refuse("a kernel cannot throw an exception that was made outside it", "write throw new ...(...)"),
        };
        self.fork(exception.options(), &mut arm).map(drop)
    }
}
