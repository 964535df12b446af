//! Decodes a method's bytecode.

use noak::reader;
use noak::reader::attributes::{self, ArrayType, LocalVariableTable, RawInstruction};
use zonda_ir::Type;

use super::code::{Against, Arithmetic, Code, Constant, Construct, Handler, Instruction, LocalVariable, Relation};
use super::flow::Flow;
use super::pool::{Pool, class_at, text_at};
use super::{Invocation, Primitive, Unreadable, malformed};

pub fn decode(bytes: &[u8], method: usize) -> Result<Option<Code>, Unreadable> {
    let file = reader::Class::new(bytes)?;
    let pool = Pool { items: file.pool(), bootstraps: file.attributes().find_attribute(file.pool())? };
    let method = file.methods().iter().nth(method).ok_or_else(|| malformed("a method is missing"))??;
    let Some(code) = method.attributes().find_attribute::<attributes::Code>(pool.items)? else { return Ok(None) };

    let raw = code.raw_instructions().collect::<Result<Vec<_>, _>>()?;
    let index_of = |offset: u32| raw.partition_point(|(at, _)| at.as_u32() < offset);
    let mut instructions = Vec::with_capacity(raw.len());
    for (at, instruction) in &raw {
        instructions.push(convert(&pool, instruction, &|by| index_of(at.as_u32().wrapping_add_signed(by)))?);
    }
    let mut handlers = Vec::new();
    for handler in code.exception_handlers() {
        let [start, from, to] = [handler.handler(), handler.start(), handler.end()].map(|at| index_of(at.as_u32()));
        let class = handler.catch_type().map(|index| class_at(pool.items, index)).transpose()?;
        let mut body = instructions.iter().skip(start).take(2);
        let is_implicit = class.as_deref() == Some("java/lang/Throwable")
            && body.any(|first| matches!(first, Instruction::New(class) if &**class == "java/lang/MatchException"));
        handlers.push(Handler { covered: from..to, start, class, is_implicit });
    }

    let (mut starts, mut marks) = (Vec::new(), Vec::new());
    for attribute in code.attributes() {
        let attribute = attribute?;
        // noak 0.7 takes each entry of this table for six bytes, where it has four.
        if pool.items.retrieve(attribute.name())? == "LineNumberTable" {
            for entry in attribute.content().get(2..).unwrap_or_default().chunks_exact(4) {
                let [start, line] = [0, 2].map(|at| u32::from(u16::from_be_bytes([entry[at], entry[at + 1]])));
                starts.push((index_of(start), line));
            }
        } else if pool.items.retrieve(attribute.name())? == "RuntimeVisibleTypeAnnotations" {
            for mark in super::marks::read(attribute.content()).unwrap_or_default() {
                let name = text_at(pool.items, reader::cpool::Index::new(mark.annotation)?)?;
                marks.push(LocalVariable {
                    slot: mark.slot,
                    start: index_of(mark.start),
                    end: index_of(mark.end),
                    name,
                });
            }
        }
    }
    starts.sort_by_key(|start| start.0);
    let line_of = |at| starts[..starts.partition_point(|start| start.0 <= at)].last().map_or(0, |start| start.1);

    let mut variables = Vec::new();
    let table = code.attributes().find_attribute::<LocalVariableTable>(pool.items)?;
    for variable in table.into_iter().flat_map(|table| table.locals()) {
        let variable = variable?;
        let (start, end) = (index_of(variable.range().start.as_u32()), index_of(variable.range().end.as_u32()));
        let name = text_at(pool.items, reader::cpool::Index::new(variable.name().as_u16())?)?;
        variables.push(LocalVariable { slot: variable.index().into(), start, end, name });
    }
    let max_locals = code.max_locals().into();
    let flow = Flow::new(&instructions, &handlers, max_locals).map_err(Unreadable)?;
    let lines = (0..instructions.len()).map(line_of).collect();
    Ok(Some(Code { instructions, lines, max_locals, variables, marks: Some(marks), handlers, flow }))
}

