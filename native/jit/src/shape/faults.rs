//! Turns the markers of throws into code that fills in the fault record.

use zonda_ir::{Block, Builder, Predicate, Type, Value};

use crate::Parameter;
use crate::translate::{Entry, fault_in};

pub fn lower(entry: &mut Entry) {
    let faulting: Vec<_> = entry.kernel.block_ids().filter(|&block| fault_in(&entry.kernel, block).is_some()).collect();
    if !faulting.is_empty() {
        record(entry, &faulting);
    }
}

/// Sends these blocks to one that records their faults. Gives the block where that ends.
pub fn record(entry: &mut Entry, faulting: &[Block]) -> Block {
    let claim = entry.parameter(Parameter::FaultClaim, Type::GLOBAL_PTR, || "fault_claim".into());
    let report = entry.parameter(Parameter::FaultReport, Type::GLOBAL_PTR, || "fault_report".into());
    let kernel = &mut entry.kernel;
    let recorder = kernel.add_block();
    let [site, first, second] = [Type::I32, Type::I64, Type::I64].map(|ty| kernel.add_param(recorder, ty));
    for &block in faulting {
        let Some(fault) = fault_in(kernel, block) else { continue };
        kernel[block].insts.pop();
        let mut ir = Builder::new(kernel, block);
        let site = ir.int(Type::I32, fault.site as i64);
        ir.jump(recorder, &[site, fault.details[0], fault.details[1]]);
    }

    let mut ir = Builder::new(kernel, recorder);
    let unclaimed = ir.int(Type::I32, 0);
    let earlier = ir.compare_swap(claim, unclaimed, site);
    let won = ir.compare(Predicate::Eq, earlier, unclaimed);
    ir.if_then(won, &[], |ir| {
        let site = ir.resize(site, Type::I64, false);
        for (word, offset) in [(first, 8), (second, 16), (site, 0)] {
            let pointer = ir.offset_bytes(report, offset);
            ir.store(pointer, word);
        }
        Vec::<Value>::new()
    });
    ir.block
}
