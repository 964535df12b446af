//! Numbers that the kernel changes in a field which several classes of the [pool](crate::Pool) have.
//!
//! Each class has its own column. With a branch to an access for each, the optimiser could not follow a value from its load to
//! its store, and iterations would lose each other's updates. So the code chooses the address instead.

use zonda_ir::Value;

use super::captured::describe;
use super::value::{Java, Reference, Referent};
use super::{Result, Stop, Translator};
use crate::linker::Declared;
use crate::{ClassId, Primitive};

/// When the object has a class, and its row then.
type Case = (Value, ClassId, Value);

/// The field's type and the object's cases, if it is such a field.
fn cases(object: &Reference, field: &Declared) -> Option<(Primitive, Vec<Case>)> {
    let pooled = object.cases().iter().map(|case| match case.referent {
        Referent::Pooled { class, row } => Some((case.when, class, row)),
        _ => None,
    });
    Primitive::of(&field.field().descriptor).zip(pooled.collect::<Option<Vec<_>>>().filter(|all| all.len() > 1))
}

impl Translator<'_, '_> {
    pub(super) fn read_inherited(&mut self, object: &Reference, field: &Declared) -> Result<Option<Java>> {
        let Some((primitive, cases)) = cases(object, field).filter(|it| self.are_written(&it.1, field)) else {
            return Ok(None);
        };
        for &(_, class, _) in &cases {
            let column = self.field_column(class, field)?;
            self.session.captures.pool.columns[column].read = true;
        }
        let pointer = self.chosen_pointer(&cases, field)?;
        let value = self.ir().load(primitive.stored(), pointer);
        Ok(Some(self.as_computed(value, primitive).into()))
    }

    /// Says whether it is such a field.
    pub(super) fn write_inherited(&mut self, object: &Reference, field: &Declared, value: &Java) -> Result<bool> {
        let Some((primitive, cases)) = cases(object, field).filter(|_| !field.is_final()) else { return Ok(false) };
        let were_written = self.are_written(&cases, field);
        for case in object.cases() {
            let (column, _) = self.field_to_write(&case.referent, field)?;
            self.session.captures.pool.columns[column].written = true;
        }
        // Earlier reads have branched.
        if !were_written {
            self.session.outgrown = true;
            return Err(Stop::Restart);
        }
        let (pointer, value) = (self.chosen_pointer(&cases, field)?, self.as_stored(value.number()?, primitive));
        self.ir().store(pointer, value);
        Ok(true)
    }

    fn are_written(&self, cases: &[Case], field: &Declared) -> bool {
        cases.iter().all(|case| self.session.fallbacks.pooling.fields.contains(&(case.1, describe(field))))
    }

    fn chosen_pointer(&mut self, cases: &[Case], field: &Declared) -> Result<Value> {
        let mut options = Vec::new();
        for &(when, class, row) in cases {
            let column = self.field_column(class, field)?;
            options.push((when, self.column_pointer(column, row).into()));
        }
        self.choose(options)?.number()
    }
}
