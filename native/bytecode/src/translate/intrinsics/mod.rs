//! Methods that the compiler knows, and does not read the bytecode of.

mod atomics;
mod fragments;
mod group;
mod math;
mod memory;
mod print;
mod random;
mod records;
mod reflection;
mod text;

use zonda_ir::{BinaryOp, Conversion, Type, Value};

pub(super) use self::text::exact;
use super::value::{Java, Referent};
use super::{Result, Translator, invalid};
use crate::class::OBJECT;
use crate::class::descriptor::parameters;
use crate::{Member, Message, Primitive};

impl Translator<'_, '_> {
    /// The result of the call, if the method is one of these. A receiver is not null.
    #[inline(never)]
    pub(crate) fn intrinsic(&mut self, member: &Member, arguments: &[Java], receiver: bool) -> Result<Option<Java>> {
        let first =
            arguments.first().and_then(|first| if let Java::Reference(first) = first { Some(first) } else { None });
        let only = first.filter(|_| receiver).and_then(|first| first.only());
        let number = |argument: &Java| if let Java::Number(value) = *argument { Some(value) } else { None };
        let numbers: Option<Vec<Value>> = arguments.iter().map(number).collect();
        let boxed = Primitive::in_box(&member.class).filter(|_| !receiver);
        Ok(Some(match (&*member.class, &*member.name) {
            (OBJECT | "java/lang/Record" | "java/lang/Number", "<init>") => Java::Nothing,
            (_, "toString") if matches!(only, Some(Referent::Text(_))) => arguments[0].clone(),
            (OBJECT, "getClass") if receiver => self.get_class(&arguments[0])?,
            ("java/lang/System", "identityHashCode") => self.identity_hash(&arguments[0])?,
            ("java/util/concurrent/ThreadLocalRandom", "current") => {
                self.get_static(&Member::new(&member.class, "instance", &format!("L{};", member.class)))?
            }
            (_, "$jacocoInit") => self.reference(Referent::Probes).into(),
            ("java/lang/StrictMath", name) if math::is_inexact(name) => return self.strict_math(member).and(Ok(None)),
            ("dev/zonda/FloatMath", name) => {
                return Ok(numbers.and_then(|numbers| self.float_math(name, &numbers)).map(Java::from));
            }
            ("java/lang/Math" | "java/lang/StrictMath", name) => {
                return Ok(numbers.and_then(|numbers| self.math(name, &numbers)).map(Java::from));
            }
            (_, name) if boxed.is_some() => match (boxed, numbers.as_deref()) {
                (Some(primitive), Some(&[value]))
                    if name == "valueOf" && parameters(&member.descriptor).eq([primitive.descriptor()]) =>
                {
                    self.boxed(primitive, value.into())?
                }
                (_, Some(&[value])) => return Ok(self.bits(name, value).map(Java::from)),
                _ => return Ok(None),
            },
            ("java/util/Objects" | "jdk/internal/util/Preconditions", "checkIndex") => {
                let [index, length, ..] = arguments else { return invalid() };
                self.checked_index(index.number()?, length.number()?)?.into()
            }
            ("java/lang/ref/Reference", "reachabilityFence") => Java::Nothing,
            ("kotlin/jvm/internal/Intrinsics", name) if name.starts_with("checkNotNull") && first.is_some() => {
                self.non_null(&arguments[0].reference()?).and(Ok(Java::Nothing))?
            }
            ("dev/zonda/internal/Storage", "roundToHalf") => {
                let half = self.ir().convert(Conversion::FResize, arguments[0].number()?, Type::F16);
                self.ir().convert(Conversion::FResize, half, Type::F32).into()
            }
            ("dev/zonda/internal/Storage", _) if receiver => return self.storage(member, arguments),
            ("dev/zonda/Atomics", _) => return self.atomics(member, arguments),
            ("dev/zonda/Debug", "printf") => self.printf(arguments)?,
            ("dev/zonda/WorkItem", name) if name.starts_with("subGroupReduce") => {
                return self.sub_group_reduce(arguments);
            }
            ("dev/zonda/internal/kernel/Intrinsics", name)
                if let Some(extension) = self.session.extensions.iter().find(|it| it.method == name) =>
            {
                self.session.extended = true;
                (extension.translate)(self, arguments)?
            }
            ("dev/zonda/internal/kernel/Intrinsics", "textLength" | "textChar") => self.read_text(arguments)?,
            ("dev/zonda/internal/kernel/Intrinsics", "giveUp") => match arguments[0].reference()?.only() {
                Some(Referent::Text(why)) => {
                    self.give_up("java.lang.UnsupportedOperationException", why.to_string())?
                }
                _ => return invalid(),
            },
            ("dev/zonda/internal/kernel/Intrinsics", "hasFragments") => self.has_fragments(),
            ("dev/zonda/internal/kernel/Intrinsics", "multiplyFragments") => self.multiply_fragments(arguments)?,
            ("dev/zonda/internal/kernel/Intrinsics", "unrollLoops") => {
                self.session.unrolls_all = true;
                Java::Nothing
            }
            ("dev/zonda/internal/kernel/Intrinsics", "roughExp2") => {
                self.ir().math(zonda_ir::MathFunction::NativeExp2, &[arguments[0].number()?]).into()
            }
            ("dev/zonda/internal/kernel/Intrinsics", "halfBits") => {
                let half = self.ir().convert(Conversion::FResize, arguments[0].number()?, Type::F16);
                let bits = self.ir().bits(half);
                self.ir().resize(bits, Type::I32, false).into()
            }
            ("dev/zonda/internal/kernel/Intrinsics", "nextSeed") => self.next_seed()?.into(),
            ("dev/zonda/internal/kernel/Intrinsics", "newArray") => self.new_array_of(&arguments[0], &arguments[1])?,
            ("dev/zonda/internal/kernel/Intrinsics", "asArray") => self.as_array(&arguments[0], &arguments[1])?,
            ("dev/zonda/internal/kernel/Intrinsics", "standInOf") => self.stand_in_of(&arguments[0])?,
            ("dev/zonda/internal/kernel/Intrinsics", "setField") => self.set_named_field(arguments)?,
            ("dev/zonda/internal/kernel/Intrinsics", "compareAndExchange") => self.compare_and_exchange(arguments)?,
            ("dev/zonda/internal/kernel/Intrinsics", "fieldCount" | "readRecord" | "writeRecord") => {
                self.record(arguments)?
            }
            ("dev/zonda/internal/kernel/Intrinsics", "intCell") => self.cell(&arguments[0], Primitive::Int)?,
            ("dev/zonda/internal/kernel/Intrinsics", "longCell") => self.cell(&arguments[0], Primitive::Long)?,
            ("dev/zonda/internal/kernel/Intrinsics", "doubleCell") => self.cell(&arguments[0], Primitive::Double)?,
            ("dev/zonda/internal/kernel/Intrinsics", "refuse") => match &[0, 1].map(|at| arguments[at].reference()) {
                [Ok(reason), Ok(hint)]
                    if let (Some(Referent::Text(reason)), Some(Referent::Text(hint))) =
                        (reason.only(), hint.only()) =>
                {
                    return self.refuse_call(&**reason, hint);
                }
                _ => return invalid(),
            },
            ("dev/zonda/internal/kernel/Intrinsics", name) => match self.native_memory(name, arguments)? {
                Some(result) => result,
                None => self.group(name, arguments)?,
            },
            _ => return Ok(None),
        }))
    }

    fn get_class(&mut self, object: &Java) -> Result<Java> {
        self.fork(object.reference()?.options(), &mut |this, referent| {
            let class = this.class_of(referent)?;
            Ok(this.reference(Referent::Class(class)).into())
        })
    }

    fn checked_index(&mut self, index: Value, length: Value) -> Result<Value> {
        if !self.session.target.options.unchecked {
            let room = self.ir().binary_imm(BinaryOp::SMax, length, 0);
            let inside = self.ir().compare(zonda_ir::Predicate::ULt, index, room);
            // A buffer gives the check a formatter that leaves the message out.
            let is_buffer = self.frames.last().is_some_and(|frame| &*frame.method.class.name == "java/nio/Buffer");
            let (message, details) =
                if is_buffer { (Message::None, vec![]) } else { (Message::Index, vec![index, length]) };
            self.check(inside, "java.lang.IndexOutOfBoundsException", message, &details)?;
        }
        Ok(index)
    }
}
