//! Follows the paths from a launch's roots, and holds the objects that they lead to.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use smallvec::SmallVec;
use zonda_bytecode::{Aspect, Datum, MANY_ROWS, Name, NodeId, Primitive, SHORT_ROW};

use crate::classes::Known;
use crate::graph::Graph;
use crate::host::Host;
use crate::identity::Identities;
use crate::jvm::{Field, Jvm, Ref, Result};
use crate::marks::Marks;

/// Of the 16 local references that a native call may make without asking.
const FREE_LOCALS: usize = 8;

/// A `Path`, resolved.
#[derive(Clone)]
pub enum Route {
    Root(usize),
    Text(Name),
    Static(Arc<Known>, Field),
    /// For each of the parent's classes, whether it has the field.
    Field(NodeId, Field, Vec<bool>),
    Elements(NodeId),
}

/// How to get to a node, and what may be there.
#[derive(Clone)]
pub struct Step {
    pub route: Route,
    /// The type of a node that is no reference.
    pub primitive: Option<Primitive>,
    pub classes: Vec<Arc<Known>>,
    pub null: bool,
    /// Whether the field's type allows no class but the one.
    pub exact: bool,
}

/// One value of a node.
#[derive(Clone, Copy)]
pub struct Row {
    pub object: Ref,
    /// An index into the step's classes, or else [`Row::NULL`] or [`Row::ABSENT`].
    pub tag: i32,
    /// Whether a buffer has taken the reference over.
    pub taken: bool,
}

impl Row {
    pub const NULL: i32 = -1;
    /// The parent has no such field.
    pub const ABSENT: i32 = -2;

    pub fn class(self) -> Option<usize> {
        self.tag.try_into().ok()
    }
}

pub struct Walk<'a, 'local> {
    pub jvm: Jvm<'local>,
    pub roots: &'a [Ref],
    pub marks: Marks,
    /// Of each node that has been followed, the values. A primitive has none.
    pub rows: SmallVec<[SmallVec<[Row; 1]>; 16]>,
    /// What the nodes lead to, if the kernel has a pool.
    pub graph: Option<Graph>,
    identities: Option<Identities>,
    /// How many local references it has made, and how many of those the JVM has been told to expect.
    made: usize,
    expected: usize,
}

impl<'a, 'local> Walk<'a, 'local> {
    pub fn new(jvm: Jvm<'local>, roots: &'a [Ref], marks: Marks) -> Self {
        Walk { jvm, roots, marks, rows: SmallVec::new(), graph: None, identities: None, made: 0, expected: FREE_LOCALS }
    }

    /// Gets the objects of the next node. Those that are not null have the tag 0, until they are classified.
    pub fn follow(&mut self, steps: &[Step], step: &Step) {
        let jvm = self.jvm;
        let row = |object: Ref| Row { object, tag: if object.is_null() { Row::NULL } else { 0 }, taken: false };
        let only = |row: Row| SmallVec::from_buf([row]);
        self.make_room(1);
        let rows = match step.route {
            _ if step.primitive.is_some() => SmallVec::new(),
            Route::Root(index) => only(row(self.roots[index])),
            Route::Text(ref text) => only(row(jvm.optional(interned(jvm, text)).unwrap_or(Ref::NULL))),
            Route::Static(ref class, field) => only(row(jvm.get_static_object(class.weak, field))),
            Route::Field(parent, field, ref has) => {
                let read = |owner: &Row| match owner.class() {
                    Some(class) if has[class] => row(jvm.get_object(owner.object, field)),
                    _ => Row { object: Ref::NULL, tag: Row::ABSENT, taken: false },
                };
                if let [owner] = &self.rows[parent][..] {
                    only(read(owner))
                } else {
                    self.make_room(self.rows[parent].len());
                    self.rows[parent].iter().map(read).collect()
                }
            }
            Route::Elements(parent) => {
                let lengths: Vec<_> = self.element_counts(steps, parent).collect();
                self.make_room(lengths.iter().map(|&length| length as usize).sum());
                let arrays = self.rows[parent].iter().zip(lengths);
                arrays
                    .flat_map(|(array, length)| (0..length).map(move |at| row(jvm.element(array.object, at))))
                    .collect()
            }
        };
        self.rows.push(rows);
    }

    /// Deletes the references that the walk has made, but for those that buffers have taken, and starts again.
    pub fn release(&mut self, steps: &[Step]) {
        for (_, rows) in steps.iter().zip(&self.rows).filter(|(step, _)| !matches!(step.route, Route::Root(_))) {
            rows.iter().filter(|row| !row.object.is_null() && !row.taken).for_each(|row| self.jvm.delete(row.object));
        }
        self.rows.clear();
        self.graph.take().into_iter().for_each(|graph| graph.release(self.jvm));
        (self.identities, self.made, self.expected) = (None, 0, FREE_LOCALS);
    }

    fn make_room(&mut self, more: usize) {
        self.made += more;
        if self.made > self.expected {
            self.expected = self.made + 64;
            self.jvm.expect_locals(self.expected + 32);
        }
    }

