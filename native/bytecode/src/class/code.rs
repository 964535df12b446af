//! Bytecode, with its constants looked up. An instruction takes its types from its operands.

use std::ops::Range;
use std::sync::Arc;

use zonda_ir::Type;

use super::flow::Flow;
use super::{Name, Primitive};

pub struct Code {
    pub instructions: Vec<Instruction>,
    /// For each instruction, or 0 where that is not known.
    pub lines: Vec<u32>,
    pub max_locals: usize,
    pub variables: Vec<LocalVariable>,
    /// The variables that have a type annotation, each with its descriptor for a name. `None` if they are not known.
    pub marks: Option<Vec<LocalVariable>>,
    pub handlers: Vec<Handler>,
    pub flow: Flow,
}

/// Where a method goes on after an exception in some of its instructions.
pub struct Handler {
    pub covered: Range<usize>,
    pub start: usize,
    /// `None` for every exception, as `finally` has it.
    pub class: Option<Name>,
    /// Whether it is the one that javac puts round the accessors of a record pattern, to throw `MatchException`.
    pub is_implicit: bool,
}

/// The name of a local variable, from the instruction `start` up to `end`.
pub struct LocalVariable {
    pub slot: usize,
    pub start: usize,
    pub end: usize,
    pub name: Name,
}

/// A field or a method.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct Member {
    pub class: Name,
    pub name: Name,
    pub descriptor: Name,
}

impl Member {
    pub fn new(class: &str, name: &str, descriptor: &str) -> Member {
        Member { class: class.into(), name: name.into(), descriptor: descriptor.into() }
    }
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Invocation {
    Static,
    Special,
    Virtual,
    /// In a method handle: allocates, and calls the constructor.
    New,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Number(Type, u64),
    Text(Name),
    Class(Name),
    MethodType(Name),
    Method(Invocation, Member),
    Field(Member),
    /// A constant that a bootstrap method computes.
    Dynamic(Arc<CallSite>),
}

#[derive(Debug, PartialEq)]
pub struct CallSite {
    pub name: Name,
    pub descriptor: Name,
    pub bootstrap: Member,
    pub arguments: Vec<Constant>,
}

impl CallSite {
    /// The JVM gives no bootstrap methods with the code that it runs.
    pub fn has_bootstrap(&self) -> bool {
        !self.bootstrap.class.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// What a branch compares the top of the stack with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Against {
    /// Zero, or null.
    Zero,
    /// The value under it.
    Other,
}

/// Jumps name instructions by their index.
#[derive(Debug, PartialEq)]
pub enum Instruction {
    Nop,
    Null,
    Constant(Constant),
    Load(usize),
    Store(usize),
    Increment(usize, i32),
    /// Sizes are in words, of which a `long` or a `double` has two.
    Pop(usize),
    Duplicate {
        words: usize,
        below: usize,
    },
    Swap,
    Arithmetic(Arithmetic),
    Negate,
    Convert(Primitive),
    /// Gives -1, 0 or 1; and `unordered` for a NaN.
    Compare {
        unordered: i32,
    },
    If(Relation, Against, usize),
    Goto(usize),
    Switch(Vec<(i32, usize)>, usize),
    Return {
        value: bool,
    },
    Throw,
    New(Name),
    /// The array's class, and how many lengths are on the stack.
    NewArray(Name, usize),
    Length,
    LoadElement,
    StoreElement,
    GetField(Member),
    PutField(Member),
    GetStatic(Member),
    PutStatic(Member),
    Cast(Name),
    InstanceOf(Name),
    Invoke(Invocation, Member),
    InvokeDynamic(Arc<CallSite>),
    Unsupported(Construct),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Construct {
    Synchronized,
    Subroutine,
}

impl Instruction {
    pub fn may_throw(&self) -> bool {
        use Instruction::*;
        let moves = matches!(self, Nop | Null | Constant(_) | Load(_) | Store(_) | Pop(_) | Duplicate { .. } | Swap);
        let computes = matches!(self, Increment(..) | Negate | Convert(_) | Compare { .. });
        !(moves || computes || matches!(self, If(..) | Goto(_) | Switch(..) | Return { .. }))
    }
}

impl Code {
    /// The handlers of an instruction, in the order that they are tried.
    pub fn covering(&self, at: usize) -> impl Iterator<Item = &Handler> {
        self.handlers.iter().filter(move |handler| handler.covered.contains(&at))
    }

    pub fn variable_name(&self, slot: usize, at: usize) -> Option<&Name> {
        let mut variables = self.variables.iter();
        variables
            .find(|variable| variable.slot == slot && (variable.start..=variable.end).contains(&at))
            .map(|v| &v.name)
    }
}
