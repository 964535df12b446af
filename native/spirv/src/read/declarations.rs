//! An index of what stands outside a module's functions.

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{AddressingModel, Decoration, MemoryModel, Op, StorageClass, Word};
use rustc_hash::FxHashMap;
use zonda_ir::{Space, Type};

use super::operands::Operands;
use super::types::{Layout, Types};
use super::{Result, malformed, unsupported};
use crate::opcodes;

const MAX_DECORATIONS: usize = 64;

pub(super) struct Declarations<'m> {
    pub source: &'m dr::Module,
    pub types: Types,
    /// Constants, variables, strings and imported instruction sets.
    pub globals: FxHashMap<Word, &'m Instruction>,
    pub functions: FxHashMap<Word, &'m dr::Function>,
    pub specialization: &'m [(u32, u64)],
    names: FxHashMap<Word, &'m str>,
    /// Each is a decoration, followed by its operands.
    decorations: FxHashMap<Word, Vec<&'m [Operand]>>,
}

/// Built-in variables are copied into private memory.
fn space(inst: &Instruction, index: usize) -> Result<Space> {
    match inst.operands.get(index) {
        Some(Operand::StorageClass(StorageClass::Input)) => Ok(Space::Private),
        Some(&Operand::StorageClass(class)) => opcodes::find(opcodes::storage_class, class)
            .map_or_else(|| unsupported(format!("the storage class {class:?}")), Ok),
        _ => inst.lacks("a storage class"),
    }
}

impl<'m> Declarations<'m> {
    pub fn new(source: &'m dr::Module, specialization: &'m [(u32, u64)]) -> Result<Declarations<'m>> {
        let Some(model) = &source.memory_model else { return malformed("there is no OpMemoryModel") };
        if model.operands != [AddressingModel::Physical64.into(), MemoryModel::OpenCL.into()] {
            return unsupported(format!("the memory model {:?}; kernels are Physical64 and OpenCL", model.operands));
        }
        let (types, globals, functions, names, decorations) = Default::default();
        let mut index = Declarations { source, types, globals, functions, specialization, names, decorations };
        for inst in source.debug_names.iter().filter(|inst| inst.opcode() == Op::Name) {
            index.names.insert(inst.id(0)?, inst.string(1)?);
        }
        for inst in &source.annotations {
            index.annotate(inst)?;
        }
        let mut defined = rustc_hash::FxHashSet::default();
        for inst in source.ext_inst_imports.iter().chain(&source.debug_string_source).chain(&source.types_global_values)
        {
            if let Some(id) = inst.result_id.filter(|&id| !defined.insert(id)) {
                return malformed(format!("%{id} is defined twice"));
            }
            index.declare(inst)?;
        }
        index.functions.extend(source.functions.iter().filter_map(|function| Some((function.def_id()?, function))));
        Ok(index)
    }

    fn annotate(&mut self, inst: &'m Instruction) -> Result<()> {
        match inst.opcode() {
            Op::Decorate => self.decorations.entry(inst.id(0)?).or_default().push(&inst.operands[1..]),
            Op::GroupDecorate => {
                let group = self.decorations.get(&inst.id(0)?).cloned().unwrap_or_default();
                for target in inst.ids(1) {
                    let known = self.decorations.entry(target).or_default();
                    if known.len() + group.len() > MAX_DECORATIONS {
                        return unsupported(format!("more than {MAX_DECORATIONS} decorations on %{target}"));
                    }
                    known.extend(group.iter().filter(|decoration| !known.contains(decoration)).collect::<Vec<_>>());
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn declare(&mut self, inst: &'m Instruction) -> Result<()> {
        if inst.opcode() == Op::TypeForwardPointer {
            // Only its size matters until the pointer type itself is declared.
            if self.types.get(inst.id(0)?).is_err() {
                self.types.define(inst.id(0)?, space(inst, 1).map(|space| Types::scalar_layout(Type::Ptr(space))));
            }
        } else if inst.opcode().is_type() {
            self.types.define(inst.result()?, self.layout(inst));
        } else if let Some(id) = inst.result_id {
            self.globals.insert(id, inst);
        }
        Ok(())
    }

    fn layout(&self, inst: &Instruction) -> Result<Layout> {
        let scalar = |candidates: &[Type]| {
            let width = inst.literal(0)?;
            let ty = candidates.iter().find(|ty| u64::from(ty.bits()) == width);
            ty.map_or_else(|| unsupported(format!("numbers of {width} bits")), |&ty| Ok(Types::scalar_layout(ty)))
        };
        match inst.opcode() {
            Op::TypeVoid => Ok(Types::scalar_layout(Type::Void)),
            Op::TypeBool => Ok(Types::scalar_layout(Type::Bool)),
            // Copies are done at once, so their events hold nothing.
            Op::TypeEvent => Ok(Types::scalar_layout(Type::I64)),
            Op::TypeInt => scalar(&[Type::I8, Type::I16, Type::I32, Type::I64]),
            Op::TypeFloat => scalar(&[Type::F16, Type::F32, Type::F64]),
            Op::TypePointer => Ok(Types::pointer_layout(space(inst, 0)?, inst.id(1)?)),
            Op::TypeVector => self.types.vector_layout(inst.id(0)?, inst.literal(1)?),
            Op::TypeArray => self.types.array_layout(inst.id(0)?, self.scalar_constant(inst.id(1)?)?),
            Op::TypeStruct => {
                self.types.struct_layout(&inst.ids(0), self.decoration(inst.result()?, Decoration::CPacked).is_some())
            }
            _ => unsupported(format!("Op{}", inst.class.opname)),
        }
    }

    pub fn global(&self, id: Word) -> Result<&'m Instruction> {
        self.globals.get(&id).copied().map_or_else(|| malformed(format!("%{id} is not defined where it is used")), Ok)
    }

    /// Whether the instructions of a set change nothing that a kernel does.
    pub fn is_debug_set(&self, set: &str) -> bool {
        set.starts_with("NonSemantic.") || set.contains("DebugInfo") || set == "SPIRV.debug"
    }

    pub fn name(&self, id: Word) -> Option<&'m str> {
        self.names.get(&id).copied()
    }

    /// The operands of each such decoration on `id`.
    pub fn decorations(&self, id: Word, decoration: Decoration) -> impl Iterator<Item = &'m [Operand]> {
        let all = self.decorations.get(&id).into_iter().flatten();
        all.filter_map(move |operands| operands.strip_prefix(&[decoration.into()]))
    }

    pub fn decoration(&self, id: Word, decoration: Decoration) -> Option<&'m [Operand]> {
        self.decorations(id, decoration).next()
    }

    /// What `id`, which points to a `pointee`, is aligned to.
    pub fn alignment(&self, id: Word, pointee: &Layout) -> u32 {
        match self.decoration(id, Decoration::Alignment) {
            Some(&[Operand::LiteralBit32(align)]) => align.max(pointee.align),
            _ => pointee.align,
        }
    }
}
