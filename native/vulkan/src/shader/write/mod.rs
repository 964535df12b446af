//! A legal kernel as a module of Shader SPIR-V 1.5.
//!
//! A global pointer is a 64-bit integer, a local or private one a 32-bit integer, and a half the integer of its bits.
//! Parameters of blocks are variables, and so is any value that is used outside the choice or loop that made it.
//! Drivers turn such variables back into values.

mod flow;
mod inst;
mod leaves;
mod matrices;
mod memory;

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, Capability, ExecutionMode, ExecutionModel, FunctionControl, MemoryModel, Op as Spv, StorageClass,
    Word,
};
use rustc_hash::FxHashMap;
use zonda_ir::analysis::{Aliases, Cfg, Vectors, find_vectors};
use zonda_ir::{Kernel, Op, Space, Type, Value};
use zonda_spirv::sections::{Sections, ids, literal};

use super::arrays::Arrays;
use super::structure::structure;
use super::{Shader, Shape, Target, multiplies_matrices};

/// The block that comes before the kernel's own. Leaves are computed there.
const PROLOGUE: usize = 0;

struct Writer<'a> {
    out: Sections,
    shader: &'a Shader,
    target: &'a Target,
    kernel: &'a Kernel,
    shape: Shape,
    aliases: Aliases,
    arrays: Arrays,
    vectors: Vectors,
    /// Whether work-items may wait for each other's writes to global memory.
    synchronizes: bool,
    /// Cooperative matrices need Vulkan's own memory model, where each access says how it is shared.
    model: MemoryModel,
    glsl: Word,

    blocks: Vec<Block>,
    current: usize,
    /// For each choice or loop, whether it is still being written.
    is_open: Vec<bool>,
    scope: usize,
    definitions: FxHashMap<Value, Definition>,
    parameters: FxHashMap<Value, Word>,
    /// The matrix that each product has given.
    products: FxHashMap<Value, Word>,
    /// The variable that says which of the kernel's blocks is next.
    next: Word,

    types: FxHashMap<Type, Word>,
    globals: FxHashMap<leaves::Global, Word>,
    wrappers: FxHashMap<(Word, memory::Sharing), Word>,
    variables: Vec<Instruction>,
    interface: Vec<Word>,
}

struct Block {
    label: Word,
    body: Vec<Instruction>,
    ending: Vec<Instruction>,
}

#[derive(Clone, Copy)]
struct Definition {
    id: Word,
    block: usize,
    scope: usize,
    variable: Option<Word>,
}

pub(super) fn write(shader: &Shader, target: &Target, shape: Shape) -> Vec<u32> {
    let kernel = &shader.kernel;
    let cfg = Cfg::new(kernel);
    let aliases = Aliases::new(kernel, &cfg);
    let model = if multiplies_matrices(kernel) { MemoryModel::Vulkan } else { MemoryModel::GLSL450 };
    let mut out = Sections::new(AddressingModel::PhysicalStorageBuffer64, model);
    if model == MemoryModel::Vulkan {
        [Capability::VulkanMemoryModel, Capability::VulkanMemoryModelDeviceScope]
            .into_iter()
            .for_each(|it| out.require(it));
    }
    [Capability::Shader, Capability::PhysicalStorageBufferAddresses].into_iter().for_each(|it| out.require(it));
    let mut insts = cfg.order().iter().flat_map(|&block| &kernel[block].insts);
    let mut writer = Writer {
        glsl: out.import("GLSL.std.450"),
        out,
        model,
        shader,
        target,
        kernel,
        shape,
        arrays: Arrays::new(kernel, shader.launch_local.map(|variable| (variable, shape.local_bytes))),
        vectors: find_vectors(kernel, &cfg, &aliases),
        aliases,
        synchronizes: insts.any(|&inst| matches!(kernel[inst].op, Op::Barrier(_) | Op::Fence(_))),
        blocks: Vec::new(),
        current: PROLOGUE,
        is_open: vec![true],
        scope: 0,
        definitions: FxHashMap::default(),
        parameters: FxHashMap::default(),
        products: FxHashMap::default(),
        next: 0,
        types: FxHashMap::default(),
        globals: FxHashMap::default(),
        wrappers: FxHashMap::default(),
        variables: Vec::new(),
        interface: Vec::new(),
    };
    writer.body(&structure(kernel, &cfg));
    writer.finish()
}

/// The type that stands for it in the shader.
fn held_as(ty: Type) -> Type {
    match ty {
        Type::Ptr(Space::Local | Space::Private) => Type::I32,
        Type::Ptr(_) => Type::I64,
        Type::F16 => Type::I16,
        _ => ty,
    }
}

