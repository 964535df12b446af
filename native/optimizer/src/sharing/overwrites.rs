//! Updates whose own iteration may write the element between reading it and storing to it.
//!
//! In `a[e] += f()`, Java reads the element first, so whatever `f` writes there is overwritten. The kernel compares the
//! addresses as it runs. If they have met, the store is a plain one, made from what was read. If not, it is an update.

use rustc_hash::FxHashMap;
use zonda_ir::{BinaryOp, Builder, Conversion, Copier, Kernel, Op, Predicate, Space, Type, Value, passes};

use super::atomize::Change;
use super::updates::Update;
use crate::Facts;

/// What one such update keeps while it is under way, in private variables.
#[derive(Clone, Copy)]
pub struct Waiting {
    /// Of the element, or zero once that has been written.
    address: Value,
    pub old: Value,
}

/// Each by the update's store.
#[derive(Default)]
pub struct Overwrites {
    pub waiting: FxHashMap<Value, Waiting>,
    pub plain_stores: FxHashMap<Value, Value>,
}

/// Gives each store that needs one a plain twin. `after` is called where the two meet again, with the old value.
pub fn set_apart(
    kernel: &mut Kernel,
    changes: &[Change],
    facts: &Facts,
    mut after: impl FnMut(&mut Builder, &Change, Value),
) -> Overwrites {
    let (mut overwrites, mut checked) = (Overwrites::default(), Vec::new());
    for change in changes {
        if let Some(rivals) = change.update.rivals(facts) {
            let [address, old] = ["waiting", "old"].map(|name| kernel.reserve(name, Space::Private, 8, 8));
            overwrites.waiting.insert(change.update.store, Waiting { address, old });
            checked.push((change, rivals, Waiting { address, old }));
        }
    }
    if checked.is_empty() {
        return overwrites;
    }
    passes::rewrite(kernel, |ir, inst| {
        for (change, rivals, waiting) in &checked {
            if inst == change.update.old {
                waiting.start(ir, change.update);
            } else if rivals.contains(&inst) {
                waiting.forget_if_met(ir, change.update.load, inst);
            }
        }
        let pointer = ir.kernel[inst].op.pointer()?;
        let &(change, _, waiting) = checked.iter().find(|it| it.0.update.store == inst)?;
        let (expected, address) = (ir.load(Type::I64, waiting.address), address_of(ir, pointer));
        let is_untouched = ir.compare(Predicate::Eq, expected, address);
        let (ty, join, updating) = (ir.ty(change.update.load), ir.kernel.add_block(), ir.split(is_untouched));
        let (old, mut twin) = (ir.load(ty, waiting.old), Copier::default());
        twin.values.insert(change.value, change.apply(ir, old).0);
        overwrites.plain_stores.insert(inst, twin.inst(ir, inst));
        ir.jump(join, &[]);

        ir.block = updating;
        ir.kernel[updating].insts.push(inst);
        ir.jump(join, &[]);

        ir.block = join;
        let old = ir.load(ty, waiting.old);
        after(ir, change, old);
        Some(inst)
    });
    overwrites
}

fn address_of(ir: &mut Builder, pointer: Value) -> Value {
    ir.convert(Conversion::Bitcast, pointer, Type::I64)
}

impl Waiting {
    fn start(self, ir: &mut Builder, update: &Update) {
        let mut address = address_of(ir, ir.kernel[update.load].op.operands()[0]);
        // The translator has looked for writes since an earlier read.
        if let Op::Select(is_untouched, ..) = ir.kernel[update.old].op {
            let zero = ir.int(Type::I64, 0);
            address = ir.select(is_untouched, address, zero);
        }
        let old = Copier::default().inst(ir, update.old);
        ir.store(self.address, address);
        ir.store(self.old, old);
    }

    fn forget_if_met(self, ir: &mut Builder, load: Value, write: Value) {
        let pointer = ir.kernel[write].op.operands()[0];
        let written = ir.kernel.held(write);
        let [own_bytes, bytes] = [load, written].map(|it| i64::from(ir.ty(it).bytes()));
        let (own, first) = (ir.load(Type::I64, self.address), address_of(ir, pointer));
        let last = ir.binary_imm(BinaryOp::Add, first, bytes - 1);
        let (reach, zero) = (ir.binary(BinaryOp::Sub, last, own), ir.int(Type::I64, 0));
        let overlaps = ir.compare_imm(Predicate::ULt, reach, own_bytes + bytes - 1);
        let left = ir.select(overlaps, zero, own);
        ir.store(self.address, left);
    }
}