fn convert<'a>(
    pool: &Pool<'a, '_>,
    raw: &RawInstruction<'a>,
    to: &dyn Fn(i32) -> usize,
) -> Result<Instruction, Unreadable> {
    use RawInstruction as R;
    use {Against::*, Instruction as I, Relation::*};
    let number = |ty, bits| I::Constant(Constant::Number(ty, bits));
    let int = |value: i32| number(Type::I32, value as u64);
    let float = |value: f32| number(Type::F32, value.to_bits().into());
    let branch = |relation, against, offset: i16| I::If(relation, against, to(offset.into()));
    let class = |index| class_at(pool.items, index);
    Ok(match *raw {
        R::Nop => I::Nop,
        R::AConstNull => I::Null,
        R::IConstM1 => int(-1),
        R::IConst0 => int(0),
        R::IConst1 => int(1),
        R::IConst2 => int(2),
        R::IConst3 => int(3),
        R::IConst4 => int(4),
        R::IConst5 => int(5),
        R::BIPush { value } => int(value.into()),
        R::SIPush { value } => int(value.into()),
        R::LConst0 => number(Type::I64, 0),
        R::LConst1 => number(Type::I64, 1),
        R::FConst0 => float(0.0),
        R::FConst1 => float(1.0),
        R::FConst2 => float(2.0),
        R::DConst0 => number(Type::F64, 0),
        R::DConst1 => number(Type::F64, 1f64.to_bits()),
        R::LdC { index } | R::LdCW { index } | R::LdC2W { index } => I::Constant(pool.constant(index)?),

        R::ALoad0 | R::ILoad0 | R::LLoad0 | R::FLoad0 | R::DLoad0 => I::Load(0),
        R::ALoad1 | R::ILoad1 | R::LLoad1 | R::FLoad1 | R::DLoad1 => I::Load(1),
        R::ALoad2 | R::ILoad2 | R::LLoad2 | R::FLoad2 | R::DLoad2 => I::Load(2),
        R::ALoad3 | R::ILoad3 | R::LLoad3 | R::FLoad3 | R::DLoad3 => I::Load(3),
        R::ALoad { index } | R::ILoad { index } | R::LLoad { index } => I::Load(index.into()),
        R::FLoad { index } | R::DLoad { index } => I::Load(index.into()),
        R::ALoadW { index } | R::ILoadW { index } | R::LLoadW { index } => I::Load(index.into()),
        R::FLoadW { index } | R::DLoadW { index } => I::Load(index.into()),
        R::AStore0 | R::IStore0 | R::LStore0 | R::FStore0 | R::DStore0 => I::Store(0),
        R::AStore1 | R::IStore1 | R::LStore1 | R::FStore1 | R::DStore1 => I::Store(1),
        R::AStore2 | R::IStore2 | R::LStore2 | R::FStore2 | R::DStore2 => I::Store(2),
        R::AStore3 | R::IStore3 | R::LStore3 | R::FStore3 | R::DStore3 => I::Store(3),
        R::AStore { index } | R::IStore { index } | R::LStore { index } => I::Store(index.into()),
        R::FStore { index } | R::DStore { index } => I::Store(index.into()),
        R::AStoreW { index } | R::IStoreW { index } | R::LStoreW { index } => I::Store(index.into()),
        R::FStoreW { index } | R::DStoreW { index } => I::Store(index.into()),
        R::IInc { index, value } => I::Increment(index.into(), value.into()),
        R::IIncW { index, value } => I::Increment(index.into(), value.into()),

        R::Pop => I::Pop(1),
        R::Pop2 => I::Pop(2),
        R::Dup => I::Duplicate { words: 1, below: 0 },
        R::DupX1 => I::Duplicate { words: 1, below: 1 },
        R::DupX2 => I::Duplicate { words: 1, below: 2 },
        R::Dup2 => I::Duplicate { words: 2, below: 0 },
        R::Dup2X1 => I::Duplicate { words: 2, below: 1 },
        R::Dup2X2 => I::Duplicate { words: 2, below: 2 },
        R::Swap => I::Swap,

        R::IAdd | R::LAdd | R::FAdd | R::DAdd => I::Arithmetic(Arithmetic::Add),
        R::ISub | R::LSub | R::FSub | R::DSub => I::Arithmetic(Arithmetic::Subtract),
        R::IMul | R::LMul | R::FMul | R::DMul => I::Arithmetic(Arithmetic::Multiply),
        R::IDiv | R::LDiv | R::FDiv | R::DDiv => I::Arithmetic(Arithmetic::Divide),
        R::IRem | R::LRem | R::FRem | R::DRem => I::Arithmetic(Arithmetic::Remainder),
        R::IAnd | R::LAnd => I::Arithmetic(Arithmetic::And),
        R::IOr | R::LOr => I::Arithmetic(Arithmetic::Or),
        R::IXor | R::LXor => I::Arithmetic(Arithmetic::Xor),
        R::IShL | R::LShL => I::Arithmetic(Arithmetic::ShiftLeft),
        R::IShR | R::LShR => I::Arithmetic(Arithmetic::ShiftRight),
        R::IUShR | R::LUShR => I::Arithmetic(Arithmetic::ShiftRightUnsigned),
        R::INeg | R::LNeg | R::FNeg | R::DNeg => I::Negate,
        R::I2B => I::Convert(Primitive::Byte),
        R::I2C => I::Convert(Primitive::Char),
        R::I2S => I::Convert(Primitive::Short),
        R::L2I | R::F2I | R::D2I => I::Convert(Primitive::Int),
        R::I2L | R::F2L | R::D2L => I::Convert(Primitive::Long),
        R::I2F | R::L2F | R::D2F => I::Convert(Primitive::Float),
        R::I2D | R::L2D | R::F2D => I::Convert(Primitive::Double),
        R::LCmp | R::FCmpG | R::DCmpG => I::Compare { unordered: 1 },
        R::FCmpL | R::DCmpL => I::Compare { unordered: -1 },

        R::IfEq { offset } | R::IfNull { offset } => branch(Equal, Zero, offset),
        R::IfNe { offset } | R::IfNonNull { offset } => branch(NotEqual, Zero, offset),
        R::IfLt { offset } => branch(Less, Zero, offset),
        R::IfLe { offset } => branch(LessOrEqual, Zero, offset),
        R::IfGt { offset } => branch(Greater, Zero, offset),
        R::IfGe { offset } => branch(GreaterOrEqual, Zero, offset),
        R::IfICmpEq { offset } | R::IfACmpEq { offset } => branch(Equal, Other, offset),
        R::IfICmpNe { offset } | R::IfACmpNe { offset } => branch(NotEqual, Other, offset),
        R::IfICmpLt { offset } => branch(Less, Other, offset),
        R::IfICmpLe { offset } => branch(LessOrEqual, Other, offset),
        R::IfICmpGt { offset } => branch(Greater, Other, offset),
        R::IfICmpGe { offset } => branch(GreaterOrEqual, Other, offset),
        R::Goto { offset } => I::Goto(to(offset.into())),
        R::GotoW { offset } => I::Goto(to(offset)),
        R::TableSwitch(ref table) => {
            // Left to itself, noak runs on past a last key of MAX_VALUE.
            let pairs = table.pairs().take(table.high().abs_diff(table.low()) as usize + 1);
            I::Switch(pairs.map(|case| (case.key(), to(case.offset()))).collect(), to(table.default_offset()))
        }
        R::LookupSwitch(ref table) => {
            I::Switch(table.pairs().map(|case| (case.key(), to(case.offset()))).collect(), to(table.default_offset()))
        }
        R::Return => I::Return { value: false },
        R::AReturn | R::IReturn | R::LReturn | R::FReturn | R::DReturn => I::Return { value: true },
        R::AThrow => I::Throw,

        R::New { index } => I::New(class(index)?),
        R::NewArray { ref atype } => I::NewArray(format!("[{}", element(atype).descriptor()).into(), 1),
        R::ANewArray { index } => {
            let name = class(index)?;
            I::NewArray(if name.starts_with('[') { format!("[{name}") } else { format!("[L{name};") }.into(), 1)
        }
        R::MultiANewArray { index, dimensions } => I::NewArray(class(index)?, dimensions.into()),
        R::ArrayLength => I::Length,
        R::AALoad | R::BALoad | R::CALoad | R::SALoad | R::IALoad | R::LALoad | R::FALoad | R::DALoad => I::LoadElement,
        R::AAStore | R::BAStore | R::CAStore | R::SAStore => I::StoreElement,
        R::IAStore | R::LAStore | R::FAStore | R::DAStore => I::StoreElement,
        R::GetField { index } => I::GetField(pool.member(index)?),
        R::PutField { index } => I::PutField(pool.member(index)?),
        R::GetStatic { index } => I::GetStatic(pool.member(index)?),
        R::PutStatic { index } => I::PutStatic(pool.member(index)?),
        R::CheckCast { index } => I::Cast(class(index)?),
        R::InstanceOf { index } => I::InstanceOf(class(index)?),
        R::InvokeStatic { index } => I::Invoke(Invocation::Static, pool.member(index)?),
        R::InvokeSpecial { index } => I::Invoke(Invocation::Special, pool.member(index)?),
        R::InvokeVirtual { index } => I::Invoke(Invocation::Virtual, pool.member(index)?),
        R::InvokeInterface { index, .. } => I::Invoke(Invocation::Virtual, pool.member(index)?),
        R::InvokeDynamic { index } => match pool.constant(index)? {
            Constant::Dynamic(site) => I::InvokeDynamic(site),
            _ => return Err(malformed("invokedynamic names no call site")),
        },
        R::MonitorEnter | R::MonitorExit => I::Unsupported(Construct::Synchronized),
        R::JSr { .. } | R::JSrW { .. } | R::Ret { .. } | R::RetW { .. } => I::Unsupported(Construct::Subroutine),
    })
}

fn element(array: &ArrayType) -> Primitive {
    match array {
        ArrayType::Boolean => Primitive::Boolean,
        ArrayType::Byte => Primitive::Byte,
        ArrayType::Char => Primitive::Char,
        ArrayType::Short => Primitive::Short,
        ArrayType::Int => Primitive::Int,
        ArrayType::Long => Primitive::Long,
        ArrayType::Float => Primitive::Float,
        ArrayType::Double => Primitive::Double,
    }
}
