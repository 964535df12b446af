//! The portable code generator. A vector is as many 128-bit registers as it needs, and a mask is a vector of `I32`.

mod memory;
mod ops;

use std::sync::LazyLock;

use cranelift_codegen::ir::{self, BlockArg, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::Module;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use zonda_ir::Type;
use zonda_ir::analysis::{Dominators, Loops};

use crate::code::{Code, MAX_STACK_BYTES};
use crate::lir::{Constant, Exit, Function, Ty, Var};

type Parts = SmallVec<[ir::Value; 4]>;

/// The description of this processor.
pub(crate) fn host() -> Result<OwnedTargetIsa, String> {
    static HOST: LazyLock<Result<OwnedTargetIsa, String>> = LazyLock::new(|| {
        let mut flags = settings::builder();
        let verify = if cfg!(debug_assertions) { "true" } else { "false" };
        for (name, value) in [
            // The code is optimised already, and Cranelift's optimiser would move `x + 1` and its users back into loops.
            ("opt_level", "none"),
            ("enable_verifier", verify),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
            ("unwind_info", "false"),
        ] {
            flags.set(name, value).map_err(|error| error.to_string())?;
        }
        cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
    });
    HOST.clone()
}

/// Appends the assembly to `text`, if there is one.
pub(crate) fn generate(function: &Function, text: Option<&mut String>) -> Result<Code, String> {
    Code::define(|module, id, signature| {
        let mut context = module.make_context();
        context.func.signature = signature;
        let mut builder_context = FunctionBuilderContext::new();
        let mut b = FunctionBuilder::new(&mut context.func, &mut builder_context);
        let start = b.create_block();
        b.append_block_params_for_function_params(start);
        b.switch_to_block(start);
        let scratch = b.block_params(start)[0];
        let mut lowering = Lowering {
            constants: FxHashMap::default(),
            b,
            function,
            scratch,
            values: vec![Parts::new(); function.var_count()],
        };
        lowering.blocks();
        lowering.b.seal_all_blocks();
        lowering.b.finalize(module.target_config());

        context.set_disasm(text.is_some());
        module.define_function(id, &mut context).map_err(|error| format!("{error:?}"))?;
        let compiled = context.compiled_code().ok_or("Cranelift gave no code")?;
        if compiled.buffer.frame_layout().is_some_and(|frame| frame.frame_to_fp_offset > MAX_STACK_BYTES) {
            return Err(format!("it needs more than {MAX_STACK_BYTES} bytes of stack"));
        }
        if let (Some(text), Some(assembly)) = (text, &compiled.vcode) {
            text.push_str(assembly);
        }
        Ok(())
    })
}

struct Lowering<'a> {
    b: FunctionBuilder<'a>,
    function: &'a Function,
    scratch: ir::Value,
    values: Vec<Parts>,
    /// The vector constants that the current block has made.
    constants: FxHashMap<(ir::Type, ir::Constant), ir::Value>,
}

/// The type of each register of a value.
fn part_type(ty: Ty) -> ir::Type {
    let lane = match ty.lane {
        Type::Bool if !ty.vector => types::I8,
        Type::I64 => types::I64,
        Type::F32 => types::F32,
        Type::F64 => types::F64,
        _ => types::I32,
    };
    if ty.vector { lane.by(16 / lane.bytes()).unwrap_or(lane) } else { lane }
}

