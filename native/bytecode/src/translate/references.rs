//! What can be asked of any reference: whether it is null, its class, and its identity.

use zonda_ir::{BinaryOp, Predicate, Type, Value};

use super::value::{Array, Case, Home, Java, Reference, Referent};
use super::{Result, Stop, Translator, invalid, refuse};
use crate::class::dotted;
use crate::{Aspect, ClassId, Member, Message, Name, Primitive};

impl Reference {
    pub(crate) fn options(&self) -> Vec<(Value, &Referent)> {
        self.cases().iter().map(|case| (case.when, &case.referent)).collect()
    }
}

impl Translator<'_, '_> {
    /// Whether one of the cases holds.
    pub(crate) fn any(&mut self, cases: &[Case]) -> Value {
        let never = self.bool(false);
        cases.iter().fold(never, |any, case| self.ir().binary(BinaryOp::Or, any, case.when))
    }

    /// The reference, once only these of its cases can hold.
    pub(crate) fn narrowed(&mut self, cases: Vec<Case>) -> Result<Reference> {
        if cases.is_empty() { Err(Stop::Unreachable) } else { Ok(Reference::of(cases, self.bool(true))) }
    }

    pub(crate) fn is_null(&mut self, reference: &Reference) -> Value {
        let null = reference.cases().iter().find(|case| case.referent.is_null());
        null.map_or_else(|| self.bool(false), |case| case.when)
    }

    /// Throws if the reference is null.
    pub(crate) fn non_null(&mut self, reference: &Reference) -> Result<Reference> {
        if !reference.cases().iter().any(|case| case.referent.is_null()) {
            return Ok(reference.clone());
        }
        let null = self.is_null(reference);
        let present = self.not(null);
        self.check(present, "java.lang.NullPointerException", Message::None, &[])?;
        self.narrowed(reference.cases().iter().filter(|case| !case.referent.is_null()).cloned().collect())
    }

    pub(crate) fn class_of(&mut self, referent: &Referent) -> Result<ClassId> {
        Ok(match referent {
            Referent::Null => return invalid(),
            Referent::Object(id) => self.state.objects[id].class,
            Referent::Frozen(class, _) | Referent::Hosted(class, ..) | Referent::Captured { class, .. } => *class,
            Referent::Placed { class, .. } | Referent::Pooled { class, .. } => *class,
            Referent::Array(array) => self.linker().known(&format!("[{}", array.element.descriptor()))?,
            Referent::Probes => self.linker().known("[Z")?,
            Referent::Text(_) => self.linker().known("java/lang/String")?,
            Referent::Class(_) => self.linker().known("java/lang/Class")?,
        })
    }

    /// The cases that are null or an instance of the class, and the others.
    pub(crate) fn by_class(&mut self, reference: &Reference, class: ClassId) -> Result<(Vec<Case>, Vec<Case>)> {
        let (mut fitting, mut others) = (Vec::new(), Vec::new());
        for case in reference.cases() {
            let fits = case.referent.is_null() || {
                let own = self.class_of(&case.referent)?;
                self.linker().is_subtype(own, class)?
            };
            if fits { &mut fitting } else { &mut others }.push(case.clone());
        }
        Ok((fitting, others))
    }

    pub(crate) fn is_instance(&mut self, reference: &Reference, class: &Name) -> Result<Value> {
        self.refuse_unknown_null(reference)?;
        let class = self.find_class(class)?;
        let (mut fitting, mut others) = self.by_class(reference, class)?;
        others.extend(fitting.extract_if(.., |case| case.referent.is_null()));
        if fitting.is_empty() {
            return Ok(self.bool(false));
        }
        // Put this way, it tells the optimiser that a cast which follows cannot fail.
        let other = self.any(&others);
        Ok(self.not(other))
    }

    pub(crate) fn cast(&mut self, reference: &Reference, name: &Name) -> Result<Reference> {
        let class = self.find_class(name)?;
        let (fitting, others) = self.by_class(reference, class)?;
        for case in others {
            let own = self.class_of(&case.referent)?;
            let own = dotted(&self.linker().class(own)?.name);
            let message = Message::Constant(format!("class {own} cannot be cast to class {}", dotted(name)));
            let fits = self.not(case.when);
            self.check(fits, "java.lang.ClassCastException", message, &[])?;
        }
        self.narrowed(fitting)
    }

    /// `a == b`.
    pub(crate) fn is_same(&mut self, a: &Reference, b: &Reference) -> Result<Value> {
        self.refuse_unknown_null(a).and(self.refuse_unknown_null(b))?;
        let mut same = self.bool(false);
        for (a, b) in a.cases().iter().flat_map(|a| b.cases().iter().map(move |b| (a, b))) {
            let equal = self.is_same_referent(&a.referent, &b.referent)?;
            let both = self.ir().binary(BinaryOp::And, a.when, b.when);
            let both = self.ir().binary(BinaryOp::And, both, equal);
            same = self.ir().binary(BinaryOp::Or, same, both);
        }
        Ok(same)
    }

