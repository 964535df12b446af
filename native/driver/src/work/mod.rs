//! How commands are held, ordered and run.

mod command;
mod lane;
mod recorded;
mod signal;

pub use command::{Callback, Command, Launch, Rows, Step};
pub use lane::Lane;
pub use recorded::Recorded;
pub use signal::Signal;
