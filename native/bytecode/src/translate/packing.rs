//! References in the arena. Each is a `long`: a number, such as an address or a row, and above it what kind of thing
//! that number stands for. Code that loads one has a case for each kind that is ever stored in the same field.

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::{BinaryOp, Conversion, Predicate, Type, Value};

use super::placement::Store;
use super::value::{Case, Home, Java, ObjectId, Reference, Referent};
use super::{Result, Stop, Translator, refuse};
use crate::captures::intern;
use crate::{ClassId, Name, NodeId, Primitive};

/// All that is known of a referent but one `int`.
#[derive(Clone, PartialEq)]
pub enum Kind {
    Null,
    Text(Name),
    Class(ClassId),
    Probes,
    Captured(NodeId, ClassId),
    Placed(ClassId),
    Pooled(ClassId),
    /// A frozen object whose fields fit in the number, as a box's does.
    Small(ClassId),
}

/// A class and one of its fields; or, with 0, all elements of a class of arrays.
pub type Slot = (ClassId, usize);

#[derive(Default)]
pub struct Contents {
    /// Numbered from 1, since 0 is null.
    kinds: Vec<Kind>,
    stored: FxHashMap<Slot, Vec<usize>>,
    loaded: FxHashSet<Slot>,
}

impl Translator<'_, '_> {
    /// An `int`, with a tag above it.
    pub(super) fn tagged(&mut self, tag: usize, number: Value) -> Value {
        let low = self.ir().resize(number, Type::I64, false);
        self.ir().binary_imm(BinaryOp::Or, low, (tag as i64) << 32)
    }

    pub(super) fn untagged(&mut self, word: Value) -> (Value, Value) {
        let mut ir = self.ir();
        let high = ir.binary_imm(BinaryOp::LShr, word, 32);
        (ir.resize(high, Type::I32, false), ir.resize(word, Type::I32, false))
    }

    /// Tests a tag. Also gives the number where that holds and 0 elsewhere, so that it is safe to load by.
    pub(super) fn if_tagged(&mut self, (tag, number): (Value, Value), wanted: usize) -> (Value, Value) {
        let (when, zero) = (self.ir().compare_imm(Predicate::Eq, tag, wanted as i64), self.int(0));
        (when, self.ir().select(when, number, zero))
    }

    /// What to store in a slot for this reference.
    pub(super) fn packed_word(&mut self, slot: Slot, reference: &Reference) -> Result<Value> {
        let mut arm = |this: &mut Self, referent: &Referent| {
            let (kind, number, made) = this.pack(referent)?;
            if kind == Kind::Null {
                return Ok(this.ir().int(Type::I64, 0).into());
            }
            this.arena.linked = this.arena.linked.max(made);
            let contents = &mut this.session.learned.contents;
            let (index, stored) = (intern(&mut contents.kinds, kind), contents.stored.entry(slot).or_default());
            if !stored.contains(&index) {
                stored.push(index);
                this.session.stale |= contents.loaded.contains(&slot);
            }
            Ok(this.tagged(index + 1, number).into())
        };
        if reference.cases().iter().any(|case| matches!(case.referent, Referent::Frozen(..))) {
            // Only one that is stored should be copied.
            return self.fork(reference.options(), &mut arm)?.number();
        }
        let words = reference.cases().iter().map(|case| Ok((case.when, arm(self, &case.referent)?)));
        let words = words.collect::<Result<_>>()?;
        self.choose(words)?.number()
    }

    pub(super) fn load_packed(&mut self, slot: Slot, pointer: Value) -> Result<Java> {
        let contents = &mut self.session.learned.contents;
        contents.loaded.insert(slot);
        let stored = contents.stored.get(&slot).into_iter().flatten();
        let kinds = Vec::from_iter(stored.map(|&index| (index + 1, contents.kinds[index].clone())));
        let word = self.ir().load(Type::I64, pointer);
        let (word, mut cases) = (self.untagged(word), Vec::new());
        for (tag, kind) in [(0, Kind::Null)].into_iter().chain(kinds) {
            let (when, number) = self.if_tagged(word, tag);
            cases.push(Case { when, referent: self.unpack(&kind, number, 0)? });
        }
        Ok(self.narrowed(cases)?.into())
    }

    /// Also says when it was put in the arena, if it is there.
    pub(super) fn pack(&mut self, referent: &Referent) -> Result<(Kind, Value, ObjectId)> {
        let zero = self.int(0);
        let (kind, number) = match *referent {
            Referent::Null => (Kind::Null, zero),
            Referent::Text(ref text) => (Kind::Text(text.clone()), zero),
            Referent::Class(class) => (Kind::Class(class), zero),
            Referent::Probes => (Kind::Probes, zero),
            Referent::Captured { node, class, row } => (Kind::Captured(node, class), row.unwrap_or(zero)),
            Referent::Placed { class, address, .. } => (Kind::Placed(class), address),
            Referent::Pooled { class, row } => (Kind::Pooled(class), row),
            Referent::Frozen(class, ref fields) if self.stand_in(referent)?.is_none() => match fields[..] {
                [] => (Kind::Small(class), zero),
                [Java::Number(only)] if self.ty(only).bits() == 32 => (Kind::Small(class), self.ir().bits(only)),
                _ => {
                    self.session.fallbacks.placement.copied.insert(class);
                    let copy = self.place_object(class, fields)?;
                    return self.pack(&copy);
                }
            },
            Referent::Array(array) => {
                let class = self.class_of(referent)?;
                let kind = match array.home {
                    Home::Captured(node) => Kind::Captured(node, class),
                    Home::Arena => Kind::Placed(class),
                    Home::Pool => Kind::Pooled(class),
                    Home::Unknown
                        if self.ty(array.pointer) == Type::GLOBAL_PTR
                            && !self.session.fallbacks.placement.has_homes =>
                    {
                        self.session.fallbacks.placement.has_homes = true;
                        return Err(Stop::Restart);
                    }
                    Home::Unknown => return self.move_to(Store::Arena, referent),
                };
                (kind, array.place)
            }
            Referent::Hosted(..) => {
                return refuse("a kernel cannot keep the strings that it makes", "keep the numbers");
            }
            Referent::Object(_) | Referent::Frozen(..) => return self.move_to(Store::Arena, referent),
        };
        Ok((kind, number, referent.placed_at()))
    }

    pub(super) fn unpack(&mut self, kind: &Kind, number: Value, made: ObjectId) -> Result<Referent> {
        Ok(match *kind {
            Kind::Null => Referent::Null,
            Kind::Text(ref text) => Referent::Text(text.clone()),
            Kind::Class(class) => Referent::Class(class),
            Kind::Probes => Referent::Probes,
            Kind::Captured(node, class) => {
                let row = self.row_in(node, number);
                self.captured_object(node, row, class)?
            }
            Kind::Placed(class) => self.placed(class, number, None, made)?,
            Kind::Pooled(class) => self.pooled(class, number)?,
            Kind::Small(class) => {
                let layout = self.linker().layout(class)?;
                let types = layout.iter().filter_map(|field| Primitive::of(&field.field().descriptor));
                let field = |of: Primitive| self.ir().convert(Conversion::Bitcast, number, of.computed()).into();
                Referent::Frozen(class, types.map(field).collect())
            }
        })
    }
}
