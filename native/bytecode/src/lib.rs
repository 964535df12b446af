//! Translates Java bytecode to a parallel loop.
//!
//! [`translate`] inlines a kernel's code for the classes of what it captures, and makes Java's rules explicit: each
//! index check is a branch to a throw, and each object is its fields. It says in [`Captures`] what a launch must read
//! from the heap. The crate knows nothing of JNI, of grids or of SPIR-V.

#![forbid(unsafe_code)]

mod captures;
mod class;
mod fault_site;
mod heap;
mod linker;
mod phases;
mod pool;
mod recipe;
mod remote;
mod translate;

pub use captures::{
    Aspect, Binding, Captures, Datum, LOG_WORDS, MANY_ROWS, Memory, Node, NodeId, Path, Print, Printed, SHORT_ROW,
    Stability, Table,
};
pub use class::{Class, Invocation, Lambda, Member, Name, Primitive};
pub use fault_site::{FaultSite, Message};
pub use heap::{ClassId, Heap, Sighting};
pub use pool::{Column, Demand, Holdings, Length, Policy, Pool, Portion};
pub use recipe::{Operation, Recipe};
use translate::{Extension, Session};
use zonda_kernel::{CompileError, FaultReport, Form, ParallelLoop, Parameter, StackFrame, Target};

const EXTENSIONS: &[Extension] = &[phases::EXTENSION];

/// A kernel, translated for the classes of what it captures.
pub struct Translation {
    /// Not yet optimised.
    pub parallel: ParallelLoop,
    pub captures: Captures,
    /// What each [`Throw`](zonda_ir::Terminator::Throw) throws. Site 1 is the first.
    pub fault_sites: Vec<FaultSite>,
}

/// Translates the heap's roots. It is pure: all that it knows of the JVM comes from `heap`.
pub fn translate(target: Target, policy: Policy, heap: &mut dyn Heap) -> Result<Translation, CompileError> {
    if let Some(translation) = Session::new(target, policy, heap, EXTENSIONS, remote::BORROWED_STACK).run() {
        return translation;
    }
    heap.forget_nodes();
    remote::with_large_stack(heap, |heap| {
        let translation = Session::new(target, policy, heap, EXTENSIONS, usize::MAX).run();
        translation.unwrap_or_else(|| Err(CompileError::bug("translation ran out of a stack with no limit")))
    })
}