impl Writer<'_> {
    fn ty(&mut self, ty: Type) -> Word {
        let ty = held_as(ty);
        if let Some(&id) = self.types.get(&ty) {
            return id;
        }
        match ty {
            Type::I8 => self.out.require(Capability::Int8),
            Type::I16 => self.out.require(Capability::Int16),
            Type::I64 => self.out.require(Capability::Int64),
            Type::F64 => self.out.require(Capability::Float64),
            _ => {}
        }
        let id = match ty {
            Type::Void => self.out.intern(Spv::TypeVoid, None, vec![]),
            Type::Bool => self.out.intern(Spv::TypeBool, None, vec![]),
            Type::F32 | Type::F64 => self.out.intern(Spv::TypeFloat, None, vec![ty.bits().into()]),
            _ => self.out.intern(Spv::TypeInt, None, vec![ty.bits().into(), 0u32.into()]),
        };
        self.types.insert(ty, id);
        id
    }

    fn half_type(&mut self) -> Word {
        self.out.require(Capability::Float16);
        self.out.intern(Spv::TypeFloat, None, vec![16u32.into()])
    }

    fn vector_of(&mut self, ty: Type, count: usize) -> Word {
        let element = self.ty(ty);
        self.out.intern(Spv::TypeVector, None, vec![Operand::IdRef(element), (count as u32).into()])
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Word {
        let (op, operands) = match held_as(ty) {
            Type::Bool => (if bits != 0 { Spv::ConstantTrue } else { Spv::ConstantFalse }, vec![]),
            Type::I64 | Type::F64 => (Spv::Constant, vec![Operand::LiteralBit64(bits)]),
            _ => (Spv::Constant, vec![Operand::LiteralBit32(bits as u32)]),
        };
        let ty = self.ty(ty);
        self.out.intern(op, Some(ty), operands)
    }

    fn word(&mut self, number: u32) -> Word {
        self.constant(Type::I32, number.into())
    }

    /// An instruction that gives no value.
    fn perform(&mut self, op: Spv, operands: Vec<Operand>) {
        self.blocks[self.current].body.push(Instruction::new(op, None, None, operands));
    }

    fn emit_typed(&mut self, op: Spv, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.out.id();
        self.blocks[self.current].body.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    fn emit(&mut self, op: Spv, ty: Type, operands: &[Word]) -> Word {
        let ty = self.ty(ty);
        self.emit_typed(op, ty, ids(operands))
    }

    /// A variable of the function.
    fn variable(&mut self, pointee: Word) -> Word {
        let (id, ty) = (self.out.id(), self.out.pointer(StorageClass::Function, pointee));
        self.variables.push(Instruction::new(Spv::Variable, Some(ty), Some(id), vec![StorageClass::Function.into()]));
        id
    }

    fn variable_for(&mut self, value: Value) -> Word {
        let ty = self.ty(self.kernel.ty(value));
        self.variable(ty)
    }

    fn define(&mut self, value: Value, id: Word) {
        self.definitions.insert(value, Definition { id, block: self.current, scope: self.scope, variable: None });
    }

    /// The id that has this value here.
    fn get(&mut self, value: Value) -> Word {
        let Some(&definition) = self.definitions.get(&value) else {
            let here = (std::mem::replace(&mut self.current, PROLOGUE), std::mem::take(&mut self.scope));
            let id = self.leaf(value);
            self.define(value, id);
            (self.current, self.scope) = here;
            return id;
        };
        if self.is_open[definition.scope] {
            return definition.id;
        }
        let variable = definition.variable.unwrap_or_else(|| {
            let variable = self.variable_for(value);
            let store = Instruction::new(Spv::Store, None, None, ids(&[variable, definition.id]));
            self.blocks[definition.block].body.push(store);
            self.definitions.insert(value, Definition { variable: Some(variable), ..definition });
            variable
        });
        self.emit(Spv::Load, self.kernel.ty(value), &[variable])
    }

    fn finish(mut self) -> Vec<u32> {
        let (id, void, target) = (self.out.id(), self.ty(Type::Void), self.target);
        let mut entry = vec![ExecutionModel::GLCompute.into(), Operand::IdRef(id), literal("main")];
        entry.extend(ids(&self.interface));
        self.out.module.entry_points.push(Instruction::new(Spv::EntryPoint, None, None, entry));
        self.out.name(id, &self.kernel.name);

        self.mode(id, ExecutionMode::LocalSize, &[self.shape.items(), 1, 1]);
        for &width in &target.float_widths {
            self.out.require(Capability::SignedZeroInfNanPreserve);
            self.mode(id, ExecutionMode::SignedZeroInfNanPreserve, &[width]);
            self.out.require(Capability::RoundingModeRTE);
            self.mode(id, ExecutionMode::RoundingModeRTE, &[width]);
        }
        for &width in &target.subnormal_widths {
            self.out.require(Capability::DenormPreserve);
            self.mode(id, ExecutionMode::DenormPreserve, &[width]);
        }
        if target.reconverges && self.shader.sub_group_size.is_some() {
            self.out.require_extension("SPV_KHR_maximal_reconvergence", Capability::Shader);
            self.mode(id, ExecutionMode::MaximallyReconvergesKHR, &[]);
        }

        self.blocks[PROLOGUE].body.splice(..0, self.variables);
        let signature = Operand::IdRef(self.out.intern(Spv::TypeFunction, None, ids(&[void])));
        let block = |Block { label, body, ending }| dr::Block {
            label: Some(Instruction::new(Spv::Label, None, Some(label), vec![])),
            instructions: body.into_iter().chain(ending).collect(),
        };
        self.out.module.functions.push(dr::Function {
            def: Some(Instruction::new(
                Spv::Function,
                Some(void),
                Some(id),
                vec![FunctionControl::NONE.into(), signature],
            )),
            end: Some(Instruction::new(Spv::FunctionEnd, None, None, vec![])),
            parameters: Vec::new(),
            blocks: self.blocks.into_iter().map(block).collect(),
        });
        self.out.finish(5)
    }

    fn mode(&mut self, function: Word, mode: ExecutionMode, values: &[u32]) {
        let operands = [Operand::IdRef(function), mode.into()].into_iter().chain(values.iter().map(|&it| it.into()));
        self.out.module.execution_modes.push(Instruction::new(Spv::ExecutionMode, None, None, operands.collect()));
    }
}
