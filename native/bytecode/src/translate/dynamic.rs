//! Lambdas, and the other uses that compilers make of `invokedynamic`.

use zonda_ir::{BinaryOp, Predicate, Type, Value};

use super::hosted::STRING;
use super::value::{Java, Reference, Referent};
use super::{Result, Translator, invalid, refuse};
use crate::class::code::{CallSite, Constant};
use crate::class::descriptor::{class_name, parameters, result};
use crate::class::{OBJECT, dotted};
use crate::linker::Declared;
use crate::{Class, Invocation, Lambda, Member, Name, Primitive};

/// The further interfaces of a lambda, from what `altMetafactory` takes beyond `metafactory`.
fn markers(extras: &[Constant]) -> impl Iterator<Item = Name> {
    let serializable = matches!(extras.first(), Some(Constant::Number(_, flags)) if flags & 1 != 0);
    let named =
        extras.iter().filter_map(|extra| if let Constant::Class(name) = extra { Some(name.clone()) } else { None });
    named.chain(serializable.then(|| "java/io/Serializable".into()))
}

impl Translator<'_, '_> {
    pub(crate) fn invoke_dynamic(&mut self, site: &CallSite) -> Result<Java> {
        let arguments = self.pop_many(parameters(&site.descriptor).count())?;
        match (&*site.bootstrap.class, &*site.name, &arguments[..]) {
            ("java/lang/invoke/LambdaMetafactory", ..) => self.make_lambda(site, arguments),
            ("java/lang/runtime/ObjectMethods", "equals", [this, other]) => {
                self.record_equals(site, &this.reference()?, &other.reference()?)
            }
            ("java/lang/runtime/ObjectMethods", "hashCode", [this]) => self.record_hash(site, &this.reference()?),
            ("java/lang/runtime/SwitchBootstraps", _, [subject, first]) => {
                self.match_labels(site, &subject.reference()?, first.number()?)
            }
            ("java/lang/invoke/StringConcatFactory", ..) => self.concatenate(site, &arguments),
            ("java/lang/runtime/ObjectMethods", ..) => {
                self.refuse_unusable_class("java/lang/String").and_then(|()| invalid())
            }
            _ if !site.has_bootstrap() => refuse(
                "the JVM does not give the bootstrap methods of a hidden class, or of what an agent has changed",
                "move the lambda or the string concatenation to an ordinary class",
            ),
            (class, ..) => refuse(format!("a kernel cannot use invokedynamic with {}", dotted(class)), ""),
        }
    }

    fn make_lambda(&mut self, site: &CallSite, captured: Vec<Java>) -> Result<Java> {
        let [
            Constant::MethodType(descriptor),
            Constant::Method(invocation, target),
            Constant::MethodType(instantiated),
            extras @ ..,
        ] = &site.arguments[..]
        else {
            return invalid();
        };
        let (host, method, at) = self.place();
        let name = format!("{}$$Lambda${method}${at}", self.linker().class(host)?.name);
        let class = self.linker().define(host, name.as_str().into(), || {
            let fields = parameters(&site.descriptor).zip(1..).map(|(ty, n)| (format!("arg${n}").into(), ty.into()));
            let lambda = Lambda {
                interface: class_name(result(&site.descriptor)).into(),
                method: site.name.clone(),
                descriptor: descriptor.clone(),
                instantiated: instantiated.clone(),
                invocation: *invocation,
                target: target.clone(),
            };
            let mut class = Class::of_lambda(&name, fields, lambda);
            class.interfaces.extend(markers(extras));
            class
        });
        Ok(self.immutable(class, captured)?.into())
    }

    /// Does what the JVM's own class for a lambda does: passes on the captured values and the arguments.
    pub(crate) fn run_lambda(&mut self, method: &Declared, arguments: Vec<Java>) -> Result<Java> {
        let (Some(lambda), Some((this, given))) = (&method.class.lambda, arguments.split_first()) else {
            return invalid();
        };
        let passed = self.lambda_arguments(method, lambda, &this.reference()?, given)?;
        let value = self.call(lambda.invocation, &lambda.target, passed)?;
        let made = format!("L{};", lambda.target.class);
        let returned = if lambda.invocation == Invocation::New { &made } else { result(&lambda.target.descriptor) };
        match result(&lambda.instantiated) {
            "V" => Ok(Java::Nothing),
            wanted => self.adapt(value, returned, wanted),
        }
    }

    fn lambda_arguments(
        &mut self,
        method: &Declared,
        lambda: &Lambda,
        this: &Reference,
        given: &[Java],
    ) -> Result<Vec<Java>> {
        let layout = self.linker().layout(method.owner)?;
        let mut passed = layout.iter().map(|field| self.read_field(this, field)).collect::<Result<Vec<_>>>()?;
        let receiver = format!("L{};", lambda.target.class);
        let has_receiver = matches!(lambda.invocation, Invocation::Virtual | Invocation::Special);
        let wanted = has_receiver.then_some(&*receiver).into_iter().chain(parameters(&lambda.target.descriptor));
        let types = parameters(&lambda.descriptor).zip(parameters(&lambda.instantiated)).zip(wanted.skip(passed.len()));
        for (value, ((erased, declared), wanted)) in given.iter().zip(types) {
            let value = self.adapt(value.clone(), erased, declared)?;
            let both_objects = Primitive::of(declared).or(Primitive::of(wanted)).is_none();
            passed.push(if both_objects { value } else { self.adapt(value, declared, wanted)? });
        }
        Ok(passed)
    }

