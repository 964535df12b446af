//! Passes a Java value between pieces of code that are translated apart, as a recursive method and its callers are.
//!
//! A channel has a variable for a number, or else for which of its forms a reference has. Each form has channels of its
//! own for its parts. The receiver has a case for every form that is ever sent.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use zonda_ir::{Predicate, Type, Value};

use super::packing::Kind;
use super::placement::nested_class;
use super::value::{Case, Java, Referent, Site};
use super::{Result, Stop, Translator, invalid, refuse};
use crate::{ClassId, Operation};

/// How deep the parts of a value may be nested.
const MAX_DEPTH: usize = 12;

#[derive(Clone, PartialEq)]
enum Form {
    Nothing,
    Number(Type),
    Packed(Kind),
    Frozen(ClassId),
    Hosted(ClassId, Arc<Operation>),
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub enum Purpose {
    /// With the class and the index of a method, and a position.
    Argument(ClassId, usize, usize),
    Result(ClassId, usize),
    Exception,
}

#[derive(Default)]
struct Channel {
    /// Each with the channels of its parts.
    forms: Vec<(Form, Vec<usize>)>,
    is_received: bool,
    /// Whether anything goes through it but one value from outside the recursion.
    varies: bool,
}

#[derive(Default)]
pub struct Channels {
    all: Vec<Channel>,
    named: FxHashMap<(Site, Purpose), usize>,
}

impl Channels {
    fn add(&mut self) -> usize {
        self.all.push(Channel::default());
        self.all.len() - 1
    }

    pub fn named(&mut self, site: Site, purpose: Purpose) -> usize {
        let channel = self.named.get(&(site, purpose)).copied().unwrap_or_else(|| self.add());
        *self.named.entry((site, purpose)).or_insert(channel)
    }
}

impl Translator<'_, '_> {
    fn channel_register(&mut self, channel: usize, ty: Type) -> Value {
        let register = self.channel_registers.get(&channel).copied().unwrap_or_else(|| self.register("passed", ty));
        *self.channel_registers.entry(channel).or_insert(register)
    }

    /// The index of a form, and the channels of its parts.
    fn form(&mut self, channel: usize, form: Form, parts: usize) -> (usize, Vec<usize>) {
        let channels = &mut self.session.learned.channels;
        let is_it = |known: &(Form, Vec<usize>)| known.0 == form && known.1.len() == parts;
        let index = channels.all[channel].forms.iter().position(is_it).unwrap_or_else(|| {
            let parts = (0..parts).map(|_| channels.add()).collect();
            channels.all[channel].forms.push((form, parts));
            self.session.stale |= channels.all[channel].is_received;
            channels.all[channel].forms.len() - 1
        });
        (index, channels.all[channel].forms[index].1.clone())
    }

    pub(super) fn send(&mut self, channel: usize, value: &Java) -> Result<()> {
        match nested_class(value, &mut Vec::new()) {
            Some(class) => self.place_nested(class),
            None => self.send_part(channel, value, 0),
        }
    }

    fn send_part(&mut self, channel: usize, value: &Java, depth: usize) -> Result<()> {
        let word = match *value {
            Java::Nothing => {
                self.form(channel, Form::Nothing, 0);
                return Ok(());
            }
            Java::Number(number) => {
                self.form(channel, Form::Number(self.ty(number)), 0);
                number
            }
            Java::Reference(_) if depth == MAX_DEPTH => {
                let reason = "a recursion builds a string or an exception from others, with no bound";
                return refuse(reason, "build it once, outside the recursion");
            }
            Java::Reference(ref reference) => {
                let mut tag = self.int(0);
                for case in reference.cases() {
                    let index = self.send_case(channel, case, depth)?;
                    let index = self.int(index as i32);
                    tag = self.ir().select(case.when, index, tag);
                }
                tag
            }
        };
        self.note_sent(channel, word);
        let register = self.channel_register(channel, self.ty(word));
        self.ir().store(register, word);
        Ok(())
    }

    /// What every call passes on as it is, such as an iteration's index, needs no stack and stays known to the optimiser.
    fn note_sent(&mut self, channel: usize, word: Value) {
        let is_leaf = self.kernel()[word].op.is_leaf();
        let Some(recursion) = &mut self.recursion else { return };
        let is_outer = is_leaf || word.index() < recursion.first_value;
        if !is_outer || *recursion.steady.entry(channel).or_insert(word) != word {
            let channel = &mut self.session.learned.channels.all[channel];
            self.session.stale |= !std::mem::replace(&mut channel.varies, true) && channel.is_received;
        }
    }

    fn send_case(&mut self, channel: usize, Case { when, referent }: &Case, depth: usize) -> Result<usize> {
        let (form, parts) = match referent {
            Referent::Frozen(class, fields) => (Form::Frozen(*class), fields.clone()),
            Referent::Hosted(class, operation, operands) => (Form::Hosted(*class, operation.clone()), operands.clone()),
            _ => {
                // The receiver may load an array's length by it, whichever case holds.
                let ((kind, number, _), zero) = (self.pack(referent)?, self.int(0));
                (Form::Packed(kind), vec![self.ir().select(*when, number, zero).into()])
            }
        };
        let (index, channels) = self.form(channel, form, parts.len());
        channels.into_iter().zip(&parts).try_for_each(|(channel, part)| self.send_part(channel, part, depth + 1))?;
        Ok(index)
    }

    /// Whether anything is sent. Code that is told no is translated again if that turns out wrong.
    pub(super) fn is_sent(&mut self, channel: usize) -> bool {
        let channel = &mut self.session.learned.channels.all[channel];
        channel.is_received = true;
        !channel.forms.is_empty()
    }

    pub(super) fn receive(&mut self, channel: usize) -> Result<Java> {
        if !self.is_sent(channel) {
            return Err(Stop::Unreachable);
        }
        let forms = self.session.learned.channels.all[channel].forms.clone();
        let ty = match forms[0].0 {
            Form::Nothing => return Ok(Java::Nothing),
            Form::Number(ty) => ty,
            _ => Type::I32,
        };
        let register = self.channel_register(channel, ty);
        let steady = self.recursion.as_ref().and_then(|recursion| recursion.steady.get(&channel).copied());
        let steady = steady.filter(|_| !self.session.learned.channels.all[channel].varies);
        let word = steady.unwrap_or_else(|| self.ir().load(ty, register));
        if let Form::Number(_) = forms[0].0 {
            return Ok(word.into());
        }
        let mut cases = Vec::new();
        for (index, (form, channels)) in forms.iter().enumerate() {
            let parts = channels.iter().map(|&channel| self.receive(channel)).collect::<Result<Vec<_>>>()?;
            let when = self.ir().compare_imm(Predicate::Eq, word, index as i64);
            let referent = match form {
                Form::Frozen(class) => Referent::Frozen(*class, parts),
                Form::Hosted(class, operation) => Referent::Hosted(*class, operation.clone(), parts),
                Form::Packed(kind) => {
                    let made = self.new_object_id();
                    self.unpack(kind, parts[0].number()?, made)?
                }
                Form::Nothing | Form::Number(_) => return invalid(),
            };
            cases.push(Case { when, referent });
        }
        Ok(self.narrowed(cases)?.into())
    }
}
