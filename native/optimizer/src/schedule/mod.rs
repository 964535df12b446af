//! Chooses a [`Schedule`], from the loop's accesses, the size of the launch and what the device has room for.

mod inner;
mod rivals;
mod tile;

use zonda_ir::Op;
use zonda_kernel::{Capabilities, CompileError, Form, Inner, Reduction, Schedule, Spread};

pub use self::rivals::rivals;
use crate::lower::Ways;
use crate::pipeline::Launch;

const GPU_GROUP: u32 = 256;
const CPU_GROUP: u32 = 1024;
/// A tile of 32 sums, with the values that go into them, needs about this many registers.
const MANY_REGISTERS: u32 = 128;
/// The most instructions in an unrolled loop, with many registers and with few.
const UNROLLED: [u32; 2] = [1200, 160];
/// A math function is one instruction here, and this many on the device.
const MATH_SIZE: usize = 30;
const PRECISE_SIZE: usize = 60;

/// About how many instructions this one becomes on a device.
pub fn size_on_device(op: &Op) -> usize {
    match op {
        Op::Math(..) => MATH_SIZE,
        Op::Precise(..) => PRECISE_SIZE,
        _ => 1,
    }
}

fn has_many_registers(device: &Capabilities) -> bool {
    device.registers >= MANY_REGISTERS
}

/// Those that each work-item of such a group can spend on keeping a row.
pub fn spare_registers(device: &Capabilities, group: u32) -> u32 {
    (device.registers / 3).min(device.spare_group_registers / group)
}

pub fn choose(ways: &Ways, launch: &Launch) -> Schedule {
    let can_gather = ways.gathering.is_some();
    let (device, form, iterations) = (&launch.target.capabilities, launch.target.form, launch.facts.scale.iterations);
    let mut schedule = match form {
        Form::Reduce(_) => for_reduction(device),
        _ if can_gather => {
            let Schedule { group, reduction, .. } = for_reduction(device);
            Schedule { group, row: group, gather: reduction.map(|it| it.spread), ..Schedule::PLAIN }
        }
        Form::Groups(size) => Schedule { group: size.iter().product(), row: size[0], ..Schedule::PLAIN },
        // A CPU's vectors run along x, so its groups are as wide as they can be.
        _ if device.cpu => Schedule { group: CPU_GROUP, row: CPU_GROUP, ..Schedule::PLAIN },
        _ => Schedule { group: GPU_GROUP, ..Schedule::PLAIN },
    };
    // A CPU's engine unrolls and widens for itself.
    if !device.cpu && iterations > 0 {
        schedule.unroll = UNROLLED[usize::from(!has_many_registers(device))];
    }
    // A kernel that is written for groups has usually been written for wide accesses too.
    schedule.wide = !device.cpu && (iterations > 0 || matches!(form, Form::Groups(_)));
    if let Some(work) = launch.facts.scale.work.filter(|_| !can_gather) {
        schedule = inner::choose(schedule, ways, launch, work);
    } else if !can_gather {
        schedule = inner::transposed(schedule, ways, launch).unwrap_or(schedule);
    }
    if iterations > 1
        && !can_gather
        && schedule.inner == Inner::Alone
        && let Some(tiling) = ways.tiling()
    {
        tile::choose(&mut schedule, tiling, launch);
    }
    Schedule { wide: schedule.wide || schedule.is_tiled(), ..schedule }
}

fn for_reduction(device: &Capabilities) -> Schedule {
    // A group wider than a CPU's vectors of four registers would pass over its memory more than once. A GPU has more
    // work-items, so each has fewer elements, and needs fewer levels.
    let (group, reduction) = match device.cpu {
        true => {
            ((4 * device.simd_width).next_power_of_two().clamp(16, 64), Reduction { spread: Spread::Chunks, levels: 5 })
        }
        false => (GPU_GROUP, Reduction { spread: Spread::Strides, levels: 3 }),
    };
    Schedule { group, row: group, reduction: Some(reduction), ..Schedule::PLAIN }
}

/// The chosen schedule, with those of these words that are legal for the loop.
pub fn force(chosen: Schedule, words: &str, ways: &Ways, launch: &Launch) -> Result<Schedule, CompileError> {
    let forced = chosen.with(words).map_err(CompileError::bug)?;
    Ok(match launch.target.form {
        Form::Groups(_) => Schedule { unroll: forced.unroll, wide: forced.wide, turns: forced.turns, ..chosen },
        Form::Reduce(_) => {
            let group = forced.group.clamp(*Reduction::GROUPS.start(), *Reduction::GROUPS.end());
            Schedule { tile: chosen.tile, group, row: group, gather: None, inner: Inner::Alone, ..forced }
        }
        _ if chosen.gather.and(forced.gather).is_some() => {
            Schedule { tile: [1, 1], reduction: None, inner: Inner::Alone, ..forced }
        }
        form => {
            let forced = Schedule { gather: None, reduction: None, ..forced };
            // A tile that is asked for is not lost to a way of running inner loops that has none.
            let wants_tile = forced.tile != chosen.tile && forced.inner == chosen.inner && !chosen.is_tiled();
            let legal = |inner| inner::made_legal(Schedule { inner, ..forced }, ways, launch).filter(|_| !wants_tile);
            legal(forced.inner).or_else(|| legal(chosen.inner).filter(|_| forced.inner != Inner::Alone)).unwrap_or_else(
                || {
                    let tile = [forced.tile[0], if form.axes() > 1 { forced.tile[1] } else { 1 }];
                    let tile = if tile == [1, 1] || ways.tiling().is_some() { tile } else { [1, 1] };
                    Schedule { tile, inner: Inner::Alone, ..forced }
                },
            )
        }
    })
}
