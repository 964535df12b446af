//! One kernel as a function: its entry point, parameters, leaves and control flow.

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{
    Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl, FunctionParameterAttribute, Op as Spv,
    StorageClass, Word,
};
use rustc_hash::FxHashMap;
use zonda_ir::analysis::Cfg;
use zonda_ir::{ArgumentKind, Block, Builtin, Kernel, Location, Op, Space, Terminator, Type, Value};

use super::declarations::Declarations;
use crate::sections::{ids, literal};
use crate::{Error, RARE_ODDS};

pub(super) struct FunctionWriter<'a> {
    pub out: &'a mut Declarations,
    pub kernel: &'a Kernel,
    pub function: dr::Function,
    /// They must open the first block, but are met at any time.
    pub private_variables: Vec<Instruction>,
    /// The id of each value that has been written.
    pub values: Vec<Word>,
    /// The vector that each product of matrices has given.
    pub matrix_sums: FxHashMap<Value, Word>,
    interface: Vec<Word>,
}

pub(super) fn write(out: &mut Declarations, kernel: &Kernel) -> Result<(), Error> {
    let cfg = Cfg::new(kernel);
    let mut writer = FunctionWriter {
        out,
        kernel,
        function: dr::Function::new(),
        private_variables: Vec::new(),
        values: vec![0; kernel.value_count()],
        matrix_sums: FxHashMap::default(),
        interface: Vec::new(),
    };
    let id = writer.signature();
    let labels: Vec<Word> = kernel.block_ids().map(|_| writer.out.id()).collect();
    writer.start_block(labels[Kernel::ENTRY.index()]);
    for leaf in kernel.used_leaves(&cfg) {
        writer.values[leaf.index()] = writer.leaf(leaf)?;
    }
    writer.blocks(&cfg, &labels);
    writer.finish(id);
    Ok(())
}

