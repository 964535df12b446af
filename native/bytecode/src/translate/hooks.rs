//! Where code outside the translator can step into a translation.

use std::any::Any;

use zonda_ir::Value;

use super::control::Walk;
use super::value::{Java, ObjectId};
use super::{Place, Result, Translator};
use crate::class::flow::Cycle;

/// A method of `dev.zonda.internal.kernel.Intrinsics` whose calls are translated outside this module.
pub struct Extension {
    pub method: &'static str,
    pub translate: fn(&mut Translator, &[Java]) -> Result<Java>,
}

/// The addresses of variables, each from when it is first used.
pub struct Registers {
    /// Its memory, and how much of that is taken.
    pub arena: Option<(Value, Value)>,
    pub stack: Option<Value>,
    /// The state of the random numbers.
    pub random: Option<Value>,
}

/// What an extension puts in the translator while it translates the code that its call runs.
pub struct Hooks {
    /// Translates the loop that has this header, in place of [`Translator::run_sequential_loop`].
    pub run_loop: fn(&mut Translator, &mut Walk, usize, &Cycle, Place) -> Result<()>,
    /// Is told that a field or an element is written, of an object that the kernel has made.
    pub note_write: fn(&mut Translator, ObjectId) -> Result<()>,
    /// Makes a constant of the length of a new array, if it can.
    pub fix_length: fn(&mut Translator, Value) -> Result<Value>,
    /// Whether the kernel is given copies of native memory, which start where their segments do.
    pub mirrored: bool,
    /// The extension's own.
    pub state: Box<dyn Any>,
}
