//! One instruction of the IR as SPIR-V.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{
    self, Capability, Decoration, MemoryAccess, MemorySemantics, Op as Spv, OpenclStd100Op as Std, StorageClass, Word,
};
use zonda_ir::{Conversion, Op, Predicate, Scope, Space, Type, UnaryOp, Value};

use super::function::FunctionWriter;
use crate::opcodes::{self, Opcode};
use crate::sections::ids;

fn memory_access(align: u32, volatile: bool) -> [Operand; 2] {
    let flags = if volatile { MemoryAccess::ALIGNED | MemoryAccess::VOLATILE } else { MemoryAccess::ALIGNED };
    [flags.into(), align.into()]
}

impl FunctionWriter<'_> {
    /// Gives the id of the result, where there is one.
    pub(super) fn inst(&mut self, inst: Value) -> Word {
        let kernel = self.kernel;
        let (op, ty) = (&kernel[inst].op, kernel.ty(inst));
        let operands = op.operands();
        let args: Vec<Word> = operands.iter().map(|operand| self.values[operand.index()]).collect();
        let first = operands.first().map_or(Type::Void, |&operand| kernel.ty(operand));
        let space = first.space().unwrap_or(Space::Private);
        match *op {
            // On `OpLogicalNot`, Intel's compiler of 2022 ends the process.
            Op::Unary(UnaryOp::Not, _) if ty == Type::Bool => {
                let truth = self.out.constant(Type::Bool, 1);
                self.emit(Spv::LogicalNotEqual, ty, &[args[0], truth])
            }
            Op::Unary(op, _) => self.arithmetic(opcodes::unary(op), first, ty, &args),
            Op::Binary(op, ..) => self.arithmetic(opcodes::binary(op), first, ty, &args),
            Op::Fma(..) => self.extended(Std::fma, ty, &args),
            Op::Math(function, _) => self.arithmetic(opcodes::math(function), first, ty, &args),
            Op::Compare(predicate, ..) => self.compare(predicate, first, args),
            Op::Select(..) => self.emit(Spv::Select, ty, &args),
            Op::Convert(conversion, _) => self.convert(conversion, first, ty, args[0]),
            Op::Offset { index, stride, .. } => self.offset(args[0], space, args[1], kernel.ty(index), stride),
            Op::Load { align, volatile, .. } => self.load(args[0], space, ty, align, volatile),
            Op::Store { value, align, volatile, .. } => {
                let mut operands = ids(&[self.typed_pointer(args[0], space, kernel.ty(value)), args[1]]);
                operands.extend(memory_access(align, volatile));
                self.append(Spv::Store, None, None, operands);
                0
            }
            Op::Atomic { op, .. } => self.atomic(opcodes::atomic(op), ty, args[0], space, &args[1..]),
            Op::CompareSwap { .. } => self.atomic(Spv::AtomicCompareExchange, ty, args[0], space, &[args[2], args[1]]),
            Op::Fence(scope) => self.synchronize(Spv::MemoryBarrier, &[scope]),
            Op::Barrier(scope) => self.synchronize(Spv::ControlBarrier, &[scope, scope]),
            Op::Shuffle { .. } => {
                self.out.require_extension("SPV_INTEL_subgroups", Capability::SubgroupShuffleINTEL);
                self.emit(Spv::SubgroupShuffleINTEL, ty, &args)
            }
            Op::MatrixMultiply(product, _) => {
                let (function, types) = self.out.matrix_function(product);
                let mut call = vec![function];
                for (registers, vector) in product.split(&args).into_iter().zip(types) {
                    call.push(self.emit_typed(Spv::CompositeConstruct, vector, ids(registers)));
                }
                let sums = self.emit_typed(Spv::FunctionCall, types[2], ids(&call));
                self.matrix_sums.insert(inst, sums);
                self.matrix_sum(inst, 0)
            }
            Op::Special(special, _) => {
                let (function, result) = self.out.special_function(special);
                let given = self.emit_typed(Spv::FunctionCall, result, ids(&[&[function], &args[..]].concat()));
                self.matrix_sums.insert(inst, given);
                if special.results().1 > 1 { self.matrix_sum(inst, 0) } else { given }
            }
            Op::MatrixSum(product, index) => self.matrix_sum(product, index),
            Op::Index(_) | Op::Precise(..) | Op::SubGroupReduce(..) => unreachable!("`write` refuses {op:?}"),
            Op::Const(_) | Op::Argument { .. } | Op::Builtin(..) | Op::Address(_) | Op::Param => {
                unreachable!("{op:?} is in a block")
            }
        }
    }

    fn matrix_sum(&mut self, product: Value, index: u8) -> Word {
        let (ty, sums) = (self.out.ty(self.kernel.ty(product)), self.matrix_sums[&product]);
        self.emit_typed(Spv::CompositeExtract, ty, vec![Operand::IdRef(sums), u32::from(index).into()])
    }

    fn extended(&mut self, function: Std, ty: Type, args: &[Word]) -> Word {
        let mut operands = vec![Operand::IdRef(self.out.opencl_std), Operand::LiteralExtInstInteger(function as u32)];
        operands.extend(ids(args));
        let ty = self.out.ty(ty);
        self.emit_typed(Spv::ExtInst, ty, operands)
    }

    fn arithmetic(&mut self, opcode: Opcode, operand: Type, ty: Type, args: &[Word]) -> Word {
        match opcode {
            Opcode::Absent => unreachable!("`write` refuses abstract operations"),
            Opcode::Extended(function) => self.extended(function, ty, args),
            Opcode::Core(op) => {
                let logical = opcodes::LOGICAL.iter().find(|pair| operand == Type::Bool && pair.1 == op);
                self.emit(logical.map_or(op, |pair| pair.0), ty, args)
            }
        }
    }

    fn compare(&mut self, predicate: Predicate, operand: Type, mut args: Vec<Word>) -> Word {
        if operand.space().is_some() {
            args.iter_mut().for_each(|arg| *arg = self.emit(Spv::ConvertPtrToU, Type::I64, &[*arg]));
        }
        self.arithmetic(opcodes::predicate(predicate), operand, Type::Bool, &args)
    }

    fn convert(&mut self, conversion: Conversion, from: Type, to: Type, value: Word) -> Word {
        let half = from == Type::F16 || to == Type::F16;
        let op = match conversion {
            Conversion::Trunc | Conversion::ZExt => Spv::UConvert,
            Conversion::SExt => Spv::SConvert,
            Conversion::FToS => Spv::ConvertFToS,
            Conversion::FToU => Spv::ConvertFToU,
            Conversion::SToF => Spv::ConvertSToF,
            Conversion::UToF => Spv::ConvertUToF,
            Conversion::FResize if half => return self.convert_half(to, value),
            Conversion::FResize => Spv::FConvert,
            Conversion::Bitcast if half => Spv::CopyObject,
            Conversion::Bitcast if from.space().is_some() => Spv::ConvertPtrToU,
            Conversion::Bitcast if to.space().is_some() => Spv::ConvertUToPtr,
            Conversion::Bitcast => Spv::Bitcast,
            Conversion::SpaceCast if to == Type::Ptr(Space::Generic) => Spv::PtrCastToGeneric,
            Conversion::SpaceCast => Spv::GenericCastToPtr,
        };
        let id = self.emit(op, to, &[value]);
        if matches!(conversion, Conversion::FToS | Conversion::FToU) {
            self.out.decorate(id, Decoration::SaturatedConversion, &[]);
        }
        id
    }

    fn convert_half(&mut self, to: Type, value: Word) -> Word {
        let (cell, cell_type) = (self.out.id(), self.out.pointer_to(Space::Private, Type::F16));
        let class = vec![StorageClass::Function.into()];
        self.private_variables.push(Instruction::new(Spv::Variable, Some(cell_type), Some(cell), class));
        let (half_pointer, zero) = (self.out.private_half_pointer(), self.out.constant(Type::I64, 0));
        let as_half = self.emit_typed(Spv::Bitcast, half_pointer, ids(&[cell]));
        if to == Type::F16 {
            self.extended(Std::vstore_half, Type::Void, &[value, zero, as_half]);
            self.emit(Spv::Load, to, &[cell])
        } else {
            self.append(Spv::Store, None, None, ids(&[cell, value]));
            self.extended(Std::vload_half, to, &[zero, as_half])
        }
    }

    fn typed_pointer(&mut self, pointer: Word, space: Space, pointee: Type) -> Word {
        if pointee == Type::I8 {
            return pointer;
        }
        let ty = self.out.pointer_to(space, pointee);
        self.emit_typed(Spv::Bitcast, ty, ids(&[pointer]))
    }

    fn offset(&mut self, base: Word, space: Space, mut index: Word, index_type: Type, stride: u32) -> Word {
        // Consumers disagree on whether a narrow index is signed.
        if index_type != Type::I64 {
            index = self.emit(Spv::SConvert, Type::I64, &[index]);
        }
        let element = Type::int_of_width(stride.saturating_mul(8)).unwrap_or(Type::I8);
        if stride != element.bytes() {
            let stride = self.out.constant(Type::I64, stride.into());
            index = self.emit(Spv::IMul, Type::I64, &[index, stride]);
        }
        let (base, ty) = (self.typed_pointer(base, space, element), self.out.pointer_to(space, element));
        let moved = self.emit_typed(Spv::PtrAccessChain, ty, ids(&[base, index]));
        if element == Type::I8 { moved } else { self.emit(Spv::Bitcast, Type::Ptr(space), &[moved]) }
    }

    pub(super) fn load(&mut self, pointer: Word, space: Space, ty: Type, align: u32, volatile: bool) -> Word {
        let mut operands = ids(&[self.typed_pointer(pointer, space, ty)]);
        operands.extend(memory_access(align, volatile));
        let ty = self.out.ty(ty);
        self.emit_typed(Spv::Load, ty, operands)
    }

    fn scope(&mut self, scope: Scope) -> Operand {
        let scope = match scope {
            Scope::SubGroup => spirv::Scope::Subgroup,
            Scope::Group => spirv::Scope::Workgroup,
            Scope::Device => spirv::Scope::Device,
        };
        Operand::IdScope(self.out.constant(Type::I32, scope as u64))
    }

    fn semantics(&mut self, semantics: MemorySemantics) -> Operand {
        Operand::IdMemorySemantics(self.out.constant(Type::I32, semantics.bits().into()))
    }

    fn atomic(&mut self, op: Spv, ty: Type, pointer: Word, space: Space, values: &[Word]) -> Word {
        const FLOAT_ADD: &str = "SPV_EXT_shader_atomic_float_add";
        match ty {
            Type::I64 => self.out.require(Capability::Int64Atomics),
            Type::F32 => self.out.require_extension(FLOAT_ADD, Capability::AtomicFloat32AddEXT),
            Type::F64 => self.out.require_extension(FLOAT_ADD, Capability::AtomicFloat64AddEXT),
            _ => {}
        }
        let scope = self.scope(if space == Space::Local { Scope::Group } else { Scope::Device });
        let mut operands = vec![Operand::IdRef(self.typed_pointer(pointer, space, ty)), scope];
        // A compare-and-swap, with its two values, also has two orderings.
        operands.extend(values.iter().map(|_| self.semantics(MemorySemantics::RELAXED)));
        operands.extend(ids(values));
        let ty = self.out.ty(ty);
        self.emit_typed(op, ty, operands)
    }

    fn synchronize(&mut self, op: Spv, scopes: &[Scope]) -> Word {
        let mut operands: Vec<_> = scopes.iter().map(|&scope| self.scope(scope)).collect();
        let memory = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
        operands.push(self.semantics(memory | MemorySemantics::SEQUENTIALLY_CONSISTENT));
        self.append(op, None, None, operands);
        0
    }
}