    fn is_same_referent(&mut self, a: &Referent, b: &Referent) -> Result<Value> {
        if a.is_null() || b.is_null() {
            return Ok(self.bool(a.is_null() && b.is_null()));
        }
        let class = self.class_of(a)?;
        if class != self.class_of(b)? {
            return Ok(self.bool(false));
        }
        let description = self.linker().class(class)?;
        if description.is_enum {
            return self.has_equal_field(a, b, &Member::new("java/lang/Enum", "ordinal", "I")).map(|found| found.0);
        }
        self.refuse_stand_in(a)?;
        self.refuse_stand_in(b)?;
        let fallbacks = &mut self.session.fallbacks;
        if fallbacks.placement.copied.contains(&class) && fallbacks.identity.insert(class) {
            return Err(Stop::Restart);
        }
        let same = match (a, b) {
            (Referent::Frozen(..), _) | (_, Referent::Frozen(..)) => {
                return if self.session.fallbacks.identity.insert(class) { Err(Stop::Restart) } else { invalid() };
            }
            (Referent::Object(a), Referent::Object(b)) => self.bool(a == b),
            (Referent::Class(a), Referent::Class(b)) => self.bool(a == b),
            (Referent::Text(a), Referent::Text(b)) => self.bool(a == b),
            (Referent::Captured { node: a, row: i, .. }, Referent::Captured { node: b, row: j, .. }) => {
                self.is_same_captured((*a, *i), (*b, *j))?
            }
            (Referent::Text(text), other @ Referent::Captured { .. })
            | (other @ Referent::Captured { .. }, Referent::Text(text)) => {
                let node = self.text_node(text)?;
                self.is_same_referent(&Referent::Captured { node, class, row: None }, other)?
            }
            (&Referent::Placed { address: a, .. }, &Referent::Placed { address: b, .. })
            | (
                &Referent::Array(Array { home: Home::Arena, place: a, .. }),
                &Referent::Array(Array { home: Home::Arena, place: b, .. }),
            ) => self.ir().compare(Predicate::Eq, a, b),
            (Referent::Placed { .. } | Referent::Array(Array { home: Home::Arena, .. }), _)
            | (_, Referent::Placed { .. } | Referent::Array(Array { home: Home::Arena, .. })) => self.bool(false),
            (&Referent::Pooled { row, .. } | &Referent::Array(Array { home: Home::Pool, place: row, .. }), other)
            | (other, &Referent::Pooled { row, .. } | &Referent::Array(Array { home: Home::Pool, place: row, .. })) => {
                self.has_row(other, row)?
            }
            (Referent::Array(a), Referent::Array(b)) if self.ty(a.pointer) == self.ty(b.pointer) => {
                if self.ty(a.pointer) != Type::GLOBAL_PTR {
                    self.ir().compare(Predicate::Eq, a.pointer, b.pointer)
                } else if std::mem::replace(&mut self.session.fallbacks.array_identity, true) {
                    self.ir().compare(Predicate::Eq, a.identity, b.identity)
                } else {
                    return Err(Stop::Restart);
                }
            }
            (Referent::Object(_) | Referent::Array(_), _) | (_, Referent::Object(_) | Referent::Array(_)) => {
                self.bool(false)
            }
            _ => {
                let reason = format!("a kernel cannot compare these objects of {} with ==", dotted(&description.name));
                return refuse(reason, "compare them before the launch, and capture the boolean");
            }
        };
        match Primitive::in_box(&description.name) {
            Some(primitive)
                if primitive.computed().is_int()
                    && [a, b].iter().any(|it| it.object().is_some() || it.is_in_memory()) =>
            {
                let cached = self.is_same_cached_box(a, b, primitive)?;
                Ok(self.ir().binary(BinaryOp::Or, same, cached))
            }
            _ => Ok(same),
        }
    }

    /// Whether it is the object that has this row in the pool, among those of its class.
    fn has_row(&mut self, referent: &Referent, row: Value) -> Result<Value> {
        let own = match *referent {
            Referent::Object(id) => self.row_of_copy(id),
            Referent::Array(array) if self.ty(array.pointer) != Type::GLOBAL_PTR => None,
            _ => self.publish(referent)?.map(|found| found.1),
        };
        Ok(match own {
            Some(own) => self.ir().compare(Predicate::Eq, own, row),
            None => self.bool(false),
        })
    }

    fn is_same_captured(&mut self, a: (usize, Option<Value>), b: (usize, Option<Value>)) -> Result<Value> {
        let constant = [a.0, b.0].iter().all(|&node| self.session.captures.nodes[node].constant);
        let mut identity = |(node, row)| match constant {
            true => self.datum_now(node, Aspect::Identity),
            false => self.datum_at_launch(node, Aspect::Identity, row),
        };
        let (a, b) = (identity(a)?, identity(b)?);
        Ok(self.ir().compare(Predicate::Eq, a, b))
    }

    /// Boxing gives one object for each value from -128 to 127.
    fn is_same_cached_box(&mut self, a: &Referent, b: &Referent, primitive: Primitive) -> Result<Value> {
        let (equal, value) =
            self.has_equal_field(a, b, &Member::new(primitive.box_class(), "value", primitive.descriptor()))?;
        let mut ir = self.ir();
        let shifted = ir.binary_imm(BinaryOp::Add, value, 128);
        let small = ir.compare_imm(Predicate::ULt, shifted, 256);
        Ok(ir.binary(BinaryOp::And, equal, small))
    }

    /// Also gives the first object's field.
    fn has_equal_field(&mut self, a: &Referent, b: &Referent, field: &Member) -> Result<(Value, Value)> {
        let mut read = |referent: &Referent| {
            let object = self.reference(referent.clone());
            self.get_field(&object, field).and_then(|value| Java::number(&value))
        };
        let (a, b) = (read(a)?, read(b)?);
        Ok((self.ir().compare(Predicate::Eq, a, b), a))
    }
}
