//! Gives an iteration to a *team* of work-items, who share the turns of its innermost loops.
//!
//! Outside those loops, all members work out the same values, and only the first one writes.

mod balance;
mod cells;
mod folds;
mod members;
mod rounds;
mod rows;
mod shared;
mod stretches;
mod survey;

use rustc_hash::FxHashMap;
use zonda_ir::{BinaryOp, Builder, Copier, Edge, Kernel, Op, Predicate, Type, Value, passes};
use zonda_kernel::{Form, Function, Schedule};

use self::cells::Cells;
use self::members::Team;
use self::rounds::Rounds;
use self::rows::Rows;
use self::shared::Shared;
use self::stretches::Pace;
use super::grid;
use super::straight::only_if;
use crate::schedule::size_on_device;

/// Four neighbours are one wide load.
const WIDE: u32 = 4;
/// A relay has fewer hand-overs with longer runs, but its loads then lie further apart.
const MAX_RELAYED_RUN: u32 = 8;

/// A body whose innermost loops can all be shared.
pub struct Teaming {
    body: Function,
    loops: Vec<Shared>,
    pub traits: Vec<Traits>,
    pub rows: Rows,
    sub_group: u32,
    /// The other sizes that a team may ask for, each as its bit.
    larger_sub_groups: u32,
    cpu: bool,
    /// The stores and atomics outside the shared loops.
    effects: Vec<Value>,
    /// Whether members may use memory that others write, and so must wait for each other.
    needs_order: bool,
    /// Whether all iterations come to the places where a team works together, and as often.
    keeps_step: bool,
    throws: bool,
    starts_quietly: bool,
    /// What the first loop takes from before it, where that differs between iterations.
    inputs: Vec<Value>,
}

/// What a schedule is chosen by, for one loop.
#[derive(Clone, Copy)]
pub struct Traits {
    /// Whether its turns must be taken in order.
    pub relays: bool,
    /// Whether it walks along memory that neighbouring iterations are far from.
    pub walks: bool,
    /// Whether some other access of it leaps from turn to turn.
    pub leaps: bool,
    /// Whether each of its walks starts at a multiple of four elements.
    pub aligned: bool,
    /// Whether all iterations take the same number of turns.
    pub even: bool,
    /// Whether that number comes from memory.
    pub ragged: bool,
    pub nested: bool,
    pub stores: bool,
}

impl Teaming {
    pub fn sub_group(&self) -> u32 {
        self.sub_group
    }

    /// The sub-groups that such teams run in. A CPU makes a larger one of several registers.
    fn sub_group_for(&self, size: u32, across: u32) -> u32 {
        if across == 1 && self.larger_sub_groups & size != 0 { size } else { self.sub_group }
    }

    /// Whether teams of this size can be lowered, with so many iterations side by side.
    pub fn allows(&self, size: u32, across: u32) -> bool {
        let sub_group = self.sub_group_for(size, across);
        let (spans, relays) = (size * across > sub_group, self.traits.iter().any(|it| it.relays));
        let has_company = if spans { across > 1 } else { size < sub_group };
        let is_even = self.traits.iter().all(|it| it.even || !it.relays);
        // Where several teams meet at a group's barrier, none may leave.
        let can_pad = !self.throws;
        across <= sub_group && !(spans && relays) && (!has_company || self.keeps_step && is_even && (!spans || can_pad))
    }

    /// The size of group that such teams have, given the one that is wanted.
    pub fn group(&self, size: u32, across: u32, wanted: u32) -> u32 {
        let sub_group = self.sub_group_for(size, across);
        if size * across > sub_group { size * across } else { wanted.max(sub_group) }
    }

    /// Whether such teams can keep rows. One that is past the range skips loops, and would find its cells empty.
    pub fn can_keep(&self, size: u32, across: u32) -> bool {
        !self.rows.all.is_empty() && !self.pads(size, across)
    }

    fn pads(&self, size: u32, across: u32) -> bool {
        across > 1 && size * across > self.sub_group_for(size, across)
    }

    /// About how many instructions a member's turn of each loop has, in all.
    pub fn size(&self) -> usize {
        self.loops.iter().flat_map(|it| &it.steps).map(|step| size_on_device(&self.body.kernel[step.value()].op)).sum()
    }

    fn keeps(&self, index: usize, schedule: &Schedule) -> bool {
        schedule.inner.keep() > 0 && self.rows.are_used_by(&self.loops[index])
    }

    /// The loops that keep rows have the same.
    fn pace(&self, index: usize, schedule: &Schedule) -> Pace {
        let is_alike = |&other: &usize| other == index || self.keeps(index, schedule) && self.keeps(other, schedule);
        let run = (0..self.loops.len()).filter(is_alike).map(|it| self.run(it, schedule)).max().unwrap_or(1);
        let (turns, is_single) = (schedule.turns.max(1), self.traits[index].relays || self.cpu);
        Pace { runs: turns / run, run, last: if is_single { 1 } else { turns.min(WIDE) } }
    }

    /// How many neighbouring turns suit a loop.
    fn run(&self, index: usize, schedule: &Schedule) -> u32 {
        let turns = schedule.turns.max(1);
        match self.traits[index] {
            Traits { relays: true, walks: false, .. } => turns,
            Traits { relays: true, stores: true, .. } => turns.min(WIDE),
            Traits { relays: true, .. } => (turns / 2).clamp(turns.min(WIDE), MAX_RELAYED_RUN),
            Traits { aligned: true, walks: true, .. } if schedule.wide => turns.min(WIDE),
            _ => 1,
        }
    }

