//! What stands outside functions: capabilities, types, constants, variables and names. Each is made on first use.

use std::ops::{Deref, DerefMut};

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, FunctionControl, LinkageType, MemoryModel, Op, StorageClass, Word,
};
use rustc_hash::FxHashMap;
use zonda_ir::{Builtin, MatrixProduct, Space, Special, Type, VariableData};

use crate::sections::{Sections, ids, literal};
use crate::{Error, VARIABLE_PREFIX, matrices, opcodes};

/// An instruction's length is a 16-bit count of words, and a composite constant spends three on itself.
const MAX_CONSTITUENTS: usize = u16::MAX as usize - 3;

pub(super) struct Declarations {
    sections: Sections,
    pub opencl_std: Word,
    scalars: FxHashMap<Type, Word>,
    builtins: FxHashMap<Builtin, Word>,
    imports: FxHashMap<String, Word>,
}

impl Deref for Declarations {
    type Target = Sections;

    fn deref(&self) -> &Sections {
        &self.sections
    }
}

impl DerefMut for Declarations {
    fn deref_mut(&mut self) -> &mut Sections {
        &mut self.sections
    }
}

impl Declarations {
    pub fn new() -> Declarations {
        let mut sections = Sections::new(AddressingModel::Physical64, MemoryModel::OpenCL);
        let (opencl_std, (scalars, builtins, imports)) = (sections.import("OpenCL.std"), Default::default());
        let mut declarations = Declarations { sections, opencl_std, scalars, builtins, imports };
        for capability in [Capability::Addresses, Capability::Linkage, Capability::Kernel] {
            declarations.require(capability);
        }
        declarations
    }

    pub fn finish(self) -> Vec<u32> {
        self.sections.finish(2)
    }

    pub fn ty(&mut self, ty: Type) -> Word {
        if let Some(&id) = self.scalars.get(&ty) {
            return id;
        }
        match ty {
            Type::I8 => self.require(Capability::Int8),
            Type::I16 | Type::F16 => self.require(Capability::Int16),
            Type::I64 => self.require(Capability::Int64),
            Type::F64 => self.require(Capability::Float64),
            Type::Ptr(Space::Generic) => self.require(Capability::GenericPointer),
            _ => {}
        }
        let width = Operand::LiteralBit32(ty.bits());
        let id = match ty {
            Type::Void => self.intern(Op::TypeVoid, None, vec![]),
            Type::Bool => self.intern(Op::TypeBool, None, vec![]),
            Type::F32 | Type::F64 => self.intern(Op::TypeFloat, None, vec![width]),
            Type::Ptr(space) => self.pointer_to(space, Type::I8),
            _ => self.intern(Op::TypeInt, None, vec![width, Operand::LiteralBit32(0)]),
        };
        self.scalars.insert(ty, id);
        id
    }

    pub fn pointer_to(&mut self, space: Space, pointee: Type) -> Word {
        let pointee = self.ty(pointee);
        self.pointer(opcodes::storage_class(space), pointee)
    }

    pub fn private_half_pointer(&mut self) -> Word {
        self.require(Capability::Float16Buffer);
        let half = self.intern(Op::TypeFloat, None, vec![Operand::LiteralBit32(16)]);
        self.pointer(StorageClass::Function, half)
    }

