//! An entry point as a kernel: its arguments, the values of ids, and the way to each kind of instruction.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute, Op as Spv, Word};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use zonda_ir::{Argument, ArgumentKind, Builder, Kernel, Op, Type, Value};

use super::declarations::Declarations;
use super::operands::Operands;
use super::{Result, malformed, unsupported};
use crate::opcodes::Opcode;

/// The most instructions and scalars in one module, once its calls are inlined.
const MAX_MODULE_SIZE: usize = 2_000_000;
/// The deepest that calls, or constant expressions, may nest.
const MAX_DEPTH: usize = 64;

/// The scalars of a value, in order.
pub(super) type Parts = SmallVec<[Value; 4]>;

#[derive(Clone)]
pub(super) struct Typed {
    pub ty: Word,
    pub parts: Parts,
}

pub(super) struct KernelReader<'m, 'k> {
    pub module: &'m Declarations<'m>,
    pub builder: Builder<'k>,
    /// The values of the function that is being inlined.
    pub locals: FxHashMap<Word, Typed>,
    /// The functions and constant expressions that are being read, outermost first.
    active: Vec<Word>,
    globals: FxHashMap<Word, Typed>,
    /// The local memory through which a group exchanges values.
    pub board: Option<Value>,
    /// The sizes of the kernels before this one, and of this one so far.
    earlier: usize,
    size: usize,
}

/// `size` counts the work on the whole module.
pub(super) fn read_kernel<'m>(module: &'m Declarations<'m>, entry: &Instruction, size: &mut usize) -> Result<Kernel> {
    if entry.operands.first() != Some(&ExecutionModel::Kernel.into()) {
        return unsupported(format!("the entry point {} is a shader, not a kernel", entry.string(2)?));
    }
    let function = entry.id(1)?;
    let mut kernel = Kernel::new(entry.string(2)?);
    read_execution_modes(module, function, &mut kernel)?;
    // The entry block stays open for what module-level values need.
    let body = kernel.add_block();
    let mut builder = Builder::new(&mut kernel, Kernel::ENTRY);
    builder.jump(body, &[]);
    builder.block = body;
    let (locals, active, globals) = Default::default();
    let mut reader = KernelReader { module, builder, locals, active, globals, board: None, earlier: *size, size: 0 };
    reader.charge(module.source.execution_modes.len())?;
    let parameters = &reader.function(function)?.parameters;
    let arguments = parameters.iter().map(|parameter| reader.argument(parameter)).collect::<Result<_>>()?;
    reader.inline(function, arguments)?;
    *size += reader.size.max(reader.builder.kernel.value_count());
    Ok(kernel)
}

fn read_execution_modes(module: &Declarations<'_>, function: Word, kernel: &mut Kernel) -> Result<()> {
    kernel.contract = true;
    for inst in module.source.execution_modes.iter().filter(|inst| inst.id(0).is_ok_and(|id| id == function)) {
        let number = |index: usize| inst.literal(2 + index).map(|number| number as u32);
        match inst.operands.get(1) {
            Some(Operand::ExecutionMode(ExecutionMode::ContractionOff)) => kernel.contract = false,
            Some(Operand::ExecutionMode(ExecutionMode::LocalSize)) => {
                kernel.group_size = Some([number(0)?, number(1)?, number(2)?]);
            }
            Some(Operand::ExecutionMode(ExecutionMode::SubgroupSize)) => kernel.sub_group_size = Some(number(0)?),
            _ => {}
        }
    }
    Ok(())
}

impl KernelReader<'_, '_> {
    pub fn has_attribute(&self, parameter: Word, attribute: FunctionParameterAttribute) -> bool {
        self.module.decorations(parameter, Decoration::FuncParamAttr).any(|operands| operands == [attribute.into()])
    }

    fn argument(&mut self, parameter: &Instruction) -> Result<Typed> {
        let (id, ty, types) = (parameter.result()?, parameter.ty()?, &self.module.types);
        let index = self.builder.kernel.arguments.len() as u32;
        let by_pointer = self.has_attribute(id, FunctionParameterAttribute::ByVal);
        let passed = if by_pointer { types.pointee(ty)? } else { ty };
        let layout = types.get(passed)?;
        let kind = match types.scalar(passed) {
            Ok(Type::GLOBAL_PTR) if self.has_attribute(id, FunctionParameterAttribute::NoAlias) => {
                ArgumentKind::Restrict
            }
            Ok(scalar) => ArgumentKind::Scalar(scalar),
            Err(_) if by_pointer => {
                ArgumentKind::Bytes { size: layout.size as u32, align: self.module.alignment(id, layout) }
            }
            Err(_) => ArgumentKind::Bytes { size: layout.size as u32, align: layout.align },
        };
        self.charge(layout.parts as usize)?;
        let name = self.module.name(id).map_or_else(|| format!("arg{index}"), str::to_owned);
        self.builder.kernel.arguments.push(Argument { name, kind });
        let leaf = |(offset, ty)| self.builder.push(Op::Argument { index, offset: offset as u32 }, ty);
        let value = Typed { ty: passed, parts: types.parts(passed)?.into_iter().map(leaf).collect() };
        if by_pointer { self.spill(id, ty, &value) } else { Ok(value) }
    }

