//! Completes the code that the JVM runs from class files, each of which may be of another version of the class.

use noak::AccessFlags;
use rustc_hash::FxHashSet;

use super::code::{Code, Constant, Instruction, Relation};
use super::descriptor::{parameters, slots};
use super::{Class, Method};
use crate::CompileError;

pub struct Versions {
    /// What the JVM shows to agents. It has no annotations on variables, and agents may have changed it on its way.
    pub shown: Option<Class>,
    /// What the loader has as a resource.
    pub resource: Option<Class>,
}

impl Versions {
    /// Gives the members of `class` their annotations.
    pub fn annotate(&self, class: &mut Class) {
        let Some(whole) = self.resource.as_ref().or(self.shown.as_ref()) else { return };
        for field in &mut class.fields {
            field.specialized = whole.fields.iter().any(|other| other.specialized && other.name == field.name);
        }
        for method in &mut class.methods {
            let other = whole.method(&method.name, &method.descriptor);
            method.replaces = other.and_then(|index| whole.methods[index].replaces.clone());
        }
    }

    /// The fullest form of a method that does what `running` does.
    pub fn complete(&self, method: &Method, running: Code) -> Result<Code, CompileError> {
        let receiver = usize::from(!method.flags.contains(AccessFlags::STATIC));
        let argument_slots = receiver + parameters(&method.descriptor).map(slots).sum::<usize>();
        let like = |known: &Code, class: &Option<Class>| {
            let class = class.as_ref()?;
            let code = class.decode(class.method(&method.name, &method.descriptor)?).ok()??;
            agree(known, &code, argument_slots).then_some(code)
        };
        let shown = like(&running, &self.shown);
        match (like(shown.as_ref().unwrap_or(&running), &self.resource), shown) {
            (Some(resource), _) => Ok(resource),
            (None, Some(shown)) => Ok(Code { marks: None, ..shown }),
            (None, None) if !running.flow.handler_starts().is_empty() => Err(CompileError::unsupported(
                format!("the JVM does not give the handlers of {}, whose class is hidden or changed", method.name),
                "move the try statement to an ordinary class",
            )),
            (None, None) => Ok(Code { marks: None, ..running }),
        }
    }
}

/// Whether `other` does what `known` does, but for the probes with which JaCoCo measures coverage. Those add a variable,
/// and turn branches round. So the two are walked side by side, and their variables are paired on the way.
fn agree(known: &Code, other: &Code, argument_slots: usize) -> bool {
    use Instruction::*;
    let (a, b) = (Unprobed::new(known), Unprobed::new(other));
    let mut pairs = Vec::from_iter((0..argument_slots).map(|slot| (slot, slot)));
    let mut paired = |pair: (usize, usize)| match pairs.iter().find(|known| known.0 == pair.0 || known.1 == pair.1) {
        Some(&known) => known == pair,
        None => {
            pairs.push(pair);
            true
        }
    };
    let (these, those) = (known.flow.handler_starts(), other.flow.handler_starts());
    let classes = |code: &Code, at| Vec::from_iter(code.covering(at).map(|handler| handler.class.clone()));
    if these.len() != those.len() {
        return false;
    }
    let mut pending = Vec::from_iter(these.into_iter().zip(those).chain([(a.start, b.start)]));
    let mut seen = FxHashSet::default();
    while let Some((i, j)) = pending.pop() {
        let (Some(i), Some(j)) = (a.next_from(i), b.next_from(j)) else { return false };
        if !seen.insert((i, j)) {
            continue;
        }
        let same = match (&a.code[i], &b.code[j]) {
            // The kernel is refused if it gets here.
            (_, Unsupported(_)) => continue,
            // What the JVM runs comes without its table of handlers.
            (x, _) if x.may_throw() && !known.handlers.is_empty() && classes(known, i) != classes(other, j) => false,
            (x @ (Return { .. } | Throw), y) if x == y => continue,
            (&If(r, x, t), &If(s, y, u)) if x == y && (r == s || r == opposite(s)) => {
                pending.extend(if r == s { [(i + 1, j + 1), (t, u)] } else { [(i + 1, u), (t, j + 1)] });
                continue;
            }
            (Switch(x, t), Switch(y, u)) if x.iter().map(|case| case.0).eq(y.iter().map(|case| case.0)) => {
                pending.extend(x.iter().zip(y).map(|(x, y)| (x.1, y.1)).chain([(*t, *u)]));
                continue;
            }
            (&Load(x), &Load(y)) | (&Store(x), &Store(y)) => paired((x, y)),
            (&Increment(x, m), &Increment(y, n)) => m == n && paired((x, y)),
            (InvokeDynamic(x), InvokeDynamic(y)) if !x.has_bootstrap() => {
                (&x.name, &x.descriptor) == (&y.name, &y.descriptor)
            }
            (x, y) => x == y,
        };
        if !same {
            return false;
        }
        pending.push((i + 1, j + 1));
    }
    true
}

fn opposite(relation: Relation) -> Relation {
    match relation {
        Relation::Equal => Relation::NotEqual,
        Relation::NotEqual => Relation::Equal,
        Relation::Less => Relation::GreaterOrEqual,
        Relation::LessOrEqual => Relation::Greater,
        Relation::Greater => Relation::LessOrEqual,
        Relation::GreaterOrEqual => Relation::Less,
    }
}

struct Unprobed<'c> {
    code: &'c [Instruction],
    start: usize,
    /// The variable that holds JaCoCo's array.
    probes: Option<usize>,
}

impl<'c> Unprobed<'c> {
    fn new(code: &'c Code) -> Unprobed<'c> {
        let code = &code.instructions[..];
        let (start, probes) = match *code {
            [Instruction::Invoke(_, ref method), Instruction::Store(slot), ..] if &*method.name == "$jacocoInit" => {
                (2, Some(slot))
            }
            [
                Instruction::Constant(Constant::Dynamic(ref site)),
                Instruction::Cast(_),
                Instruction::Store(slot),
                ..,
            ] if &*site.name == "$jacocoData" => (3, Some(slot)),
            _ => (0, None),
        };
        Unprobed { code, start, probes }
    }

    /// The first instruction from `at` on that is neither a jump nor part of a probe.
    fn next_from(&self, mut at: usize) -> Option<usize> {
        use Instruction::*;
        for _ in 0..self.code.len() {
            at = match *self.code.get(at..)? {
                [Goto(target), ..] => target,
                [Load(slot), Constant(_), Constant(_), StoreElement, ..] if self.probes == Some(slot) => at + 4,
                [] => return None,
                _ => return Some(at),
            };
        }
        None
    }
}
