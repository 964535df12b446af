//! How the host makes what a kernel cannot: an exception, its message, and whatever else goes into it.
//!
//! The kernel sends only numbers, in [`FaultReport::details`](zonda_kernel::FaultReport::details).

use std::sync::Arc;

use crate::{ClassId, Member, Message, Name, NodeId, StackFrame};

#[derive(Clone, Debug)]
pub enum Recipe {
    Null,
    Text(Name),
    Class(ClassId),
    /// The bits of a primitive. Its type is that of the place where it goes.
    Constant(u64),
    /// The same, from this one of the report's details.
    Detail(usize),
    /// An object on the Java heap. `row` is a number, and is 0 outside a table.
    Captured {
        node: NodeId,
        class: ClassId,
        row: Box<Recipe>,
    },
    /// An object in the pool. The number is its reference there.
    Pooled(Box<Recipe>),
    /// The operands are made first, in order.
    Apply(Arc<Operation>, Vec<Recipe>),
}

/// A class is the one that declares the member beside it. A stack is where the kernel was, with the innermost call
/// first; it is empty unless the result is an exception.
#[derive(Debug, PartialEq)]
pub enum Operation {
    /// Runs a constructor on the operands.
    New { class: ClassId, descriptor: Name, stack: Vec<StackFrame> },
    /// What one of the JVM's own checks has thrown, and the kernel has caught. The operands are the message's details.
    Check { class: &'static str, message: Message, stack: Vec<StackFrame> },
    /// An exception whose arguments the kernel could not pass on, and why it could not.
    Bare { class: ClassId, stack: Vec<StackFrame>, reason: String },
    /// Gives the object that a method returns. Unless it is static, the first operand is its receiver.
    Call { class: ClassId, method: Member, is_static: bool, stack: Vec<StackFrame> },
    /// Calls a method on the first operand, and gives that operand.
    Update { class: ClassId, method: Member },
    /// Sets these fields of the first operand to the others, and gives it.
    SetFields(Vec<(ClassId, Member)>),
    /// An object whose constructor does not run.
    Allocate(ClassId),
    /// An array of this class, that holds the operands.
    Array(ClassId),
    /// Joins operands that have these descriptors into a string.
    Join(Vec<Name>),
}