impl Lowering<'_> {
    fn part_count(&self, ty: Ty) -> u32 {
        if ty.vector { self.function.width / part_type(ty).lane_count() } else { 1 }
    }

    fn blocks(&mut self) {
        let function = self.function;
        let blocks: Vec<_> = function.blocks.iter().map(|_| self.b.create_block()).collect();
        let cfg = function.cfg();
        let (loops, mut param_loops) = (Loops::new(&cfg, &Dominators::new(&cfg)), vec![None; function.var_count()]);
        for &block in cfg.order() {
            for &param in &function[block].params {
                param_loops[param.index()] = loops.innermost(block);
                let ty = function.ty(param);
                let parts =
                    (0..self.part_count(ty)).map(|_| self.b.append_block_param(blocks[block.index()], part_type(ty)));
                self.values[param.index()] = parts.collect();
            }
        }
        self.b.ins().jump(blocks[Function::ENTRY.index()], &[]);
        for &block in cfg.order() {
            self.b.switch_to_block(blocks[block.index()]);
            self.constants.clear();
            if function[block].cold {
                self.b.set_cold_block(blocks[block.index()]);
            }
            for inst in &function[block].insts {
                self.values[inst.result.index()] = self.instruction(inst.op, function.ty(inst.result));
            }
            match &function[block].exit {
                Exit::Jump(target, args) => {
                    let has_left = |arg: Var| param_loops[arg.index()].is_some_and(|it| !loops.contains(it, block));
                    let args = args.iter().flat_map(|&arg| self.passed(arg, has_left(arg)));
                    let args = Vec::from_iter(args.map(BlockArg::Value));
                    self.b.ins().jump(blocks[target.index()], &args)
                }
                Exit::Branch(condition, [then, otherwise]) => {
                    let condition = self.one(*condition);
                    self.b.ins().brif(condition, blocks[then.index()], &[], blocks[otherwise.index()], &[])
                }
                Exit::Return(status) => {
                    let status = self.b.ins().iconst(types::I32, i64::from(*status));
                    self.b.ins().return_(&[status])
                }
            };
        }
    }

    /// The allocator gives an argument and its parameter one home, so a vector that has left its loop is copied. Else a lack
    /// of registers further on would spill it in every turn.
    fn passed(&mut self, arg: Var, has_left_its_loop: bool) -> Parts {
        let (parts, is_copied) = (self.parts(arg), has_left_its_loop && self.function.ty(arg).vector);
        parts.into_iter().map(|part| if is_copied { self.b.ins().bor(part, part) } else { part }).collect()
    }

    fn one(&mut self, var: Var) -> ir::Value {
        self.parts(var)[0]
    }

    fn parts(&mut self, var: Var) -> Parts {
        let ty = self.function.ty(var);
        let part = part_type(ty);
        let scalar = match self.function.as_constant(var) {
            None => return self.values[var.index()].clone(),
            Some(Constant::Scratch) => self.scratch,
            Some(Constant::Steps(stride)) => return self.vector_constant(ty, |lane| stride.wrapping_mul(lane) as u64),
            Some(Constant::Bits(bits)) if ty == Ty::MASK => return self.vector_constant(ty, |_| bits.wrapping_neg()),
            Some(Constant::Bits(bits)) if ty.vector => return self.vector_constant(ty, |_| bits),
            Some(Constant::Bits(bits)) => match ty.lane {
                Type::F32 => self.b.ins().f32const(ir::immediates::Ieee32::with_bits(bits as u32)),
                Type::F64 => self.b.ins().f64const(ir::immediates::Ieee64::with_bits(bits)),
                _ => self.b.ins().iconst(part, bits as i64),
            },
        };
        Parts::from_elem(scalar, 1)
    }

    fn vector_constant(&mut self, ty: Ty, lane_bits: impl Fn(i64) -> u64) -> Parts {
        let size = part_type(ty).lane_type().bytes() as usize;
        let lanes = (0..self.function.width).map(|lane| lane_bits(lane.into()).to_le_bytes());
        let bytes: Vec<u8> = lanes.flat_map(|bytes| bytes.into_iter().take(size)).collect();
        let part = |bytes: &[u8]| {
            let constant = self.b.func.dfg.constants.insert(bytes.into());
            *self
                .constants
                .entry((part_type(ty), constant))
                .or_insert_with(|| self.b.ins().vconst(part_type(ty), constant))
        };
        bytes.chunks(16).map(part).collect()
    }

    fn cast(&mut self, value: ir::Value, ty: ir::Type) -> ir::Value {
        if self.b.func.dfg.value_type(value) == ty {
            return value;
        }
        self.b.ins().bitcast(ty, MemFlagsData::new().with_endianness(ir::Endianness::Little), value)
    }

    /// Picks sixteen of the bytes of two registers.
    fn shuffle(&mut self, [a, b]: [ir::Value; 2], ty: ir::Type, source: impl Fn(u8) -> u8) -> ir::Value {
        let [a, b] = [a, b].map(|part| self.cast(part, types::I8X16));
        let picks = self.b.func.dfg.immediates.push((0..16).map(source).collect());
        let shuffled = self.b.ins().shuffle(a, b, picks);
        self.cast(shuffled, ty)
    }
}