impl FunctionWriter<'_> {
    pub fn append(&mut self, op: Spv, ty: Option<Word>, id: Option<Word>, operands: Vec<Operand>) {
        let block = self.function.blocks.last_mut().expect("a block has been started");
        block.instructions.push(Instruction::new(op, ty, id, operands));
    }

    pub fn emit_typed(&mut self, op: Spv, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.out.id();
        self.append(op, Some(ty), Some(id), operands);
        id
    }

    pub fn emit(&mut self, op: Spv, ty: Type, operands: &[Word]) -> Word {
        let ty = self.out.ty(ty);
        self.emit_typed(op, ty, ids(operands))
    }

    fn start_block(&mut self, label: Word) {
        let label = Some(Instruction::new(Spv::Label, None, Some(label), vec![]));
        self.function.blocks.push(dr::Block { label, instructions: Vec::new() });
    }

    fn signature(&mut self) -> Word {
        let void = self.out.ty(Type::Void);
        let mut types = vec![void];
        for argument in &self.kernel.arguments {
            let id = self.out.id();
            self.out.name(id, &argument.name);
            let mut attribute = |attribute: FunctionParameterAttribute| {
                self.out.decorate(id, Decoration::FuncParamAttr, &[attribute.into()]);
            };
            let ty = match argument.kind {
                ArgumentKind::Scalar(ty) => self.out.ty(ty),
                ArgumentKind::Restrict => {
                    attribute(FunctionParameterAttribute::NoAlias);
                    self.out.ty(Type::GLOBAL_PTR)
                }
                ArgumentKind::Bytes { size, align } => {
                    attribute(FunctionParameterAttribute::ByVal);
                    self.out.decorate(id, Decoration::Alignment, &[Operand::LiteralBit32(align)]);
                    let (array, _) = self.out.array(size, align);
                    let structure = self.out.intern(Spv::TypeStruct, None, ids(&[array]));
                    self.out.pointer(StorageClass::Function, structure)
                }
            };
            types.push(ty);
            self.function.parameters.push(Instruction::new(Spv::FunctionParameter, Some(ty), Some(id), vec![]));
        }
        let (id, ty) = (self.out.id(), self.out.intern(Spv::TypeFunction, None, ids(&types)));
        let operands = vec![FunctionControl::NONE.into(), Operand::IdRef(ty)];
        self.function.def = Some(Instruction::new(Spv::Function, Some(void), Some(id), operands));
        id
    }

    fn leaf(&mut self, leaf: Value) -> Result<Word, Error> {
        let ty = self.kernel.ty(leaf);
        Ok(match self.kernel[leaf].op {
            Op::Const(bits) if bits != 0 && ty.space().is_some() => {
                let address = self.out.constant(Type::I64, bits);
                self.emit(Spv::ConvertUToPtr, ty, &[address])
            }
            Op::Const(bits) => self.out.constant(ty, bits),
            Op::Argument { index, offset } => self.argument(index as usize, offset, ty),
            Op::Builtin(builtin, axis) => self.builtin(builtin, axis, ty),
            Op::Address(variable) => {
                let data = &self.kernel[variable];
                let declaration = self.out.variable(data)?;
                let id = declaration.result_id.expect("a variable has an id");
                match data.space {
                    Space::Private => self.private_variables.push(declaration),
                    _ => self.out.module.types_global_values.push(declaration),
                }
                self.emit(Spv::Bitcast, ty, &[id])
            }
            ref op => unreachable!("{op:?} is no leaf"),
        })
    }

    fn argument(&mut self, index: usize, offset: u32, ty: Type) -> Word {
        let parameter = self.function.parameters[index].result_id.expect("a parameter has an id");
        let ArgumentKind::Bytes { align, .. } = self.kernel.arguments[index].kind else { return parameter };
        let bytes = Type::Ptr(Space::Private);
        let operands = [self.emit(Spv::Bitcast, bytes, &[parameter]), self.out.constant(Type::I64, offset.into())];
        let pointer = self.emit(Spv::PtrAccessChain, bytes, &operands);
        self.load(pointer, Space::Private, ty, 1 << (offset | align).trailing_zeros(), false)
    }

    fn builtin(&mut self, builtin: Builtin, axis: u8, ty: Type) -> Word {
        let (variable, held) = self.out.builtin(builtin);
        if !self.interface.contains(&variable) {
            self.interface.push(variable);
        }
        let mut value = self.emit_typed(Spv::Load, held, ids(&[variable]));
        if builtin.has_axes() {
            let long = self.out.ty(Type::I64);
            let operands = vec![Operand::IdRef(value), Operand::LiteralBit32(axis.into())];
            value = self.emit_typed(Spv::CompositeExtract, long, operands);
        } else {
            self.out.require_extension("SPV_INTEL_subgroups", Capability::SubgroupShuffleINTEL);
        }
        if (ty == Type::I64) == builtin.has_axes() { value } else { self.emit(Spv::UConvert, ty, &[value]) }
    }

    fn blocks(&mut self, cfg: &Cfg, labels: &[Word]) {
        let kernel = self.kernel;
        let files: Vec<Word> = kernel.files.iter().map(|file| self.out.string(file)).collect();
        let mut places = vec![0; labels.len()];
        let mut edges = Vec::new();
        for &block in cfg.order() {
            if block != Kernel::ENTRY {
                places[block.index()] = self.function.blocks.len();
                self.start_block(labels[block.index()]);
            }
            for &param in &kernel[block].params {
                let phi = self.emit(Spv::Phi, kernel.ty(param), &[]);
                self.define(param, phi);
            }
            let mut current = None;
            for &inst in &kernel[block].insts {
                if let Some(Location { file, line }) =
                    kernel[inst].location.filter(|&at| current.replace(at) != Some(at))
                {
                    let place = vec![Operand::IdRef(files[file as usize]), line.into(), 0u32.into()];
                    self.append(Spv::Line, None, None, place);
                }
                let id = self.inst(inst);
                self.define(inst, id);
            }
            edges.extend(kernel[block].terminator.edges().iter().zip(self.terminator(block, labels)));
        }
        for (edge, from) in edges {
            let phis = &mut self.function.blocks[places[edge.target.index()]].instructions;
            for (phi, arg) in phis.iter_mut().zip(&edge.args) {
                phi.operands.extend(ids(&[self.values[arg.index()], from]));
            }
        }
    }

    fn define(&mut self, value: Value, id: Word) {
        self.values[value.index()] = id;
        if let Some(name) = self.kernel.names.get(&value).filter(|_| self.kernel.ty(value) != Type::Void) {
            self.out.name(id, name);
        }
    }

    /// Gives the label that each edge comes from.
    fn terminator(&mut self, block: Block, labels: &[Word]) -> [Word; 2] {
        let mut sources = [labels[block.index()]; 2];
        match &self.kernel[block].terminator {
            Terminator::Return => self.append(Spv::Return, None, None, vec![]),
            Terminator::Yield(_) | Terminator::Throw { .. } => unreachable!("`write` refuses these"),
            Terminator::Jump(edge) => self.append(Spv::Branch, None, None, ids(&[labels[edge.target.index()]])),
            Terminator::Branch(condition, edges) => {
                let [then, mut otherwise] = edges.each_ref().map(|edge| labels[edge.target.index()]);
                // A phi cannot tell two edges from one block apart, so the second goes by a block of its own.
                let detour = then == otherwise;
                if detour {
                    otherwise = self.out.id();
                    sources[1] = otherwise;
                }
                let mut operands = ids(&[self.values[condition.index()], then, otherwise]);
                let rare = edges.each_ref().map(|edge| edge.rare);
                if rare[0] != rare[1] {
                    operands.extend(rare.map(|rare| Operand::LiteralBit32(if rare { 1 } else { RARE_ODDS })));
                }
                self.append(Spv::BranchConditional, None, None, operands);
                if detour {
                    self.start_block(otherwise);
                    self.append(Spv::Branch, None, None, ids(&[then]));
                }
            }
        }
        sources
    }

    fn execution_mode(&mut self, function: Word, mode: ExecutionMode, values: &[u32]) {
        let mut operands = vec![Operand::IdRef(function), mode.into()];
        operands.extend(values.iter().copied().map(Operand::LiteralBit32));
        self.out.module.execution_modes.push(Instruction::new(Spv::ExecutionMode, None, None, operands));
    }

    fn finish(mut self, id: Word) {
        let mut entry = vec![ExecutionModel::Kernel.into(), Operand::IdRef(id), literal(&self.kernel.name)];
        entry.extend(ids(&self.interface));
        self.out.module.entry_points.push(Instruction::new(Spv::EntryPoint, None, None, entry));
        if !self.kernel.contract {
            self.execution_mode(id, ExecutionMode::ContractionOff, &[]);
        }
        if let Some(size) = self.kernel.group_size {
            self.execution_mode(id, ExecutionMode::LocalSize, &size);
        }
        if let Some(size) = self.kernel.sub_group_size {
            self.out.require(Capability::SubgroupDispatch);
            self.execution_mode(id, ExecutionMode::SubgroupSize, &[size]);
        }
        self.function.blocks[0].instructions.splice(..0, self.private_variables);
        self.function.end = Some(Instruction::new(Spv::FunctionEnd, None, None, vec![]));
        self.out.module.functions.push(self.function);
    }
}
