//! Control flow: sends lanes along edges, and picks the next block to run.

use zonda_ir::{BinaryOp, Block, Edge, Kernel, Op, Predicate, Scope, Terminator, Type, Value};

use super::guards::Guards;
use super::order::Waiting;
use super::shapes::Shape;
use super::{Emitter, lane_type, streams};
use crate::abi::field;
use crate::lir::{Access, Ty, Var};

impl Emitter<'_> {
    /// Runs the kernel for the lanes in `launched`, and goes on to `finished`.
    ///
    /// With `retry`, the body is a hasty one. Until it has changed any memory it deals only with the usual case, and
    /// leaves any other to the code at `retry`, which starts the vector again.
    pub(super) fn body(&mut self, retry: Option<Block>) {
        let (kernel, order) = (self.kernel, self.order);
        self.dispatches.clear();
        self.tiles.clear();
        self.retry = retry;
        self.values = vec![None; kernel.value_count()];
        self.masks = kernel.block_ids().map(|_| self.b.var(Ty::MASK)).collect();
        self.starts = kernel.block_ids().map(|block| self.b.add_block(order[block].cold)).collect();
        let in_memory = order.waits_in_memory(kernel);
        for &block in &order.blocks {
            for &value in kernel[block].params.iter().chain(&kernel[block].insts) {
                let ty = Ty { lane: lane_type(kernel.ty(value)), vector: self.shapes.of(value) == Shape::Varying };
                self.values[value.index()] = Some(self.b.var(ty));
            }
            for var in self.brought(block).into_iter().filter(|_| in_memory[order[block].place]) {
                let home = self.reserve(self.b.ty(var));
                self.homes.insert(var, home);
            }
        }

        if self.b.width() <= streams::MAX_WIDTH {
            for (inst, stream) in streams::find(kernel, self.shapes) {
                let tile = self.new_tile(inst);
                self.tiles.push((inst, stream, tile));
            }
        }

        self.b.assign(self.masks[Kernel::ENTRY.index()], self.launched);
        self.b.jump(self.starts[Kernel::ENTRY.index()]);
        let mut loops_end = 0;
        for &block in &order.blocks {
            let facts = &order[block];
            if let Some(end) = facts.end.filter(|_| block != Kernel::ENTRY && facts.place >= loops_end) {
                let has_effect = |&inner: &Block| kernel[inner].insts.iter().any(|&inst| kernel[inst].op.has_effect());
                self.retry
                    .take_if(|_| order.blocks[facts.place..end].iter().filter(|&&it| !order[it].cold).any(has_effect));
                loops_end = end;
            }
            self.in_loop = facts.place < loops_end;
            // A hasty body comes to a cold block only once it can no longer retry.
            if let Some(waiting) = facts.waiting.as_ref().filter(|_| !(facts.cold && self.retry.is_some())) {
                self.block(block, waiting);
            }
        }
    }

    /// Makes room in the frame, and gives its offset.
    pub(super) fn reserve(&mut self, ty: Ty) -> u32 {
        let bytes = self.b.saved_bytes(ty);
        let offset = self.frame_bytes.next_multiple_of(bytes.min(64));
        self.frame_bytes = offset + bytes;
        offset
    }

    /// The mask and the parameters of a block.
    fn brought(&self, block: Block) -> Vec<Var> {
        let params = self.kernel[block].params.iter().map(|&param| self.variable(param));
        std::iter::once(self.masks[block.index()]).chain(params).collect()
    }

    fn read(&mut self, var: Var) -> Var {
        self.homes.get(&var).map_or(var, |&home| self.b.restore(self.frame, home, self.b.ty(var)))
    }

    fn write(&mut self, var: Var, value: Var) {
        match self.homes.get(&var) {
            Some(&home) => {
                let value = if self.b.ty(var).vector { self.b.splat(value) } else { value };
                self.b.save(self.frame, home, value);
            }
            None => self.b.assign(var, value),
        }
    }

    fn block(&mut self, block: Block, waiting: &Waiting) {
        let (kernel, order) = (self.kernel, self.order);
        self.b.block = self.starts[block.index()];
        self.mask = self.masks[block.index()];
        let has_homes = self.homes.contains_key(&self.mask);
        for var in self.brought(block).into_iter().filter(|_| has_homes) {
            let value = self.read(var);
            self.b.assign(var, value);
        }
        if let Some(end) = order[block].end {
            // Paths that skip a block would otherwise seem to carry its values over from the last turn.
            for &inner in &order.blocks[order[block].place..end] {
                let results = kernel[inner].insts.iter().map(|&inst| self.variable(inst));
                let stale: Vec<_> = results.chain(self.brought(inner).into_iter().filter(|_| inner != block)).collect();
                stale.into_iter().for_each(|var| self.b.clear(var));
            }
        }
        for &inst in &kernel[block].insts {
            let is_barrier = matches!(kernel[inst].op, Op::Barrier(Scope::Group | Scope::Device));
            if is_barrier && kernel[block].insts.last() == Some(&inst) && kernel[block].terminator.edges().is_empty() {
                return self.last_barrier();
            }
            self.instruction(inst);
            if is_barrier {
                // Every lane is here, so an earlier mask that is still wanted has them all, and need not be saved.
                for earlier in order.blocks.iter().filter_map(|&later| order[later].same_lanes) {
                    if order[earlier].place <= order[block].place {
                        self.b.assign(self.masks[earlier.index()], self.launched);
                    }
                }
            }
            self.retry.take_if(|_| kernel[inst].op.has_effect());
        }

        match &kernel[block].terminator {
            Terminator::Return | Terminator::Yield(_) | Terminator::Throw { .. } => self.dispatch(waiting.clone()),
            Terminator::Jump(edge) => {
                if order[edge.target].end.is_some() && order[edge.target].place <= order[block].place {
                    if !order[edge.target].ends_soon {
                        self.poll_cancellation();
                    }
                } else {
                    for (.., tile) in self.tiles.iter().filter(|(_, stream, _)| stream.header == edge.target) {
                        self.b.clear(tile.next);
                        self.b.clear(tile.end);
                    }
                }
                self.follow(edge, waiting);
            }
            Terminator::Branch(condition, edges) if self.shapes.is_uniform(*condition) => {
                let condition = self.scalar(*condition);
                for (side, edge) in self.b.branch(condition).into_iter().zip(edges) {
                    self.b.block = side;
                    self.b.function[side].cold |= order[edge.target].cold;
                    self.follow(edge, waiting);
                }
            }
            Terminator::Branch(condition, edges) => self.diverge(block, *condition, edges, waiting),
        }
    }

    fn poll_cancellation(&mut self) {
        let flag = self.b.field(Type::I64, field!(cancel));
        let flag = self.b.load(Access { volatile: true, ..Access::at(flag, 0, 1) }, Ty::scalar(Type::I32));
        let cancelled = self.b.compare_imm(Predicate::Ne, flag, 0);
        self.b.leave_if(cancelled, true, self.failures[0]);
    }

    /// Sends all the running lanes along an edge.
    fn follow(&mut self, edge: &Edge, waiting: &Waiting) {
        self.pass_arguments(edge, waiting);
        self.send_all(edge.target, waiting);
    }

    fn send_all(&mut self, target: Block, waiting: &Waiting) {
        let mut waiting = waiting.clone();
        self.send(self.mask, target, true, &mut waiting);
        self.dispatch(waiting);
    }

    /// Gives the arguments to all running lanes. Those that do not take the edge get others before they arrive.
    fn pass_arguments(&mut self, edge: &Edge, waiting: &Waiting) {
        let merges = waiting.contains_key(&self.order[edge.target].place);
        for (&param, &arg) in self.kernel[edge.target].params.iter().zip(&edge.args) {
            let var = self.variable(param);
            let mut value = if self.b.ty(var).vector { self.operand(arg) } else { self.scalar(arg) };
            if merges {
                let others = self.read(var);
                value = self.b.select(self.mask, value, others);
            }
            self.write(var, value);
        }
    }

    fn send(&mut self, lanes: Var, target: Block, surely: bool, waiting: &mut Waiting) {
        if let Some(retry) = self.retry.filter(|_| self.order[target].cold) {
            let any = if surely { self.b.int(Type::Bool, 1) } else { self.b.any(lanes) };
            self.b.leave_if(any, true, retry);
            if !surely {
                return;
            }
        }
        let (facts, mask) = (&self.order[target], self.masks[target.index()]);
        let lanes = match facts.same_lanes {
            Some(earlier) => self.masks[earlier.index()],
            None if waiting.contains_key(&facts.place) => {
                let others = self.read(mask);
                self.b.binary(BinaryOp::Or, others, lanes)
            }
            None => lanes,
        };
        self.write(mask, lanes);
        self.order.arrive(waiting, target, surely);
    }

    fn diverge(&mut self, block: Block, condition: Value, edges: &[Edge; 2], waiting: &Waiting) {
        let order = self.order;
        let [(first_side, first), (_, second)] = order.ranked(edges);
        let (first_is_cold, second_is_cold) = (order[first.target].cold, order[second.target].cold);
        // Lanes whose counters are evenly spaced mostly leave a loop together.
        let counts = order[block].leaves_loop && self.shapes.is_decidable(condition, first_side);
        let second_is_rare = !first_is_cold && (second_is_cold || order[second.target].returns || counts);
        let was_cold = self.b.is_cold();
        if !second_is_rare {
            self.pass_arguments(second, waiting);
        }

        // Where one side is the rule, scalar tests can often show that every lane takes it.
        let usual = if second_is_rare { Some(first_side) } else { first_is_cold.then_some(!first_side) };
        if let Some(side) = usual.filter(|&side| !was_cold && self.shapes.is_decidable(condition, side)) {
            let (mut guards, otherwise) = (Guards::default(), self.b.add_block(true));
            self.guard_condition(condition, side, &mut guards);
            guards.conditions.iter().for_each(|&condition| self.b.leave_if(condition, false, otherwise));
            if second_is_rare {
                self.follow(first, waiting)
            } else {
                self.send_all(second.target, waiting)
            }
            self.b.block = otherwise;
            if let Some(retry) = self.retry.filter(|_| !self.in_loop || first_is_cold || second_is_cold) {
                return self.b.jump(retry);
            }
        }

        let holds = self.recompute(condition);
        let fails = self.b.not(holds);
        let sides = if first_side { [holds, fails] } else { [fails, holds] };
        let [to_first, to_second] = sides.map(|side| self.b.binary(BinaryOp::And, self.mask, side));
        if second_is_rare && !order[second.target].returns {
            let (any, split) = (self.b.any(to_second), self.b.add_block(true));
            self.b.leave_if(any, true, split);
            self.follow(first, waiting);
            self.b.block = split;
            self.pass_arguments(second, waiting);
        }
        let guarded_load = self.guarded_load(first.target, second.target);
        // The join must have its lanes whichever way they come, and keep the values of those that come straight.
        let rejoins = order[second.target].same_lanes.is_some() && !second_is_rare && !first_is_cold;
        let needs_no_lane = self.in_loop && rejoins && guarded_load.is_some_and(|load| self.is_one_masked_load(load));
        let any = if needs_no_lane { self.b.int(Type::Bool, 1) } else { self.b.any(to_first) };
        let [some, none] = self.b.branch(any);
        self.b.block = none;
        self.b.function[none].cold |= guarded_load.is_some();
        self.send_all(second.target, waiting);

        self.b.block = some;
        self.b.function[some].cold |= first_is_cold;
        self.pass_arguments(first, waiting);
        let mut waiting = waiting.clone();
        self.send(to_first, first.target, true, &mut waiting);
        self.send(to_second, second.target, false, &mut waiting);
        self.dispatch(waiting);
    }

    /// Some lane nearly always wants such a load, and a jump round the other side would cost more than the load does.
    fn guarded_load(&self, block: Block, join: Block) -> Option<Value> {
        let (&[only], Terminator::Jump(edge)) = (&self.kernel[block].insts[..], &self.kernel[block].terminator) else {
            return None;
        };
        (matches!(self.kernel[only].op, Op::Load { .. }) && edge.target == join).then_some(only)
    }

    /// Such a load does no harm with an empty mask.
    fn is_one_masked_load(&self, load: Value) -> bool {
        let Op::Load { pointer, volatile: false, .. } = self.kernel[load].op else { return false };
        let bytes = self.kernel.ty(load).bytes();
        self.kernel.ty(pointer) == Type::GLOBAL_PTR
            && self.shapes.of(pointer) == Shape::Linear(bytes.into())
            && self.b.generator.masks_accesses(bytes as u8)
    }

    /// Goes to the first block that lanes wait at.
    fn dispatch(&mut self, mut waiting: Waiting) {
        loop {
            let key = (waiting.clone(), self.b.is_cold());
            let Some((place, surely)) = waiting.pop_first() else { return self.b.jump(self.finished) };
            let block = self.order.blocks[place];
            if surely {
                return self.start(block, &waiting);
            }
            if let Some(&known) = self.dispatches.get(&key) {
                return self.b.jump(known);
            }
            let test = self.b.add_next();
            self.dispatches.insert(key, test);
            self.b.enter(test);
            let lanes = self.read(self.masks[block.index()]);
            let any = self.b.any(lanes);
            let [some, none] = self.b.branch(any);
            self.b.block = some;
            self.b.function[some].cold |= self.order[block].cold;
            self.start(block, &waiting);
            self.b.block = none;
        }
    }

    /// Goes to `block`, which may expect lanes to be waiting in more places than they are on this path.
    fn start(&mut self, block: Block, waiting: &Waiting) {
        let order = self.order;
        let expected = order[block].waiting.as_ref().expect("the order has followed every path");
        for empty in expected.keys().filter(|place| !waiting.contains_key(place)).map(|&place| order.blocks[place]) {
            let vars = self.brought(empty);
            for &var in if self.homes.contains_key(&vars[0]) { &vars[..1] } else { &vars } {
                let zero = self.b.function.bits(self.b.ty(var), 0);
                self.write(var, zero);
            }
        }
        self.b.jump(self.starts[block.index()]);
    }
}
