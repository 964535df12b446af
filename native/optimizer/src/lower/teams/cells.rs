//! Where a member keeps its part of the [rows](super::rows): in private arrays, which become registers.

use zonda_ir::{Builder, Kernel, Type, Value};

use super::rows::{Rows, Use};
use crate::lower::array::Array;
use crate::lower::straight::{Run, Step, only_if};

pub struct Cells<'a> {
    rows: &'a Rows,
    /// For each row.
    arrays: Vec<Array>,
    /// The length of each.
    pub turns: u32,
}

#[derive(Clone, Copy)]
pub enum Phase {
    /// Before any of the turns that have cells.
    Filling,
    Turn,
}

impl<'a> Cells<'a> {
    pub fn new(kernel: &mut Kernel, rows: &'a Rows, turns: u32) -> Cells<'a> {
        Cells { rows, arrays: rows.all.iter().map(|row| Array::new(kernel, "kept", row.ty, turns)).collect(), turns }
    }

    /// Writes a step of the turn that has this cell.
    pub fn write(&self, ir: &mut Builder, run: &mut Run, step: Step, cell: Value, phase: Phase) {
        let (Step::Inst { inst, guard }, Some(&usage)) = (step, self.rows.uses.get(&step.value())) else {
            return run.write(ir, step);
        };
        match (usage, phase) {
            (Use::Reads(row), _) | (Use::Fills(row), Phase::Turn) => run.set(inst, self.arrays[row].get(ir, cell)),
            (Use::Writes(row) | Use::Fills(row), _) => {
                run.write(ir, step);
                let value = run.value(ir.kernel.held(inst));
                let happens = if step.is_store(ir.kernel) { run.value(guard) } else { ir.bool(true) };
                only_if(ir, happens, Type::Void, |ir| {
                    self.arrays[row].set(ir, cell, value);
                    value
                });
            }
        }
    }
}
