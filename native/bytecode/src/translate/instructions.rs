//! The instructions that neither jump nor call.

use zonda_ir::{BinaryOp, Op, Value};

use super::value::{Java, Referent};
use super::{Result, Translator, invalid, refuse};
use crate::Name;
use crate::class::code::{Code, Constant, Construct, Instruction};

impl Translator<'_, '_> {
    pub(crate) fn pop(&mut self) -> Result<Java> {
        self.state.stack.pop().map_or_else(invalid, Ok)
    }

    /// The top `count` values, the deepest first.
    pub(crate) fn pop_many(&mut self, count: usize) -> Result<Vec<Java>> {
        let Some(start) = self.state.stack.len().checked_sub(count) else { return invalid() };
        Ok(self.state.stack.split_off(start))
    }

    pub(crate) fn push(&mut self, value: Java) {
        if !matches!(value, Java::Nothing) {
            self.state.stack.push(value);
        }
    }

    fn pop_words(&mut self, mut words: usize) -> Result<Vec<Java>> {
        let mut popped = Vec::new();
        while words > 0 {
            let value = self.pop()?;
            let wide = matches!(value, Java::Number(number) if self.ty(number).bits() == 64);
            words = words.saturating_sub(1 + usize::from(wide));
            popped.insert(0, value);
        }
        Ok(popped)
    }

    #[inline(never)]
    pub(crate) fn execute(&mut self, code: &Code, at: usize) -> Result<()> {
        let result = match &code.instructions[at] {
            Instruction::Null => self.reference(Referent::Null).into(),
            Instruction::Constant(constant) => self.constant(constant)?,
            Instruction::Load(slot) => self.state.locals[*slot].clone(),
            Instruction::Arithmetic(operation) => {
                let (b, a) = (self.pop()?.number()?, self.pop()?.number()?);
                self.arithmetic(*operation, a, b)?.into()
            }
            Instruction::Negate => {
                let value = self.pop()?.number()?;
                self.negate(value).into()
            }
            Instruction::Convert(to) => {
                let value = self.pop()?.number()?;
                let after_call = at > 0 && matches!(code.instructions[at - 1], Instruction::Invoke(..));
                self.convert(value, *to, after_call).into()
            }
            Instruction::Compare { unordered } => {
                let (b, a) = (self.pop()?.number()?, self.pop()?.number()?);
                self.compare(a, b, *unordered).into()
            }
            Instruction::New(class) => self.allocate(class)?.into(),
            Instruction::NewArray(class, dimensions) => {
                let lengths = self.pop_many(*dimensions)?.iter().map(Java::number).collect::<Result<Vec<_>>>()?;
                let class = self.find_class(class)?;
                self.new_array(class, &lengths)?.into()
            }
            Instruction::Length => {
                let array = self.pop()?.reference()?;
                self.length(&array)?.into()
            }
            Instruction::LoadElement => {
                let (index, array) = (self.pop()?.number()?, self.pop()?.reference()?);
                self.load_element(&array, index)?
            }
            Instruction::GetField(field) => {
                let object = self.pop()?.reference()?;
                self.get_field(&object, field)?
            }
            Instruction::GetStatic(field) => self.get_static(field)?,
            Instruction::Cast(class) => {
                let object = self.pop()?.reference()?;
                self.cast(&object, class)?.into()
            }
            Instruction::InstanceOf(name) => {
                let object = self.pop()?.reference()?;
                let holds = self.is_instance(&object, name)?;
                self.boolean(holds).into()
            }
            Instruction::InvokeDynamic(site) => self.invoke_dynamic(site)?,
            _ => return self.perform(code, at),
        };
        self.push(result);
        Ok(())
    }

    /// The instructions that give no new value.
    fn perform(&mut self, code: &Code, at: usize) -> Result<()> {
        match &code.instructions[at] {
            Instruction::Store(slot) => {
                let value = self.pop()?;
                self.name_value(&value, code.variable_name(*slot, at + 1));
                self.state.locals[*slot] = value;
            }
            Instruction::Increment(slot, step) => {
                let value = self.state.locals[*slot].number()?;
                self.state.locals[*slot] = self.ir().binary_imm(BinaryOp::Add, value, (*step).into()).into();
            }
            Instruction::Pop(words) => _ = self.pop_words(*words)?,
            Instruction::Duplicate { words, below } => {
                let (top, under) = (self.pop_words(*words)?, self.pop_words(*below)?);
                self.state.stack.extend([top.clone(), under, top].into_iter().flatten());
            }
            Instruction::Swap => {
                let pair = self.pop_many(2)?;
                self.state.stack.extend(pair.into_iter().rev());
            }
            Instruction::StoreElement => {
                let (value, index, array) = (self.pop()?, self.pop()?.number()?, self.pop()?.reference()?);
                self.store_element(&array, index, &value)?;
            }
            Instruction::PutField(field) => {
                let (value, object) = (self.pop()?, self.pop()?.reference()?);
                self.put_field(&object, field, &value)?;
            }
            Instruction::PutStatic(field) => {
                let value = self.pop()?;
                self.put_static(field, &value)?;
            }
            Instruction::Throw => {
                let exception = self.pop()?.reference()?;
                return self.throw_object(&exception);
            }
            Instruction::Unsupported(Construct::Synchronized) => {
                return refuse("a kernel cannot contain synchronized", "use Atomics");
            }
            Instruction::Unsupported(Construct::Subroutine) => {
                return refuse(
                    "a kernel cannot contain the jsr instruction",
                    "recompile the class for Java 7 or later",
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn constant(&mut self, constant: &Constant) -> Result<Java> {
        let referent = match constant {
            Constant::Number(ty, bits) => return Ok(self.function.kernel.constant(*ty, *bits).into()),
            Constant::Text(text) => Referent::Text(text.clone()),
            Constant::Class(name) => Referent::Class(self.find_class(name)?),
            Constant::Dynamic(site) if &*site.name == "$jacocoData" => Referent::Probes,
            _ => return refuse("a kernel cannot use method handles or dynamic constants", "call the method directly"),
        };
        Ok(self.reference(referent).into())
    }

    /// Gives an IR value the name of its Java variable, unless it has one.
    pub(crate) fn name_value(&mut self, value: &Java, name: Option<&Name>) {
        let Some(name) = name else { return };
        match value {
            Java::Number(value) => self.name_number(*value, name.to_string()),
            Java::Reference(reference) => {
                if let Some(Referent::Array(array)) = reference.only() {
                    self.name_number(array.pointer, name.to_string());
                    self.name_number(array.length, format!("{name}_length"));
                }
            }
            Java::Nothing => {}
        }
    }

    fn name_number(&mut self, value: Value, name: String) {
        let kernel = &mut self.function.kernel;
        match kernel[value].op {
            // The JVM calls what a lambda captures arg$1, arg$2 and so on.
            Op::Argument { index, .. } if kernel.arguments[index as usize].name.starts_with("arg$") => {
                kernel.arguments[index as usize].name = name;
            }
            ref op if op.is_leaf() => {}
            _ => _ = kernel.names.entry(value).or_insert(name),
        }
    }
}