    pub fn entry_point(&self, schedule: &Schedule, [size, across]: [u32; 2], form: Form) -> Function {
        let (mut entry, sub_group) = (self.body.clone(), self.sub_group_for(size, across));
        let starts = self.loops.iter().map(|it| it.turn.counting.intercept(&mut entry.kernel, &it.blocks));
        let (starts, pads) = (Vec::from_iter(starts), self.pads(size, across));
        // A CPU's engine sees that an iteration is the same in all lanes only if each team is a row of the group.
        let row = if self.cpu && size * across == sub_group { sub_group } else { schedule.group };
        let group = [row, schedule.group / row];
        let Entered { team, is_live, indices } = enter(&mut entry, form, [size, across], (sub_group, group), pads);
        let cells = Cells::new(&mut entry.kernel, &self.rows, schedule.inner.keep());
        let wait_if = |ir: &mut Builder, is_needed: bool| {
            if is_needed {
                team.wait(ir);
            }
        };
        for (index, (shared, (before, initial))) in self.loops.iter().zip(starts).enumerate() {
            let (mut ir, outer) = (Builder::new(&mut entry.kernel, before), &Copier::default());
            let (counting, is_ordered) = (&shared.turn.counting, self.needs_order && shared.has_stores(ir.kernel));
            // The parts of an earlier total may not have been read yet.
            wait_if(&mut ir, is_ordered || self.traits[index].nested && size * across > sub_group);
            // A team past the range writes nothing.
            let is_wanted = if shared.has_stores(ir.kernel) { is_live } else { ir.bool(true) };
            let kept = self.keeps(index, schedule).then(|| (&cells, &self.rows.fills[index][..]));
            let (carried, has_failed) = Rounds { shared, team: &team, outer, initial: &initial, is_wanted, kept }
                .write(&mut ir, self.pace(index, schedule));
            if ir.kernel.as_const(has_failed) != Some(0) {
                throw_if(&mut ir, has_failed, shared, &team, &initial);
            }
            wait_if(&mut ir, is_ordered);
            let ended = counting.ended(&mut ir, outer, &initial, &carried);
            ir.jump(counting.header, &ended);
            counting.settle(&mut entry.kernel, counting.header, false);
        }
        passes::rewrite(&mut entry.kernel, |ir, inst| {
            let op = self.effects.contains(&inst).then(|| ir.kernel[inst].op.clone())?;
            let (is_first, ty) = (team.is_first(ir), ir.ty(inst));
            let writes = ir.binary(BinaryOp::And, is_first, is_live);
            wait_if(ir, self.needs_order);
            let unused = only_if(ir, writes, ty, |ir| ir.push(op, ty));
            wait_if(ir, self.needs_order);
            Some(unused)
        });
        self.finish(entry, &indices, (sub_group, group), "teams")
    }

    fn finish(
        &self,
        mut entry: Function,
        indices: &[Value],
        (sub_group, [x, y]): (u32, [u32; 2]),
        name: &str,
    ) -> Function {
        let kernel = &mut entry.kernel;
        let indices =
            FxHashMap::from_iter((0..).zip(indices).map(|(axis, &it)| (kernel.leaf(Op::Index(axis), Type::I32), it)));
        kernel.map_operands(|value| indices.get(&value).copied().unwrap_or(value));
        (kernel.name, kernel.group_size, kernel.sub_group_size) = (name.into(), Some([x, y, 1]), Some(sub_group));
        passes::expand_extremes(kernel);
        passes::optimize(kernel);
        entry
    }
}

struct Entered {
    team: Team,
    /// Whether the work-item's iteration is in the range.
    is_live: Value,
    indices: Vec<Value>,
}

/// Finds the work-item's team and its iteration. One that is past the range leaves at once, unless it `pads`: then it
/// repeats the last iteration.
fn enter(
    entry: &mut Function,
    form: Form,
    shape: [u32; 2],
    (sub_group, group): (u32, [u32; 2]),
    pads: bool,
) -> Entered {
    let (bounds, body) = (grid::bounds(entry, form), entry.kernel.vacate_entry());
    let mut ir = Builder::new(&mut entry.kernel, Kernel::ENTRY);
    let (team, number) = Team::new(&mut ir, shape, sub_group, group);
    let teams = group[0] * group[1] / shape[0];
    let mut indices = grid::corner(&mut ir, &bounds, [teams, 1]);
    indices[0] = ir.binary(BinaryOp::Add, indices[0], number);
    let (is_inside, always) = (ir.compare(Predicate::ULt, indices[0], bounds[0][1]), ir.bool(true));
    if pads {
        indices = grid::nearest(&mut ir, indices, &bounds[..1]);
    }
    let spare = ir.kernel.add_block();
    ir.branch(if pads || teams == 1 { always } else { is_inside }, body, spare);
    Entered { team, is_live: if pads { is_inside } else { always }, indices }
}

/// The first member runs the loop as it was written, and so throws what the JVM would.
fn throw_if(ir: &mut Builder, has_failed: Value, shared: &Shared, team: &Team, initial: &[Value]) {
    let (failing, onward, end) = (ir.kernel.add_block(), ir.kernel.add_block(), ir.kernel.add_block());
    ir.branch(has_failed, Edge::rare(failing), onward);
    let (header, inside) = (Copier::default().copy(ir.kernel, &shared.blocks)[0], shared.turn.counting.counted.inside);
    ir.kernel[header].terminator.edges_mut()[1 - inside] = end.into();
    ir.block = failing;
    let is_first = team.is_first(ir);
    ir.branch(is_first, Edge::new(header, initial), end);
    ir.block = onward;
}