    /// Widens, boxes, unboxes or casts, from the type with one descriptor to that with another.
    fn adapt(&mut self, value: Java, from: &str, to: &str) -> Result<Java> {
        match (Primitive::of(from), Primitive::of(to)) {
            _ if from == to => Ok(value),
            (Some(_), Some(to)) if to.computed() == Type::I32 => Ok(value),
            (Some(_), Some(to)) => Ok(self.convert(value.number()?, to, false).into()),
            (Some(from), None) => self.boxed(from, value),
            (None, Some(to)) => {
                let inside = Primitive::in_box(class_name(from)).unwrap_or(to);
                let boxed = self.cast(&value.reference()?, &inside.box_class().into())?;
                let value = self.get_field(&boxed, &Member::new(inside.box_class(), "value", inside.descriptor()))?;
                self.adapt(value, inside.descriptor(), to.descriptor())
            }
            (None, None) => Ok(self.cast(&value.reference()?, &class_name(to).into())?.into()),
        }
    }

    fn record_equals(&mut self, site: &CallSite, this: &Reference, other: &Reference) -> Result<Java> {
        let Some(Constant::Class(record)) = site.arguments.first() else { return invalid() };
        let (alike, otherwise) = (self.is_instance(other, record)?, self.bool(true));
        self.fork(vec![(alike, true), (otherwise, false)], &mut |translator, alike| {
            let mut equal = translator.bool(alike);
            for field in components(site).filter(|_| alike) {
                let other = translator.cast(other, record)?;
                let pair = vec![translator.get_field(this, field)?, translator.get_field(&other, field)?];
                let (method, when_equal) = match Primitive::of(&field.descriptor) {
                    Some(of) => (Member::new(of.box_class(), "compare", &format!("({0}{0})I", of.descriptor())), 0),
                    None => (Member::new("java/util/Objects", "equals", &format!("(L{OBJECT};L{OBJECT};)Z")), 1),
                };
                let answer = translator.call_static(&method, pair)?.number()?;
                let same = translator.ir().compare_imm(Predicate::Eq, answer, when_equal);
                equal = translator.ir().binary(BinaryOp::And, equal, same);
            }
            Ok(translator.boolean(equal).into())
        })
    }

    fn record_hash(&mut self, site: &CallSite, this: &Reference) -> Result<Java> {
        let mut hash = self.int(0);
        for field in components(site) {
            let method = match Primitive::of(&field.descriptor) {
                Some(of) => Member::new(of.box_class(), "hashCode", &format!("({})I", of.descriptor())),
                None => Member::new("java/util/Objects", "hashCode", &format!("(L{OBJECT};)I")),
            };
            let value = self.get_field(this, field)?;
            let part = self.call_static(&method, vec![value])?.number()?;
            let scaled = self.ir().binary_imm(BinaryOp::Mul, hash, 31);
            hash = self.ir().binary(BinaryOp::Add, scaled, part);
        }
        Ok(hash.into())
    }

    /// A pattern switch: the first label from `first` on that matches, their count if none does, or -1 for null.
    fn match_labels(&mut self, site: &CallSite, subject: &Reference, first: Value) -> Result<Java> {
        let mut options = vec![(self.is_null(subject), self.int(-1).into())];
        for (label, index) in site.arguments.iter().zip(0..) {
            let matches = self.matches_label(site, subject, label)?;
            let tried = self.ir().compare_imm(Predicate::SLe, first, index.into());
            options.push((self.ir().binary(BinaryOp::And, tried, matches), self.int(index).into()));
        }
        options.push((self.bool(true), self.int(site.arguments.len() as i32).into()));
        self.choose(options)
    }

    fn matches_label(&mut self, site: &CallSite, subject: &Reference, label: &Constant) -> Result<Value> {
        let declared = parameters(&site.descriptor).next().map(class_name).unwrap_or_default();
        let (class, name) = match label {
            Constant::Class(class) => return self.is_instance(subject, class),
            Constant::Number(Type::I32, bits) => {
                if let Some(inside) = Primitive::in_box(declared) {
                    let field = Member::new(declared, "value", inside.descriptor());
                    let (null, otherwise) = (self.is_null(subject), self.bool(true));
                    let mut unbox = |this: &mut Self, null| {
                        if null { Ok(this.int(0).into()) } else { this.get_field(subject, &field) }
                    };
                    let value = self.fork(vec![(null, true), (otherwise, false)], &mut unbox)?.number()?;
                    return Ok(self.ir().compare_imm(Predicate::Eq, value, *bits as i64));
                }
                return invalid();
            }
            Constant::Text(name) if &*site.name == "enumSwitch" => (declared.to_owned(), name),
            // An EnumDesc, made of a ClassDesc and a name.
            Constant::Dynamic(constant) => match &constant.arguments[..] {
                [_, Constant::Dynamic(class), Constant::Text(name)] => {
                    (described_class(class)?.replace('.', "/"), name)
                }
                _ => return invalid(),
            },
            Constant::Text(text) => {
                let equals = Member::new(STRING, "equals", "(Ljava/lang/Object;)Z");
                let pair = vec![self.reference(Referent::Text(text.clone())).into(), subject.clone().into()];
                let equal = self.call(Invocation::Virtual, &equals, pair)?.number()?;
                return Ok(self.ir().compare_imm(Predicate::Ne, equal, 0));
            }
            _ => return refuse("a kernel cannot switch on this kind of constant", "test it with if"),
        };
        let constant = self.get_static(&Member::new(&class, name, &format!("L{class};")))?;
        self.is_same(subject, &constant.reference()?)
    }
}

fn components(site: &CallSite) -> impl Iterator<Item = &Member> {
    site.arguments.iter().filter_map(|argument| if let Constant::Field(field) = argument { Some(field) } else { None })
}

fn described_class(description: &CallSite) -> Result<&Name> {
    if let [_, Constant::Text(name)] = &description.arguments[..] { Ok(name) } else { invalid() }
}
