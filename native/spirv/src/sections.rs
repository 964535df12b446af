//! The sections of a module that is being written, in either flavour of SPIR-V.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{AddressingModel, Capability, Decoration, MemoryModel, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

const MAX_NAME_CHARS: usize = 1024;

pub struct Sections {
    pub module: dr::Module,
    last_id: Word,
    /// Types and constants, by their words without the id.
    interned: FxHashMap<Vec<u32>, Word>,
}

pub fn ids(ids: &[Word]) -> Vec<Operand> {
    ids.iter().copied().map(Operand::IdRef).collect()
}

/// A string that fits an instruction, and that no NUL cuts short.
pub fn literal(text: &str) -> Operand {
    Operand::LiteralString(text.chars().filter(|&c| c != '\0').take(MAX_NAME_CHARS).collect())
}

fn add_once(section: &mut Vec<Instruction>, op: Op, operand: Operand) {
    if !section.iter().any(|inst| inst.operands[0] == operand) {
        section.push(Instruction::new(op, None, None, vec![operand]));
    }
}

impl Sections {
    pub fn new(addressing: AddressingModel, memory: MemoryModel) -> Sections {
        let mut module = dr::Module::new();
        module.memory_model =
            Some(Instruction::new(Op::MemoryModel, None, None, vec![addressing.into(), memory.into()]));
        Sections { module, last_id: 0, interned: FxHashMap::default() }
    }

    /// The words, as SPIR-V 1.`minor`.
    pub fn finish(mut self, minor: u8) -> Vec<u32> {
        let mut header = dr::ModuleHeader::new(self.last_id + 1);
        header.set_version(1, minor);
        self.module.header = Some(header);
        self.module.assemble()
    }

    /// A set of extended instructions.
    pub fn import(&mut self, name: &str) -> Word {
        let id = self.id();
        self.module.ext_inst_imports.push(Instruction::new(Op::ExtInstImport, None, Some(id), vec![literal(name)]));
        id
    }

    pub fn id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    pub fn require(&mut self, capability: Capability) {
        add_once(&mut self.module.capabilities, Op::Capability, capability.into());
    }

    pub fn require_extension(&mut self, name: &str, capability: Capability) {
        add_once(&mut self.module.extensions, Op::Extension, literal(name));
        self.require(capability);
    }

    pub fn name(&mut self, id: Word, name: &str) {
        self.module.debug_names.push(Instruction::new(Op::Name, None, None, vec![Operand::IdRef(id), literal(name)]));
    }

    pub fn string(&mut self, text: &str) -> Word {
        let id = self.id();
        self.module.debug_string_source.push(Instruction::new(Op::String, None, Some(id), vec![literal(text)]));
        id
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, extra: &[Operand]) {
        let operands = [&[Operand::IdRef(id), decoration.into()], extra].concat();
        self.module.annotations.push(Instruction::new(Op::Decorate, None, None, operands));
    }

    pub fn intern(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let mut inst = Instruction::new(op, ty, None, operands);
        let key = inst.assemble();
        if let Some(&id) = self.interned.get(&key) {
            return id;
        }
        let id = self.id();
        inst.result_id = Some(id);
        self.module.types_global_values.push(inst);
        self.interned.insert(key, id);
        id
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.intern(Op::TypePointer, None, vec![class.into(), Operand::IdRef(pointee)])
    }
}