    /// Reads the function or constant `id` by `read`, unless that is under way already.
    pub fn nested<T>(&mut self, id: Word, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.active.contains(&id) {
            return unsupported(format!("recursion in {}", self.module.name(id).unwrap_or("a function")));
        }
        if self.active.len() == MAX_DEPTH {
            return unsupported(format!("calls nested more than {MAX_DEPTH} deep"));
        }
        self.active.push(id);
        let result = read(self);
        self.active.pop();
        result
    }

    pub fn charge(&mut self, cost: usize) -> Result<()> {
        self.size += cost;
        if self.earlier + self.size.max(self.builder.kernel.value_count()) > MAX_MODULE_SIZE {
            return unsupported(format!("a module of more than {MAX_MODULE_SIZE} operations, with its calls inlined"));
        }
        Ok(())
    }

    pub fn value(&mut self, id: Word) -> Result<Typed> {
        if let Some(known) = self.locals.get(&id).or_else(|| self.globals.get(&id)) {
            return Ok(known.clone());
        }
        let inst = self.module.global(id)?;
        let (block, locals) =
            (std::mem::replace(&mut self.builder.block, Kernel::ENTRY), std::mem::take(&mut self.locals));
        let parts = self.nested(id, |reader| reader.global(inst));
        (self.builder.block, self.locals) = (block, locals);
        let value = self.typed(inst, parts?)?;
        self.globals.insert(id, value.clone());
        Ok(value)
    }

    pub fn parts(&mut self, id: Word) -> Result<Parts> {
        Ok(self.value(id)?.parts)
    }

    pub fn scalar(&mut self, id: Word) -> Result<Value> {
        match self.parts(id)?[..] {
            [value] => Ok(value),
            _ => malformed(format!("%{id} is not a scalar")),
        }
    }

    fn global(&mut self, inst: &Instruction) -> Result<Parts> {
        match (inst.opcode(), inst.operands.first()) {
            (Spv::Variable, _) => self.variable(inst),
            (Spv::ConstantNull | Spv::Undef, _) => self.zero(inst.ty()?),
            (Spv::ConstantComposite | Spv::SpecConstantComposite, _) => self.concatenate(&inst.ids(0)),
            (Spv::SpecConstantOp, Some(&Operand::LiteralSpecConstantOpInteger(op))) => {
                self.compute(&Instruction::new(op, inst.result_type, inst.result_id, inst.operands[1..].to_vec()))
            }
            _ => {
                let (bits, ty) = (self.module.scalar_constant(inst.result()?)?, self.module.types.scalar(inst.ty()?)?);
                Ok(Parts::from_iter([self.builder.kernel.constant(ty, bits)]))
            }
        }
    }

    /// Checks that `parts` are what the type of `inst` is made of, so that later steps may rely on it.
    fn typed(&mut self, inst: &Instruction, parts: Parts) -> Result<Typed> {
        let ty = inst.ty()?;
        let expected = self.module.types.parts(ty)?;
        if !parts.iter().map(|&part| self.builder.ty(part)).eq(expected.iter().map(|part| part.1)) {
            return malformed(format!(
                "the operands of Op{} %{} do not fit its type",
                inst.class.opname,
                inst.result()?
            ));
        }
        self.charge(parts.len())?;
        Ok(Typed { ty, parts })
    }

    pub fn define(&mut self, inst: &Instruction, parts: Parts) -> Result<()> {
        let Some(id) = inst.result_id else { return Ok(()) };
        let kernel = &mut *self.builder.kernel;
        if let (Some(name), &[value]) = (self.module.name(id), &parts[..])
            && !kernel[value].op.is_leaf()
        {
            kernel.names.entry(value).or_insert_with(|| name.to_owned());
        }
        let value = self.typed(inst, parts)?;
        self.locals.insert(id, value);
        Ok(())
    }

    /// Reads an instruction that neither starts nor ends a block.
    pub fn compute(&mut self, inst: &Instruction) -> Result<Parts> {
        match inst.opcode() {
            Spv::Nop | Spv::LoopMerge | Spv::SelectionMerge | Spv::LifetimeStart | Spv::LifetimeStop => {
                Ok(Parts::new())
            }
            Spv::NoLine => {
                self.builder.location = None;
                Ok(Parts::new())
            }
            Spv::Line => {
                let file = self.module.global(inst.id(0)?)?.string(0)?;
                self.builder.location = Some(self.builder.kernel.location(file, inst.literal(1)? as u32));
                Ok(Parts::new())
            }
            Spv::FunctionCall => self.call(inst),
            Spv::ExtInst => self.extended(inst),
            op => {
                for family in [Self::memory, Self::composite, Self::convert, Self::synchronize, Self::group] {
                    if let Some(parts) = family(self, inst)? {
                        return Ok(parts);
                    }
                }
                self.arithmetic(Opcode::Core(op), inst, 0)
            }
        }
    }
}
