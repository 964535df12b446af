//! Tensors' storage and native memory.

use zonda_ir::{Conversion, Type, Value};

use crate::linker::Declared;
use crate::translate::value::{Java, Referent};
use crate::translate::{Result, Translator, invalid, refuse};
use crate::{Aspect, Member, Memory, Primitive};

/// What `Storage` can get and set, with each one's type in memory and in Java.
const ELEMENTS: [(&str, Type, Primitive); 7] = [
    ("Byte", Type::I8, Primitive::Byte),
    ("Short", Type::I16, Primitive::Short),
    ("Int", Type::I32, Primitive::Int),
    ("Long", Type::I64, Primitive::Long),
    ("Half", Type::F16, Primitive::Float),
    ("Float", Type::F32, Primitive::Float),
    ("Double", Type::F64, Primitive::Double),
];

impl Translator<'_, '_> {
    pub(crate) fn storage_pointer(&mut self, storage: &Java, index: Value, ty: Type) -> Result<Value> {
        let mut options = Vec::new();
        for case in self.non_null(&storage.reference()?)?.cases() {
            let Referent::Captured { node, row, .. } = case.referent else {
                return refuse(
                    "a kernel cannot make a tensor, or reach one through linked or changing objects",
                    "put the tensor in a variable before the launch",
                );
            };
            options.push((case.when, self.address(node, Memory::Storage, row)?.into()));
        }
        let base = self.choose(options)?.number()?;
        Ok(self.ir().offset(base, index, ty.bytes()))
    }

    pub(crate) fn storage(&mut self, member: &Member, arguments: &[Java]) -> Result<Option<Java>> {
        let element = member.name.strip_prefix("get").or(member.name.strip_prefix("set"));
        let Some(&(_, ty, primitive)) = ELEMENTS.iter().find(|entry| Some(entry.0) == element) else { return Ok(None) };
        let [storage, index, value @ ..] = arguments else { return Ok(None) };
        let pointer = self.storage_pointer(storage, index.number()?, ty)?;
        if let [value] = value {
            let value = self.as_stored(value.number()?, primitive);
            let value = self.ir().convert(Conversion::FResize, value, ty);
            self.ir().store(pointer, value);
            return Ok(Some(Java::Nothing));
        }
        let value = self.ir().load(ty, pointer);
        let value = self.ir().convert(Conversion::FResize, value, primitive.stored());
        Ok(Some(self.as_computed(value, primitive).into()))
    }

    /// `Intrinsics.load`, `store`, `misalignment` and the readers of fields, on a direct buffer or a memory segment.
    pub(crate) fn native_memory(&mut self, name: &str, arguments: &[Java]) -> Result<Option<Java>> {
        let ("load" | "store" | "add" | "misalignment" | "field" | "objectField", [owner, rest @ ..]) =
            (name, arguments)
        else {
            return Ok(None);
        };
        let owner = self.non_null(&owner.reference()?)?;
        let mut arm = |this: &mut Self, referent: &Referent| match (referent, rest) {
            (_, [Java::Reference(field)]) => this.named_field(referent, field.only()),
            (&Referent::Captured { node, row: None, .. }, _) => {
                let numbers = rest.iter().map(Java::number).collect::<Result<Vec<_>>>()?;
                match numbers[..] {
                    [index, value] if name == "add" => {
                        let (start, ty) = (this.native_start(node)?, this.ty(value));
                        let pointer = this.ir().offset(start, index, ty.bytes());
                        Ok(this.add_at(pointer, value)?.into())
                    }
                    [] => Ok(this.assume(node, Aspect::Misalignment)?.into()),
                    _ => {
                        let start = this.native_start(node)?;
                        this.access_native(start, &numbers)
                    }
                }
            }
            (Referent::Frozen(..) | Referent::Object(_), _) if name != "add" => {
                let words = this.named_field(referent, Some(&Referent::Text("words".into())))?.reference()?;
                let numbers = rest.iter().map(Java::number).collect::<Result<Vec<_>>>()?;
                match words.only() {
                    _ if numbers.is_empty() => Ok(this.int(0).into()),
                    Some(Referent::Array(array)) => {
                        let first = this.int(0);
                        let start = this.element_pointer(array, first)?;
                        this.access_native(start, &numbers)
                    }
                    _ => invalid(),
                }
            }
            _ => refuse(
                "a direct buffer or a memory segment cannot be made or changed in a kernel, or taken from an array",
                "make it before the launch, and keep it in a variable or a field",
            ),
        };
        self.fork(owner.options(), &mut arm).map(Some)
    }

    /// `Intrinsics.setField`.
    pub(crate) fn set_named_field(&mut self, arguments: &[Java]) -> Result<Java> {
        let (owner, name) = (arguments[0].reference()?, arguments[1].reference()?);
        let owner = self.non_null(&owner)?;
        self.fork(owner.options(), &mut |this, owner| {
            let (field, owner) = (this.field_named(owner, name.only())?, this.reference(owner.clone()));
            this.write_field(&owner, &field, &arguments[2]).and(Ok(Java::Nothing))
        })
    }

    fn field_named(&mut self, owner: &Referent, name: Option<&Referent>) -> Result<Declared> {
        let (class, Some(Referent::Text(name))) = (self.class_of(owner)?, name) else { return invalid() };
        let layout = self.linker().layout(class)?;
        let Some(field) = layout.iter().find(|field| field.field().name == *name) else {
            let class = crate::class::dotted(&self.linker().class(class)?.name);
            return refuse(format!("a kernel cannot use a {class}"), "use native memory, or an array");
        };
        Ok(field.clone())
    }

    fn named_field(&mut self, owner: &Referent, name: Option<&Referent>) -> Result<Java> {
        let field = &self.field_named(owner, name)?;
        let owner = self.reference(owner.clone());
        self.trusted = true;
        let value = self.read_field(&owner, field);
        self.trusted = false;
        Ok(match value? {
            Java::Number(value) => self.ir().resize(value, Type::I64, true).into(),
            object => object,
        })
    }

    /// The operands are a size, an index, its stride and any value to store.
    fn access_native(&mut self, start: Value, operands: &[Value]) -> Result<Java> {
        let [size, index, stride, value @ ..] = operands else { return invalid() };
        let Some(ty) = self.known(*size).and_then(|size| Type::int_of_width(size as u32 * 8)) else { return invalid() };
        let Some(stride) = self.known(*stride) else { return invalid() };
        let mut ir = self.ir();
        let pointer = ir.offset(start, *index, stride as u32);
        if let &[value] = value {
            let value = ir.resize(value, ty, true);
            ir.store(pointer, value);
            return Ok(Java::Nothing);
        }
        let value = ir.load(ty, pointer);
        Ok(ir.resize(value, Type::I64, true).into())
    }

    fn native_start(&mut self, node: usize) -> Result<Value> {
        let buffer = self.address(node, Memory::Native, None)?;
        if self.hooks.as_ref().is_some_and(|hooks| hooks.mirrored) {
            return Ok(buffer);
        }
        let offset = self.datum(node, Aspect::Offset, None)?;
        Ok(self.ir().offset(buffer, offset, 1))
    }
}
