//! Captured objects as data: a row for each object, numbered within its class, and a column for each field.
//!
//! The tree of [nodes](crate::Node) has a value for each path, so it can hold neither a structure of unknown depth nor
//! an object that changes. Such objects go into the pool instead, with all that the kernel reaches through them. A
//! reference there is a `long`: its row, and above that one more than its class's index in [`Pool::classes`]; or 0.

use crate::{ClassId, Datum, Member, NodeId, Primitive};

#[derive(Clone, Debug, Default)]
pub struct Pool {
    pub classes: Vec<ClassId>,
    /// The nodes whose objects are put in first. None is in a table.
    pub entries: Vec<NodeId>,
    pub columns: Vec<Column>,
    pub demands: Vec<Demand>,
}

/// What a plan's marks ask of the pool.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Policy {
    /// Whether some objects may be [`Marked`](crate::Aspect::Marked). Those must be in it.
    pub has_marks: bool,
    /// Whether objects are put in it only if the kernel could not use them otherwise.
    pub only_by_need: bool,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub class: ClassId,
    pub portion: Portion,
    /// `None` for references.
    pub primitive: Option<Primitive>,
    /// References are followed only if they are read.
    pub read: bool,
    pub written: bool,
    /// The kernel holds for launches that have nothing else here.
    pub holdings: Holdings,
}

/// What a column has of its class.
#[derive(Clone, Debug, PartialEq)]
pub enum Portion {
    /// With the class that declares it.
    Field(ClassId, Member),
    /// It has one row.
    Static(Member),
    /// Those of all the class's arrays, one array after another.
    Elements,
    /// Where each array's elements start.
    Starts,
    Lengths,
    /// `System.identityHashCode`.
    Hashes,
    /// For new objects: the next row and the next element, and then the ends of both.
    Counters,
}

/// What a column of references leads to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Holdings {
    pub classes: Vec<ClassId>,
    pub null: bool,
    /// Whether some reference is not to the row that has its own index.
    pub scattered: bool,
}

/// A place where an iteration makes an object that goes back to the JVM. The columns need room for it.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub class: ClassId,
    pub length: Length,
    /// Whether it is in a loop or a recursion.
    pub repeated: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Length {
    /// It is 0 for an object that is no array.
    Constant(u32),
    AtLaunch(Datum),
    Unknown,
}

impl Pool {
    pub fn is_used(&self) -> bool {
        !self.entries.is_empty() || !self.columns.is_empty()
    }
}

impl Column {
    pub fn field(&self) -> Option<&Member> {
        match &self.portion {
            Portion::Field(_, field) | Portion::Static(field) => Some(field),
            _ => None,
        }
    }
}

impl Holdings {
    /// Whether the code takes a reference's row from its index, so that its accesses are those of a flat array.
    pub(crate) fn is_dense(&self) -> bool {
        !self.scattered && self.classes.len() == 1
    }

    /// Whether code for these holdings is right for the others.
    pub fn covers(&self, other: &Holdings) -> bool {
        other.classes.iter().all(|class| self.classes.contains(class))
            && (!self.is_dense() || !other.scattered && (self.null || !other.null))
    }

    /// Says whether that calls for other code.
    pub(crate) fn include(&mut self, other: &Holdings) -> bool {
        let grows = !self.covers(other);
        other.classes.iter().for_each(|&class| _ = crate::captures::intern(&mut self.classes, class));
        self.null |= other.null;
        self.scattered |= other.scattered;
        grows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holdings(classes: &[u64], null: bool, scattered: bool) -> Holdings {
        Holdings { classes: classes.iter().copied().map(ClassId).collect(), null, scattered }
    }

    #[test]
    fn only_dense_code_minds_nulls_and_order() {
        let (dense, general) = (holdings(&[1], false, false), holdings(&[1], false, true));
        assert!(!dense.covers(&general) && !dense.covers(&holdings(&[1], true, false)));
        assert!(general.covers(&dense) && general.covers(&holdings(&[], true, true)));
        assert!(!general.covers(&holdings(&[1, 2], false, true)));
    }
}