    /// A number, a bool or a null pointer.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Word {
        let (op, operands) = match ty {
            Type::Bool => (if bits != 0 { Op::ConstantTrue } else { Op::ConstantFalse }, vec![]),
            Type::Ptr(_) => (Op::ConstantNull, vec![]),
            Type::I64 | Type::F64 => (Op::Constant, vec![Operand::LiteralBit64(bits)]),
            _ => (Op::Constant, vec![Operand::LiteralBit32(bits as u32)]),
        };
        let ty = self.ty(ty);
        self.intern(op, Some(ty), operands)
    }

    /// An array that takes `size` bytes, and the type of its elements: the widest that the alignment allows.
    pub fn array(&mut self, size: u32, align: u32) -> (Word, Type) {
        let fits = |ty: &Type| ty.bytes() <= align && size.is_multiple_of(ty.bytes());
        let element = [Type::I64, Type::I32, Type::I16].into_iter().find(fits).unwrap_or(Type::I8);
        let operands = [self.ty(element), self.constant(Type::I32, (size / element.bytes()).max(1).into())];
        (self.intern(Op::TypeArray, None, ids(&operands)), element)
    }

    /// The declaration of a variable, for the caller to place.
    pub fn variable(&mut self, data: &VariableData) -> Result<Instruction, Error> {
        let (array, element) = self.array(data.size, data.align);
        let class = opcodes::storage_class(data.space);
        let (id, ty) = (self.id(), self.pointer(class, array));
        self.name(id, &format!("{VARIABLE_PREFIX}{}", data.name));
        self.decorate(id, Decoration::Alignment, &[Operand::LiteralBit32(data.align)]);
        let mut operands = vec![class.into()];
        if data.space == Space::Constant {
            self.decorate(id, Decoration::Constant, &[]);
            let chunks = data.contents.chunks(element.bytes() as usize);
            if chunks.len() > MAX_CONSTITUENTS {
                return Err(Error::TooLarge(format!("the constant {} has {} bytes", data.name, data.size)));
            }
            let parts: Vec<_> = chunks.map(|bytes| self.constant(element, zonda_ir::eval::bits_of(bytes))).collect();
            let op = if parts.is_empty() { Op::ConstantNull } else { Op::ConstantComposite };
            operands.push(Operand::IdRef(self.intern(op, Some(array), ids(&parts))));
        }
        Ok(Instruction::new(Op::Variable, Some(ty), Some(id), operands))
    }

    /// The imported function for a product, and the vectors that it takes. It gives the last of those types.
    pub fn matrix_function(&mut self, product: MatrixProduct) -> (Word, [Word; 3]) {
        let types = product.fragments().map(|(ty, count)| {
            if count > 4 {
                self.require(Capability::Vector16);
            }
            let operands = vec![Operand::IdRef(self.ty(ty)), (count as u32).into()];
            self.intern(Op::TypeVector, None, operands)
        });
        (self.import(matrices::symbol(product), types[2], &types), types)
    }

    /// The imported function for a special instruction, and the type that it gives.
    pub fn special_function(&mut self, special: Special) -> (Word, Word) {
        let result = match special.results() {
            (_, 0) => self.intern(Op::TypeVoid, None, Vec::new()),
            (ty, 1) => self.ty(ty),
            (ty, count) => {
                let members = vec![self.ty(ty); count as usize];
                self.intern(Op::TypeStruct, None, ids(&members))
            }
        };
        let parameters = Vec::from_iter(special.operands().into_iter().map(|ty| self.ty(ty)));
        (self.import(format!("{}{special}", matrices::SPECIAL_PREFIX), result, &parameters), result)
    }

    fn import(&mut self, name: String, result: Word, parameters: &[Word]) -> Word {
        if let Some(&id) = self.imports.get(&name) {
            return id;
        }
        let id = self.id();
        self.name(id, &name);
        self.decorate(id, Decoration::LinkageAttributes, &[literal(&name), LinkageType::Import.into()]);
        let signature = Operand::IdRef(self.intern(Op::TypeFunction, None, ids(&[&[result], parameters].concat())));
        let declaration = dr::Function {
            def: Some(Instruction::new(
                Op::Function,
                Some(result),
                Some(id),
                vec![FunctionControl::NONE.into(), signature],
            )),
            parameters: parameters
                .iter()
                .map(|&ty| Instruction::new(Op::FunctionParameter, Some(ty), Some(self.id()), vec![]))
                .collect(),
            blocks: Vec::new(),
            end: Some(Instruction::new(Op::FunctionEnd, None, None, vec![])),
        };
        // Declarations come before definitions.
        self.module.functions.insert(0, declaration);
        self.imports.insert(name, id);
        id
    }

    /// A built-in's variable, and the type that it holds.
    pub fn builtin(&mut self, builtin: Builtin) -> (Word, Word) {
        let ty = if builtin.has_axes() {
            let operands = vec![Operand::IdRef(self.ty(Type::I64)), Operand::LiteralBit32(3)];
            self.intern(Op::TypeVector, None, operands)
        } else {
            self.ty(Type::I32)
        };
        if let Some(&id) = self.builtins.get(&builtin) {
            return (id, ty);
        }
        let (id, pointer) = (self.id(), self.pointer(StorageClass::Input, ty));
        let variable = Instruction::new(Op::Variable, Some(pointer), Some(id), vec![StorageClass::Input.into()]);
        self.module.types_global_values.push(variable);
        // Consumers built on LLVM know a built-in by this name.
        let spelled = opcodes::builtin(builtin);
        let name = format!("__spirv_BuiltIn{spelled:?}");
        self.name(id, &name);
        self.decorate(id, Decoration::BuiltIn, &[spelled.into()]);
        self.decorate(id, Decoration::Constant, &[]);
        self.decorate(id, Decoration::LinkageAttributes, &[literal(&name), LinkageType::Import.into()]);
        self.builtins.insert(builtin, id);
        (id, ty)
    }
}
