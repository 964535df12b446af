//! The part of the Java heap that a kernel reads, and how it reaches the device.
//!
//! It is a tree of nodes, found as the compiler meets each field. Outside arrays of objects a node is one value, and
//! what the kernel needs of it is a scalar argument. Below such an array it is one value for each element, and what
//! the kernel needs is a column of a table.

use crate::{ClassId, Member, Name, Pool, Portion, Primitive, Sighting};

/// An index into [`Captures::nodes`]. A node comes after its parent.
pub type NodeId = usize;

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub enum Path {
    Root(usize),
    /// A string constant, as the JVM has interned it.
    Text(Name),
    /// The class declares the field.
    Static(ClassId, Member),
    /// A field, of those of a node's objects that have it.
    Field(NodeId, ClassId, Member),
    /// All elements of a node's arrays of objects, one array after another. It starts a table.
    Elements(NodeId),
}

#[derive(Debug)]
pub struct Node {
    pub path: Path,
    /// The kernel holds for launches that have no other class here, and no null unless this has.
    pub seen: Sighting,
    /// Whether it is the same for as long as the JVM runs.
    pub constant: bool,
    /// That of the least stable field on the way to it.
    pub stability: Stability,
    /// An index into [`Captures::tables`].
    pub table: Option<usize>,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Stability {
    Mutable,
    /// Reflection can set it, and its constructor may not have yet.
    Final,
    /// Such as a field of a record or of a lambda.
    Fixed,
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Datum {
    pub node: NodeId,
    pub aspect: Aspect,
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Aspect {
    /// A primitive's bits; an `int`'s, for the types that are narrower.
    Value(Primitive),
    /// An array's length.
    Length,
    /// An index into the node's classes, or -1 for null.
    Class,
    /// A number that two objects of a launch share only if they are the same one.
    Identity,
    /// In a table: the row of an array's first element, in the table of its elements.
    FirstRow,
    /// In a table: the address of a buffer.
    Address(Memory),
    /// Of the node that starts a table: the rows that each column has room for. It is a multiple of 8, and not 0.
    Capacity,
    /// Of native memory: how many bytes into its buffer it starts, as a `long`.
    Offset,
    /// Of native memory: the low three bits of its address.
    Misalignment,
    /// Of the node that starts a table: 1 if it has [`MANY_ROWS`], and else 0.
    Many,
    /// Of a node of a table: 1 if it has [`MANY_ROWS`] arrays, whose mean length is at most [`SHORT_ROW`]; and else 0.
    ManyShort,
    /// Of a node of a table: 1 if its values are all arrays of one length, and else 0.
    Even,
    /// Of a root: 1 if the pool has arrays of primitives that are better used in place, and else 0.
    LongInPool,
    /// 1 if a plan keeps one of the node's objects on the device, and else 0.
    Marked,
    /// Of one of the pool's entries: its row.
    Row,
    /// Of such an array: where its elements start.
    Start,
    /// 1 if the pool has the object too, and else 0.
    Pooled,
    /// Of a root: a random `long`, new for each launch.
    Seed,
}

/// Reading this many objects through JNI takes longer than putting them in the pool.
pub const MANY_ROWS: usize = 1024;
/// Copying an array of this length takes less time than the JNI calls that would use it in place.
pub const SHORT_ROW: usize = 256;

impl Aspect {
    pub fn is_value(self) -> bool {
        matches!(self, Aspect::Value(_))
    }

    pub fn primitive(self) -> Primitive {
        match self {
            Aspect::Value(primitive) if primitive.stored().bytes() >= 4 => primitive,
            Aspect::Address(_) | Aspect::Offset | Aspect::Seed => Primitive::Long,
            _ => Primitive::Int,
        }
    }
}

/// What kind of object holds a buffer's bytes.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Memory {
    Array(Primitive),
    Storage,
    /// A direct buffer or a memory segment.
    Native,
    /// An `AtomicInteger` or its like, which holds one such number.
    Cell(Primitive),
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Binding {
    Object(NodeId, Memory),
    Table(usize),
    /// One of [`Pool::columns`].
    Column(usize),
    /// [`LOG_WORDS`] zeroed `long`s. The low half of the first counts the words that prints have asked for, and the
    /// prints follow: each is one more than an index into [`Captures::prints`], then a word for each number.
    Log,
}

pub const LOG_WORDS: u32 = 1 << 17;

/// Its columns lie one after another, each with [`Aspect::Capacity`] values.
#[derive(Debug)]
pub struct Table {
    pub elements: NodeId,
    pub columns: Vec<Datum>,
}

/// One call of `printf`.
#[derive(Clone, Debug)]
pub struct Print {
    pub format: Name,
    pub arguments: Vec<Printed>,
}

#[derive(Clone, Debug)]
pub enum Printed {
    Number(Primitive),
    Text(Name),
    Null,
}

#[derive(Debug, Default)]
pub struct Captures {
    pub nodes: Vec<Node>,
    pub tables: Vec<Table>,
    pub pool: Pool,
    /// What `Parameter::Scalar` numbers. `None` where the kernel turned out not to need it.
    pub scalars: Vec<Option<Datum>>,
    /// What `Parameter::Address` numbers.
    pub bindings: Vec<Binding>,
    /// The kernel holds only for launches with these values.
    pub assumed: Vec<(Datum, u64)>,
    pub prints: Vec<Print>,
}

impl Path {
    pub fn parent(&self) -> Option<NodeId> {
        match *self {
            Path::Field(parent, ..) | Path::Elements(parent) => Some(parent),
            Path::Root(_) | Path::Text(_) | Path::Static(..) => None,
        }
    }

    pub fn field(&self) -> Option<(ClassId, &Member)> {
        match self {
            Path::Static(class, field) | Path::Field(_, class, field) => Some((*class, field)),
            Path::Root(_) | Path::Text(_) | Path::Elements(_) => None,
        }
    }
}

impl Captures {
    /// The bindings of the tables whose arrays are in a table themselves.
    pub(crate) fn nested_tables(&self) -> Vec<u32> {
        let is_nested =
            |table: &Table| self.nodes[table.elements].path.parent().is_some_and(|it| self.nodes[it].table.is_some());
        let nested = (0..)
            .zip(&self.bindings)
            .filter(|(_, it)| matches!(it, Binding::Table(table) if is_nested(&self.tables[*table])));
        nested.map(|(binding, _)| binding).collect()
    }

    /// The bindings that say where each of the pool's arrays starts among the elements of all.
    pub(crate) fn row_starts(&self) -> Vec<u32> {
        let is_it =
            |it: &Binding| matches!(*it, Binding::Column(it) if self.pool.columns[it].portion == Portion::Starts);
        (0..).zip(&self.bindings).filter(|(_, it)| is_it(it)).map(|(binding, _)| binding).collect()
    }

    /// A name for people to read.
    pub(crate) fn name(&self, node: NodeId) -> String {
        match &self.nodes[node].path {
            Path::Root(_) => "kernel".into(),
            Path::Text(_) => "text".into(),
            Path::Static(_, field) | Path::Field(_, _, field) => field.name.to_string(),
            Path::Elements(parent) => self.name(*parent),
        }
    }
}

/// The index of `item`, which is appended unless it is there.
pub(crate) fn intern<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
