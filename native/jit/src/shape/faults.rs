//! Turns the markers of throws into code that fills in the fault record.

use zonda_ir::{Builder, Predicate, Type, Value};

use crate::Parameter;
use crate::translate::{Entry, Fault, fault_in};

/// The arguments through which a fault is reported.
#[derive(Clone, Copy)]
pub struct Record {
    claim: Value,
    report: Value,
}

impl Record {
    pub fn new(entry: &mut Entry) -> Record {
        Record {
            claim: entry.parameter(Parameter::FaultClaim, Type::GLOBAL_PTR, || "fault_claim".into()),
            report: entry.parameter(Parameter::FaultReport, Type::GLOBAL_PTR, || "fault_report".into()),
        }
    }

    /// Reports a fault, unless another work-item has been quicker.
    pub fn write(self, ir: &mut Builder, site: Value, [first, second]: [Value; 2]) {
        let unclaimed = ir.int(Type::I32, 0);
        let earlier = ir.compare_swap(self.claim, unclaimed, site);
        let won = ir.compare(Predicate::Eq, earlier, unclaimed);
        ir.if_then(won, &[], |ir| {
            let site = ir.resize(site, Type::I64, false);
            for (word, offset) in [(first, 8), (second, 16), (site, 0)] {
                let pointer = ir.offset_bytes(self.report, offset);
                ir.store(pointer, word);
            }
            Vec::new()
        });
    }

    /// Says whether the current block ended with one.
    pub fn replace_marker(self, ir: &mut Builder) -> bool {
        take_marker(ir).map(|(site, details)| self.write(ir, site, details)).is_some()
    }
}

fn take_marker(ir: &mut Builder) -> Option<(Value, [Value; 2])> {
    let Fault { site, details } = fault_in(ir.kernel, ir.block)?;
    ir.kernel[ir.block].insts.pop();
    Some((ir.int(Type::I32, site as i64), details))
}

/// Sends every block that throws to one that records its fault.
pub fn lower(entry: &mut Entry) {
    let faulting: Vec<_> = entry.kernel.block_ids().filter(|&block| fault_in(&entry.kernel, block).is_some()).collect();
    if faulting.is_empty() {
        return;
    }
    let (record, kernel) = (Record::new(entry), &mut entry.kernel);
    let recorder = kernel.add_block();
    let [site, first, second] = [Type::I32, Type::I64, Type::I64].map(|ty| kernel.add_param(recorder, ty));
    for block in faulting {
        let mut ir = Builder::new(kernel, block);
        if let Some((site, [first, second])) = take_marker(&mut ir) {
            ir.jump(recorder, &[site, first, second]);
        }
    }
    record.write(&mut Builder::new(kernel, recorder), site, [first, second]);
}
