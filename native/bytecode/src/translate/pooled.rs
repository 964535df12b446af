//! Reads the objects of the [pool](crate::Pool).

use zonda_ir::{BinaryOp, Predicate, Type, Value};

use super::captured::describe;
use super::value::{Case, Home, Java, Referent};
use super::{Result, Translator};
use crate::captures::intern;
use crate::linker::Declared;
use crate::{Aspect, Binding, ClassId, Column, Holdings, NodeId, Parameter, Portion, Primitive};

/// Whether a field of this type leads to tensors, params, atomics or native memory, which the pool has no copy of.
fn is_used_in_place(descriptor: &str) -> bool {
    let name = descriptor.trim_start_matches('[');
    name.starts_with("Ldev/zonda/") && (name.ends_with("Tensor;") || name.ends_with("Param;"))
        || ["Ljava/nio/", "Ljava/lang/foreign/", "Ljava/util/concurrent/atomic/"].iter().any(|it| name.starts_with(it))
}

impl Translator<'_, '_> {
    pub(super) fn pool_tag(&mut self, class: ClassId) -> usize {
        intern(&mut self.session.captures.pool.classes, class) + 1
    }

    /// A reference, as a column holds it.
    pub(super) fn pool_word(&mut self, class: ClassId, row: Value) -> Value {
        let tag = self.pool_tag(class);
        self.tagged(tag, row)
    }

    /// The row of the object at a node that is in no table.
    pub(super) fn enter_pool(&mut self, node: NodeId, class: ClassId) -> Result<Value> {
        self.pool_tag(class);
        intern(&mut self.session.captures.pool.entries, node);
        self.datum_at_launch(node, Aspect::Row, None)
    }

    /// The node that a row is that of, if it is the same for all iterations.
    pub(super) fn entry_of(&self, row: Value) -> Option<NodeId> {
        let Parameter::Scalar(index) = self.function.parameter_of(row)? else { return None };
        self.session.captures.scalars[index as usize].filter(|it| it.aspect == Aspect::Row).map(|it| it.node)
    }

    pub(super) fn pooled(&mut self, class: ClassId, row: Value) -> Result<Referent> {
        let Some(element) = Primitive::in_array(&self.linker().class(class)?.name) else {
            return Ok(Referent::Pooled { class, row });
        };
        let length = self.pooled_length(class, row)?;
        Ok(Referent::Array(self.array_in(Home::Pool, row, element, length)))
    }

    /// The index of a column, which is added unless it is there.
    pub(super) fn column(&mut self, class: ClassId, portion: Portion) -> Result<usize> {
        let columns = &self.session.captures.pool.columns;
        if let Some(known) = columns.iter().position(|it| it.class == class && it.portion == portion) {
            return Ok(known);
        }
        let primitive = match &portion {
            Portion::Field(_, field) | Portion::Static(field) => Primitive::of(&field.descriptor),
            Portion::Elements => Primitive::in_array(&self.linker().class(class)?.name),
            _ => Some(Primitive::Int),
        };
        if portion == Portion::Elements && primitive.is_some() {
            self.require_plain_launch("reach an array of primitives through an array of objects that it writes")?;
        }
        self.pool_tag(class);
        let holdings = Holdings { scattered: portion != Portion::Elements, ..Holdings::default() };
        let columns = &mut self.session.captures.pool.columns;
        columns.push(Column { class, portion, primitive, read: false, written: false, holdings });
        Ok(columns.len() - 1)
    }

    pub(super) fn field_column(&mut self, class: ClassId, field: &Declared) -> Result<usize> {
        self.column(class, Portion::Field(field.owner, describe(field)))
    }

    pub(super) fn pooled_field(&mut self, class: ClassId, row: Value, field: &Declared) -> Result<Java> {
        let is_written = self.session.fallbacks.pooling.fields.contains(&(class, describe(field)));
        // So a kernel that writes one field of `this` still uses the arrays and tensors of the others in place.
        if let Some(node) = self.entry_of(row).filter(|_| !is_written)
            && (is_used_in_place(&field.field().descriptor) || !self.session.is_marked(node)?)
        {
            return self.captured_field(node, None, field);
        }
        let column = self.field_column(class, field)?;
        self.read_column(column, row)
    }

    pub(super) fn column_pointer(&mut self, column: usize, index: Value) -> Value {
        let ty = self.session.captures.pool.columns[column].primitive.map_or(Type::I64, Primitive::stored);
        let start = self.binding(Binding::Column(column));
        self.ir().offset(start, index, ty.bytes())
    }

    pub(super) fn read_column(&mut self, column: usize, index: Value) -> Result<Java> {
        let pointer = self.column_pointer(column, index);
        let Column { primitive, read, .. } = &mut self.session.captures.pool.columns[column];
        let (primitive, is_first) = (*primitive, !std::mem::replace(read, true));
        if let Some(primitive) = primitive {
            let value = self.ir().load(primitive.stored(), pointer);
            return Ok(self.as_computed(value, primitive).into());
        }
        if is_first {
            // Other columns that this one makes longer have been read too soon.
            self.session.stale |= self.session.survey_pool()?;
        }
        let holdings = self.session.captures.pool.columns[column].holdings.clone();
        let word = self.ir().load(Type::I64, pointer);
        let (word, mut cases) = (self.untagged(word), Vec::new());
        if holdings.null || !holdings.is_dense() {
            cases.push(Case { when: self.ir().compare_imm(Predicate::Eq, word.0, 0), referent: Referent::Null });
        }
        for &class in &holdings.classes {
            let tag = self.pool_tag(class);
            let (when, row) = self.if_tagged(word, tag);
            // An array's length is loaded at once, so its row must be a safe one even where it is null.
            let is_safe = !holdings.null || !self.linker().class(class)?.name.starts_with('[');
            cases.push(Case {
                when,
                referent: self.pooled(class, if holdings.is_dense() && is_safe { index } else { row })?,
            });
        }
        Ok(self.narrowed(cases)?.into())
    }

    /// A number that a column has for each row.
    pub(super) fn pooled_number(&mut self, class: ClassId, portion: Portion, row: Value) -> Result<Value> {
        let column = self.column(class, portion)?;
        self.read_column(column, row)?.number()
    }

    pub(super) fn pooled_length(&mut self, class: ClassId, row: Value) -> Result<Value> {
        match self.entry_of(row) {
            Some(node) => self.datum(node, Aspect::Length, None),
            None => self.pooled_number(class, Portion::Lengths, row),
        }
    }

    /// The column that has an array's elements, and where one of them is in that.
    pub(super) fn pooled_element(&mut self, class: ClassId, row: Value, index: Value) -> Result<(usize, Value)> {
        let start = match self.entry_of(row) {
            Some(node) => self.datum_at_launch(node, Aspect::Start, None)?,
            None => self.pooled_number(class, Portion::Starts, row)?,
        };
        Ok((self.column(class, Portion::Elements)?, self.ir().binary(BinaryOp::Add, start, index)))
    }
}
