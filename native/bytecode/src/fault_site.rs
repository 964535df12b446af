//! How a running kernel can fail.

use zonda_kernel::StackFrame;

use crate::Recipe;

/// A place where a kernel throws.
#[derive(Clone, Debug)]
pub enum FaultSite {
    /// One of the JVM's own checks. The class has dots, and the stack has the innermost call first.
    Check { class: &'static str, message: Message, stack: Vec<StackFrame> },
    /// A `throw`.
    Throw(Recipe),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    None,
    Constant(String),
    /// The details are an index and a length.
    Index,
    /// The first detail.
    Number,
}

impl Message {
    pub fn text(&self, details: &[i64]) -> Option<String> {
        let [first, second] = [0, 1].map(|at| details.get(at).copied().unwrap_or_default());
        match self {
            Message::None => None,
            Message::Constant(text) => Some(text.clone()),
            Message::Index => Some(format!("Index {first} out of bounds for length {second}")),
            Message::Number => Some(first.to_string()),
        }
    }
}
