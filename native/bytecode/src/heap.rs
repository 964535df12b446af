//! What the compiler asks of the JVM.

use std::sync::Arc;

use crate::{Class, CompileError, Datum, Holdings, NodeId, Path, Pool};

/// A class that the JVM has loaded. The heap numbers them, below 2^63.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct ClassId(pub u64);

/// What a path leads to in the launch that is being compiled.
#[derive(Clone, Debug, Default)]
pub struct Sighting {
    /// The classes of the objects.
    pub classes: Vec<ClassId>,
    pub null: bool,
}

pub trait Heap {
    /// Loads a class, as the class `from` would, or else as Zonda's own classes would.
    fn find_class(&mut self, from: Option<ClassId>, name: &str) -> Result<ClassId, CompileError>;

    fn class(&mut self, class: ClassId) -> Result<Arc<Class>, CompileError>;

    /// Whether an object of the first class is an instance of the second.
    fn is_subtype(&mut self, class: ClassId, of: ClassId) -> Result<bool, CompileError>;

    /// The classes whose static methods stand in for methods of the class with this name.
    fn substitutes(&mut self, name: &str) -> Result<Vec<ClassId>, CompileError>;

    /// Follows a path, which becomes the next node. The first is node 0.
    fn follow(&mut self, path: &Path) -> Result<Sighting, CompileError>;

    /// Makes the next node the first again.
    fn forget_nodes(&mut self);

    /// Fills the pool, and says what each of its columns leads to.
    fn survey(&mut self, pool: &Pool) -> Result<Vec<Holdings>, CompileError>;

    /// The value of a datum whose node is in no table.
    fn read(&mut self, datum: Datum) -> Result<u64, CompileError>;

    /// The elements of a node that is one `int[]`.
    fn read_ints(&mut self, node: NodeId) -> Result<Vec<i32>, CompileError>;
}