    /// Tags the latest node's objects. Gives the first that has none of the classes.
    pub fn classify(&mut self, classes: &[Arc<Known>], from: usize) -> Option<usize> {
        let jvm = self.jvm;
        let rows = self.rows.last_mut()?.iter_mut().enumerate().skip(from);
        for (index, row) in rows.filter(|(_, row)| row.tag >= 0) {
            let Some(found) = Known::place_among(classes, jvm, row.object) else { return Some(index) };
            row.tag = found as i32;
        }
        None
    }

    /// For each of a node's values, its length if it is an array of objects, and else 0.
    fn element_counts(&self, steps: &[Step], node: NodeId) -> impl Iterator<Item = u32> {
        self.rows[node].iter().map(move |row| match row.class().map(|class| &steps[node].classes[class]) {
            Some(class) if class.name.starts_with('[') && class.element.is_none() => self.jvm.length(row.object),
            _ => 0,
        })
    }

    /// [`Aspect::FirstRow`] of each of a node's values.
    pub fn first_rows(&self, steps: &[Step], node: NodeId) -> Vec<u64> {
        let counts = self.element_counts(steps, node);
        counts.scan(0, |next, count| Some(std::mem::replace(next, *next + u64::from(count)))).collect()
    }

    fn has_many_short_arrays(&self, step: &Step, node: NodeId) -> bool {
        let is_array = |row: &&Row| row.class().is_some_and(|class| step.classes[class].element.is_some());
        let arrays = || self.rows[node].iter().filter(is_array);
        let count = arrays().count();
        count >= MANY_ROWS
            && arrays().map(|row| self.jvm.length(row.object) as usize).sum::<usize>() <= count * SHORT_ROW
    }

    fn is_even(&self, step: &Step, node: NodeId) -> bool {
        let is_array = |row: &&Row| row.class().is_some_and(|class| step.classes[class].name.starts_with('['));
        let mut lengths =
            self.rows[node].iter().map(|row| Some(row).filter(is_array).map(|it| self.jvm.length(it.object)));
        lengths.next().flatten().is_some_and(|first| lengths.all(|length| length == Some(first)))
    }

    fn has_marked(&self, node: NodeId) -> Result<bool> {
        for row in self.rows[node].iter().filter(|row| row.class().is_some()) {
            if self.marks.holds(self.jvm, row.object)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A datum that the objects alone decide, or 0 for one that this row does not have.
    pub fn read(&mut self, steps: &[Step], Datum { node, aspect }: Datum, index: usize) -> Result<u64> {
        let (jvm, step) = (self.jvm, &steps[node]);
        if let Aspect::Value(primitive) = aspect {
            return Ok(match step.route {
                Route::Static(ref class, field) => jvm.get_static(class.weak, field, primitive),
                Route::Field(parent, field, ref has) => {
                    let owner = self.rows[parent][index];
                    if owner.class().is_some_and(|class| has[class]) {
                        jvm.get(owner.object, field, primitive)
                    } else {
                        0
                    }
                }
                Route::Root(_) | Route::Text(_) | Route::Elements(_) => 0,
            });
        }
        let entry = || self.graph.as_ref().and_then(|graph| graph.entry(node)).unwrap_or_default();
        match aspect {
            Aspect::Capacity => return Ok(self.rows[node].len().max(1).next_multiple_of(8) as u64),
            Aspect::Many => return Ok((self.rows[node].len() >= MANY_ROWS).into()),
            Aspect::ManyShort => return Ok(self.has_many_short_arrays(step, node).into()),
            Aspect::Even => return Ok(self.is_even(step, node).into()),
            Aspect::LongInPool => {
                return Ok(self.graph.as_ref().map_or(Ok(false), |it| it.has_long_arrays(jvm))?.into());
            }
            Aspect::Marked => return Ok(self.has_marked(node)?.into()),
            Aspect::Row => return Ok(entry().0),
            Aspect::Start => return Ok(entry().1),
            Aspect::Seed => return Ok(RandomState::new().hash_one(node)),
            _ => {}
        }
        let row = self.rows[node][index];
        Ok(match (aspect, row.class()) {
            (Aspect::Class, _) => u64::from(row.tag.max(Row::NULL) as u32),
            (Aspect::Length, Some(class)) if step.classes[class].name.starts_with('[') => jvm.length(row.object).into(),
            (Aspect::Pooled, Some(_)) if let Some(graph) = &self.graph => graph.contains(jvm, row.object)?.into(),
            (Aspect::Identity, Some(_)) => {
                let hash = Host::get(jvm)?.identity_hash(jvm, row.object)?;
                u64::from(self.identities.get_or_insert_default().number(jvm, hash, row.object)) + 1
            }
            _ => 0,
        })
    }
}

fn interned(jvm: Jvm, text: &str) -> Result<Ref> {
    let string = jvm.string(text)?;
    let interned = Host::get(jvm)?.call(jvm, c"intern", c"(Ljava/lang/String;)Ljava/lang/String;", &[string]);
    jvm.delete(string);
    interned
}
