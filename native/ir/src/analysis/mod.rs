//! Facts about a kernel's control flow. Each describes the kernel as it was when the analysis was made.

mod aliases;
mod cfg;
mod dominators;
mod loops;

pub use aliases::Aliases;
pub use cfg::Cfg;
pub use dominators::Dominators;
pub use loops::{Loop, Loops};
