//! Merges the states of paths that meet.
//!
//! The merged state starts as the first path's, and is widened until it covers each of the others: a number that
//! differs becomes a block parameter, and a reference gains cases. The objects of each path are matched one to one
//! with those of the merged state, so that references which share an object go on sharing it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::{Block, Edge, Kernel, Terminator, Type, Value};

use super::value::{Case, Home, Java, ObjectId, Part, Reference, Referent, State};

/// The end of a path: a block that has no terminator yet, and the state there.
#[derive(Clone)]
pub struct Exit {
    pub block: Block,
    pub state: State,
}

pub struct Join {
    pub block: Block,
    pub state: State,
    /// Callers may hold the objects below this, so they keep their numbers.
    floor: ObjectId,
    /// At a loop's header: the objects from this one on are made by the loop.
    pub first_made: ObjectId,
    params: FxHashSet<Value>,
    /// For each path, its last block and its arguments. One that is left out is never looked at.
    edges: Vec<(Block, FxHashMap<Value, Value>)>,
}

impl Join {
    pub fn new(kernel: &mut Kernel, mut first: Exit, floor: ObjectId) -> Join {
        first.state.collect(floor);
        let edges = vec![(first.block, FxHashMap::default())];
        Join {
            block: kernel.add_block(),
            state: first.state,
            floor,
            first_made: 0,
            params: FxHashSet::default(),
            edges,
        }
    }

    /// Makes a parameter of `slot`, unless it is one. The paths so far give it the value that it had.
    fn vary(&mut self, kernel: &mut Kernel, slot: &mut Value) {
        if !self.params.contains(slot) {
            let param = self.add_param(kernel, kernel.ty(*slot));
            self.edges.iter_mut().for_each(|(_, arguments)| _ = arguments.insert(param, *slot));
            *slot = param;
        }
    }

    fn add_param(&mut self, kernel: &mut Kernel, ty: Type) -> Value {
        let param = kernel.add_param(self.block, ty);
        self.params.insert(param);
        param
    }

    /// Makes parameters of the numbers in `value`, which a loop is expected to change.
    pub fn expect_change(&mut self, kernel: &mut Kernel, value: &mut Java) {
        value.parts_mut(&mut |part| {
            if let Part::Datum(slot) = part {
                self.vary(kernel, slot);
            }
        });
    }

    /// Adds a path, which goes round a loop if `backward`. Says whether the merged state had to be widened.
    pub fn add(&mut self, kernel: &mut Kernel, next_object: &mut ObjectId, mut exit: Exit, backward: bool) -> bool {
        exit.state.collect(self.floor);
        let params = self.params.len();
        let mut merged = std::mem::take(&mut self.state);
        let mut path = Path {
            join: self,
            kernel,
            next_object,
            backward,
            incoming: &exit.state,
            shapes: merged.objects.iter().map(|(&id, object)| (id, (object.class, object.fields.len()))).collect(),
            matches: FxHashMap::default(),
            taken: FxHashSet::default(),
            pending: Vec::new(),
            arguments: FxHashMap::default(),
            widened: false,
        };
        path.merge_state(&mut merged);
        let Path { arguments, widened, .. } = path;
        self.state = merged;
        self.edges.push((exit.block, arguments));
        widened || self.params.len() > params
    }

    /// Keeps the way into a loop, and forgets the ways round it.
    pub fn forget_backward(&mut self) {
        self.edges.truncate(1);
    }

    /// Ends each path with its jump.
    pub fn connect(&self, kernel: &mut Kernel) {
        let params = kernel[self.block].params.clone();
        for (block, arguments) in &self.edges {
            let argument =
                |param| arguments.get(param).copied().unwrap_or_else(|| kernel.constant(kernel.ty(*param), 0));
            let args = params.iter().map(argument).collect();
            kernel[*block].terminator = Terminator::Jump(Edge { target: self.block, args, rare: false });
        }
    }
}

/// One path, while it is being added.
struct Path<'a> {
    join: &'a mut Join,
    kernel: &'a mut Kernel,
    next_object: &'a mut ObjectId,
    backward: bool,
    incoming: &'a State,
    /// The class and size of each object of the merged state.
    shapes: FxHashMap<ObjectId, (crate::ClassId, usize)>,
    /// From this path's objects to the merged state's.
    matches: FxHashMap<ObjectId, ObjectId>,
    taken: FxHashSet<ObjectId>,
    /// Matches whose fields are still to be merged.
    pending: Vec<(ObjectId, ObjectId)>,
    arguments: FxHashMap<Value, Value>,
    widened: bool,
}

