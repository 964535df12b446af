//! Records of primitives, as words in an array of longs.

use zonda_ir::{BinaryOp, Conversion, Type};

use crate::linker::Declared;
use crate::translate::value::Java;
use crate::translate::{Result, Translator, invalid, refuse};
use crate::{ClassId, Primitive};

impl Translator<'_, '_> {
    /// `Intrinsics.fieldCount`, `readRecord` and `writeRecord`. The first argument gives the class.
    pub(crate) fn record(&mut self, arguments: &[Java]) -> Result<Java> {
        let class = self.only_class(&arguments[0])?;
        let fields = self.linker().layout(class)?;
        let [_, words, Java::Number(first), Java::Number(step), rest @ ..] = arguments else {
            return Ok(self.int(fields.len() as i32).into());
        };
        let record = rest.first().map(|record| self.non_null(&record.reference()?)).transpose()?;
        if let Some(record) = &record
            && self.only_class(&record.clone().into())? != class
        {
            return mixed();
        }
        let (words, mut index, mut values) = (words.reference()?, *first, Vec::new());
        for field in fields.iter() {
            let (ty, bits) = types_of(field)?;
            if let Some(record) = &record {
                let value = self.read_field(record, field)?.number()?;
                let word = self.ir().bits(value);
                let word = self.ir().resize(word, Type::I64, true);
                self.store_element(&words, index, &word.into())?;
            } else {
                let word = self.load_element(&words, index)?.number()?;
                let word = self.ir().resize(word, bits, true);
                values.push(self.ir().convert(Conversion::Bitcast, word, ty).into());
            }
            index = self.ir().binary(BinaryOp::Add, index, *step);
        }
        Ok(if record.is_some() { Java::Nothing } else { self.immutable(class, values)?.into() })
    }

    fn only_class(&mut self, record: &Java) -> Result<ClassId> {
        let cases = self.non_null(&record.reference()?)?;
        let mut classes = cases.cases().iter().map(|case| self.class_of(&case.referent)).collect::<Result<Vec<_>>>()?;
        classes.dedup();
        if let [only] = classes[..] { Ok(only) } else { mixed() }
    }
}

/// A field's type, and the integer of that width.
fn types_of(field: &Declared) -> Result<(Type, Type)> {
    let Some(ty) = Primitive::of(&field.field().descriptor).map(Primitive::computed) else { return invalid() };
    Ok((ty, if ty.bits() == 64 { Type::I64 } else { Type::I32 }))
}

fn mixed<T>() -> Result<T> {
    refuse("a reduction's elements and results must all have the class of its identity", "use one record class")
}
