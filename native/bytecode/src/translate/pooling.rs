//! Decides which captured objects go into the [pool](crate::Pool), and keeps what is known of it up to date.
//!
//! If one object of a class is written, all of that class are pooled, so that each has one copy however it is reached.

use rustc_hash::FxHashSet;

use super::{Result, Session, Stop, Translator, invalid};
use crate::captures::intern;
use crate::{Aspect, Binding, Class, ClassId, Datum, Form, Member, Memory, NodeId, Path, Portion, Primitive};

/// A path that takes one field this often is likely to go on for as long as the data do.
const REPEATS: usize = 3;

#[derive(Default)]
pub struct Pooling {
    pub classes: FxHashSet<ClassId>,
    /// The fields that are written, each with the class of its object or, if it is static, its own.
    pub fields: FxHashSet<(ClassId, Member)>,
    /// The types of the captured arrays that are written.
    pub written: FxHashSet<Primitive>,
    /// Whether a class has been pooled that the tree might have held.
    by_choice: bool,
    /// Whether that has led to a refusal, as it does if such objects hold tensors.
    only_by_need: bool,
    /// Whether short arrays have been pooled.
    has_rows: bool,
    /// Whether that has brought long ones with them.
    leaves_rows: bool,
}

impl Session<'_> {
    pub(super) fn may_choose_pool(&self) -> bool {
        !self.extended && !self.policy.only_by_need && !self.fallbacks.pooling.only_by_need
    }

    /// Starts again with new nodes, unless the classes are pooled already.
    fn pool_classes(&mut self, classes: &[ClassId]) -> Result<()> {
        let pooled = &mut self.fallbacks.pooling.classes;
        self.outgrown |= classes.iter().fold(false, |any, &class| pooled.insert(class) | any);
        if self.outgrown { Err(Stop::Restart) } else { Ok(()) }
    }

    pub(super) fn choose_pool(&mut self, classes: &[ClassId]) -> Result<()> {
        self.fallbacks.pooling.by_choice = true;
        self.pool_classes(classes)
    }

    /// After a refusal. Says whether there is anything else to try.
    pub(super) fn give_up_pooling(&mut self) -> bool {
        if !self.fallbacks.pooling.by_choice {
            return false;
        }
        self.fallbacks = Default::default();
        (self.fallbacks.pooling.only_by_need, self.outgrown) = (true, true);
        true
    }

    /// The outermost array that a node is below, or the node itself if it is in no table.
    fn outermost_array(&self, mut node: NodeId) -> NodeId {
        while let Some(parent) = self.captures.nodes[node].table.and(self.captures.nodes[node].path.parent()) {
            node = parent;
        }
        node
    }

    fn classes_above(&self, node: NodeId) -> Vec<ClassId> {
        self.captures.nodes[self.outermost_array(node)].seen.classes.clone()
    }

    /// Adds what the columns lead to in this launch.
    pub(super) fn survey_pool(&mut self) -> Result<bool> {
        let (found, pool) = (self.linker.heap.survey(&self.captures.pool)?, &mut self.captures.pool);
        let mut grown = false;
        for (column, holdings) in pool.columns.iter_mut().zip(&found) {
            grown |= column.holdings.include(holdings);
            holdings.classes.iter().for_each(|&class| _ = intern(&mut pool.classes, class));
        }
        Ok(grown)
    }

    /// Checks what a whole translation has taken for granted.
    pub(super) fn settle_pool(&mut self) -> Result<()> {
        self.pool_long_tables()?;
        if self.captures.pool.is_used() {
            self.stale |= self.survey_pool()?;
            self.leave_long_rows()?;
            self.keep_arrays_apart()?;
        }
        Ok(())
    }

    /// Requires a datum to be 0 in every launch, if it is in this one.
    fn assume_zero(&mut self, node: NodeId, aspect: Aspect) -> Result<bool> {
        let datum = Datum { node, aspect };
        let is_zero = self.linker.heap.read(datum)? == 0;
        if is_zero {
            intern(&mut self.captures.assumed, (datum, 0));
        }
        Ok(is_zero)
    }

    /// Buffers stay where they are, so their tables stay too; unless they are many short arrays.
    fn pool_long_tables(&mut self) -> Result<()> {
        for table in (0..self.captures.tables.len()).filter(|_| self.may_choose_pool()).collect::<Vec<_>>() {
            let elements = self.captures.tables[table].elements;
            let array = self.outermost_array(elements);
            let below = self.captures.tables.iter().flat_map(|table| &table.columns).copied();
            let is_buffer = |it: &Datum| matches!(it.aspect, Aspect::Address(_));
            let buffers = Vec::from_iter(below.filter(|it| is_buffer(it) && self.outermost_array(it.node) == array));
            if buffers.is_empty() && !self.assume_zero(elements, Aspect::Many)? {
                self.choose_pool(&self.classes_above(elements))?;
            }
            let are_arrays = buffers.iter().all(|it| matches!(it.aspect, Aspect::Address(Memory::Array(_))));
            // Three axes use each row many times over, and their updates are gathered only in a buffer of their own.
            let is_light = self.target.form != Form::ForEach(3);
            for buffer in buffers.iter().filter(|_| are_arrays && is_light) {
                if !self.fallbacks.pooling.leaves_rows && !self.assume_zero(buffer.node, Aspect::ManyShort)? {
                    self.fallbacks.pooling.has_rows = true;
                    self.choose_pool(&self.classes_above(elements))?;
                }
            }
        }
        Ok(())
    }

    /// Starts again, if pooling short arrays means copying long ones.
    fn leave_long_rows(&mut self) -> Result<()> {
        if !self.fallbacks.pooling.has_rows || self.assume_zero(0, Aspect::LongInPool)? {
            return Ok(());
        }
        self.fallbacks = Default::default();
        (self.fallbacks.pooling.leaves_rows, self.outgrown) = (true, true);
        Err(Stop::Restart)
    }

    /// Whether a plan keeps one of the node's objects on the device. If not, the kernel holds only while that is so.
    pub(super) fn is_marked(&mut self, node: NodeId) -> Result<bool> {
        Ok(self.policy.has_marks && !self.assume_zero(node, Aspect::Marked)?)
    }

    /// The pool has copies of its arrays, so one that is written must not be reached through the tree as well.
    fn keep_arrays_apart(&mut self) -> Result<()> {
        let columns = self.captures.pool.columns.iter().filter(|column| column.portion == Portion::Elements);
        let written = &self.fallbacks.pooling.written;
        let copied =
            columns.filter_map(|it| Some((it.class, it.primitive.filter(|element| written.contains(element))?)));
        for (class, element) in Vec::from_iter(copied) {
            let mut in_tables = self.captures.tables.iter().flat_map(|table| &table.columns);
            let mut is_doubled = in_tables.any(|column| column.aspect == Aspect::Address(Memory::Array(element)));
            for binding in self.captures.bindings.clone() {
                if let Binding::Object(node, Memory::Array(its)) = binding {
                    is_doubled |= its == element && !self.assume_zero(node, Aspect::Pooled)?;
                }
            }
            if is_doubled {
                self.pool_classes(&[class])?;
            }
        }
        Ok(())
    }
}