impl Path<'_> {
    fn merge_state(&mut self, merged: &mut State) {
        let incoming = self.incoming;
        incoming.objects.range(..self.join.floor).for_each(|(&id, _)| _ = self.pair(id, id));
        // An object that stays in its variable keeps its number.
        for (slot, value) in merged.locals.iter().zip(&incoming.locals) {
            if let (Java::Reference(slot), Java::Reference(value)) = (slot, value) {
                for id in value.cases().iter().filter_map(|case| case.referent.object()) {
                    if !self.taken.contains(&id) && slot.cases().iter().any(|case| case.referent.object() == Some(id)) {
                        self.pair(id, id);
                    }
                }
            }
        }
        let slots = merged.locals.iter_mut().chain(&mut merged.stack);
        slots.zip(incoming.locals.iter().chain(&incoming.stack)).for_each(|(slot, value)| self.merge(slot, value));

        while let Some((own, id)) = self.pending.pop() {
            let object = &incoming.objects[&own];
            if let Some(slot) = merged.objects.get_mut(&id) {
                let slot = Rc::make_mut(slot);
                slot.stored |= object.stored;
                slot.fields.iter_mut().zip(&object.fields).for_each(|(slot, value)| self.merge(slot, value));
            } else {
                let mut object = (**object).clone();
                object.fields.iter_mut().for_each(|field| field.parts_mut(&mut |part| self.adopt(part)));
                merged.objects.insert(id, Rc::new(object));
                self.widened = true;
            }
        }
        for (id, object) in &mut merged.objects {
            if !self.taken.contains(id) {
                Rc::make_mut(object).fields.iter_mut().for_each(|field| field.parts_mut(&mut |part| self.lack(part)));
            }
        }
    }

    fn pair(&mut self, own: ObjectId, merged: ObjectId) -> ObjectId {
        self.matches.insert(own, merged);
        self.taken.insert(merged);
        self.pending.push((own, merged));
        merged
    }

    /// The merged state's object for one of this path's; if possible one that `slot` may point to already.
    fn counterpart(&mut self, own: ObjectId, slot: &[Case]) -> ObjectId {
        if let Some(&merged) = self.matches.get(&own) {
            return merged;
        }
        if own < self.join.floor {
            return own;
        }
        let object = &self.incoming.objects[&own];
        let shape = (object.class, object.fields.len());
        let free = slot.iter().filter_map(|case| case.referent.object()).filter(|id| {
            *id >= self.join.floor
                && !self.taken.contains(id)
                && self.shapes.get(id) == Some(&shape)
                && (self.backward || *id == own || !self.incoming.objects.contains_key(id))
        });
        let merged = match free.min_by_key(|id| (*id != own, self.incoming.objects.contains_key(id))) {
            Some(id) => id,
            None if !self.taken.contains(&own) => own,
            None => std::mem::replace(self.next_object, *self.next_object + 1),
        };
        self.pair(own, merged)
    }

    fn merge(&mut self, slot: &mut Java, value: &Java) {
        match (&mut *slot, value) {
            (Java::Number(slot), &Java::Number(value)) if self.kernel.ty(*slot) == self.kernel.ty(value) => {
                self.merge_number(slot, value);
            }
            (Java::Reference(slot), Java::Reference(value)) => self.merge_reference(slot, value),
            _ => *slot = Java::Nothing,
        }
    }

    fn merge_number(&mut self, slot: &mut Value, value: Value) {
        if *slot != value || self.join.params.contains(slot) {
            self.join.vary(self.kernel, slot);
            self.arguments.insert(*slot, value);
        }
    }

    fn merge_reference(&mut self, slot: &mut Reference, value: &Reference) {
        let never = self.kernel.constant(Type::Bool, 0);
        let cases = Rc::make_mut(&mut slot.0);
        let mut met = vec![false; cases.len()];
        for case in value.cases() {
            let renamed = case.referent.object().map(|own| Referent::Object(self.counterpart(own, cases)));
            let referent = renamed.as_ref().unwrap_or(&case.referent);
            let found = (0..met.len()).find(|&index| !met[index] && self.alike(&cases[index].referent, referent));
            let index = if let Some(index) = found {
                met[index] = true;
                self.merge_referent(&mut cases[index].referent, referent);
                index
            } else {
                let mut referent = referent.clone();
                if renamed.is_none() {
                    referent.parts_mut(&mut |part| self.adopt(part));
                }
                cases.push(Case { when: never, referent });
                self.widened = true;
                cases.len() - 1
            };
            self.merge_number(&mut cases[index].when, case.when);
        }
        for (case, _) in cases.iter_mut().zip(met).filter(|(_, met)| !met) {
            self.merge_number(&mut case.when, never);
            case.referent.parts_mut(&mut |part| self.lack(part));
        }
    }

    /// Whether one case can stand for both.
    fn alike(&self, a: &Referent, b: &Referent) -> bool {
        use Referent::*;
        match (a, b) {
            (Null, Null) | (Probes, Probes) => true,
            (Object(a), Object(b)) => a == b,
            (Frozen(a, _), Frozen(b, _)) | (Class(a), Class(b)) => a == b,
            (Placed { class: a, .. }, Placed { class: b, .. }) | (Pooled { class: a, .. }, Pooled { class: b, .. }) => {
                a == b
            }
            (Captured { node, class, .. }, Captured { node: other, class: its, .. }) => (node, class) == (other, its),
            (Array(a), Array(b)) => {
                (a.element, a.home) == (b.element, b.home) && self.kernel.ty(a.pointer) == self.kernel.ty(b.pointer)
            }
            (Text(a), Text(b)) => a == b,
            (Hosted(_, a, these), Hosted(_, b, those)) => a == b && these.len() == those.len(),
            _ => false,
        }
    }

    fn merge_referent(&mut self, slot: &mut Referent, value: &Referent) {
        match (slot, value) {
            (Referent::Frozen(_, slots), Referent::Frozen(_, values))
            | (Referent::Hosted(_, _, slots), Referent::Hosted(_, _, values)) => {
                slots.iter_mut().zip(values).for_each(|(slot, value)| self.merge(slot, value));
            }
            (Referent::Captured { row: Some(slot), .. }, Referent::Captured { row: Some(row), .. }) => {
                self.merge_number(slot, *row);
            }
            (Referent::Pooled { row: slot, .. }, Referent::Pooled { row, .. }) => self.merge_number(slot, *row),
            (Referent::Placed { address: slot, made: latest, .. }, &Referent::Placed { address, made, .. }) => {
                self.merge_number(slot, address);
                self.note_age(latest, made);
            }
            (Referent::Array(slot), Referent::Array(array)) => {
                self.merge_number(&mut slot.place, array.place);
                self.merge_number(&mut slot.pointer, array.pointer);
                self.merge_number(&mut slot.length, array.length);
                self.merge_number(&mut slot.identity, array.identity);
                match array.home {
                    Home::Arena => self.note_age(&mut slot.made, array.made),
                    _ => {
                        self.widened |= array.made > slot.made;
                        slot.made = slot.made.max(array.made);
                    }
                }
            }
            _ => {}
        }
    }

    /// Each attempt at a loop makes its objects anew, so all that can matter of them is that the loop has made them.
    fn note_age(&mut self, latest: &mut ObjectId, made: ObjectId) {
        self.widened |= made >= self.join.first_made && *latest < self.join.first_made;
        *latest = made.max(*latest);
    }

    /// Takes over a part that only this path has.
    fn adopt(&mut self, part: Part) {
        match part {
            Part::Object(id) => *id = self.counterpart(*id, &[]),
            Part::Datum(value) | Part::Shape(value) => {
                if !self.kernel[*value].op.is_leaf() {
                    let param = self.join.add_param(self.kernel, self.kernel.ty(*value));
                    self.arguments.insert(param, std::mem::replace(value, param));
                }
            }
        }
    }

    /// Keeps a part that this path does not have, and so may not have computed.
    fn lack(&mut self, part: Part) {
        if let Part::Datum(value) | Part::Shape(value) = part
            && !self.backward
            && !self.kernel[*value].op.is_leaf()
        {
            self.join.vary(self.kernel, value);
        }
    }
}