impl Translator<'_, '_> {
    /// Starts again, unless all captured objects of this class are in the pool.
    pub(super) fn require_pooled(&mut self, class: ClassId, what: &str) -> Result<()> {
        self.require_full_java(what)?;
        self.session.pool_classes(&[class])
    }

    /// Starts again if the JVM's object may differ from the device's copy, which is then the true one.
    pub(super) fn pool_if_marked(&mut self, node: NodeId, id: ClassId, class: &Class) -> Result<()> {
        let is_text = |name: &str| name == "java/lang/String";
        let never_changes = class.is_zondas()
            || is_text(&class.name)
            || Primitive::in_box(&class.name).is_some()
            || self.session.captures.nodes[node].path.field().is_some_and(|(_, field)| is_text(&field.class));
        if !never_changes && !self.session.fallbacks.pooling.classes.contains(&id) && self.session.is_marked(node)? {
            self.session.pool_classes(&[id])?;
        }
        Ok(())
    }

    /// Starts again if the field has been read through the tree, where it cannot change.
    pub(super) fn note_written(&mut self, class: ClassId, field: Member) -> Result<()> {
        let is_read = self.session.captures.nodes.iter().any(|node| node.path.field().is_some_and(|it| *it.1 == field));
        self.session.outgrown |= self.session.fallbacks.pooling.fields.insert((class, field)) && is_read;
        if self.session.outgrown { Err(Stop::Restart) } else { Ok(()) }
    }

    /// Starts again, with the array that a node of a table is below in the pool.
    pub(super) fn pool_table_of<T>(&mut self, node: NodeId) -> Result<T> {
        self.session.pool_classes(&self.session.classes_above(node)).and_then(|()| invalid())
    }

    /// Starts again if the table's objects are better off in the pool, as strings are, which would each be a buffer.
    pub(super) fn prefer_pool_for(&mut self, node: NodeId) -> Result<()> {
        if self.session.may_choose_pool() && !self.deferrable {
            self.session.choose_pool(&self.session.classes_above(node))?;
        }
        Ok(())
    }

    /// Starts again if a new path looks like a walk along linked objects.
    pub(super) fn pool_if_linked(&mut self, path: &Path) -> Result<()> {
        let &Path::Field(parent, owner, ref field) = path else { return Ok(()) };
        let nodes = &self.session.captures.nodes;
        let above = std::iter::successors(Some(parent), |&node| nodes[node].path.parent());
        if above.filter(|&node| nodes[node].path.field() == Some((owner, field))).count() + 1 < REPEATS {
            return Ok(());
        }
        let (classes, class) = (nodes[parent].seen.classes.clone(), self.linker().class(owner)?);
        // Chains of functions are there to be inlined.
        if self.session.may_choose_pool() && !self.deferrable && !class.is_proxy() && !class.is_zondas() {
            self.session.choose_pool(&classes)?;
        }
        Ok(())
    }
}
