//! Chooses how the loops inside an iteration are run.

use zonda_kernel::{Capabilities, Inner, Schedule};

use super::{has_many_registers, spare_registers};
use crate::facts::Work;
use crate::lower::Ways;
use crate::lower::array::MAX_PACKED;
use crate::lower::staging::{Factors, Staging};
use crate::lower::teams::{Teaming, Traits};
use crate::pipeline::Launch;

/// A shorter loop is over before work-items could gain from sharing it.
const LEAST_TURNS: u32 = 16;
/// The work-items that one compute unit of a GPU can hold.
const ITEMS_PER_UNIT: u32 = 2048;
/// The most instructions for all the turns that are kept in registers.
const MAX_KEPT: usize = 6000;
/// The most instructions for all the iterations of a staged tile: in one round of the loop, and outside it.
const MAX_STAGED: usize = 6000;
/// As many as a CPU's widest vector has.
const PACKING_GROUP: u32 = 64;
/// For a vector of 32 floats, they take half of the smallest first-level cache.
const PACKED_TURNS: u32 = 128;

/// The schedule as it must be for its way of running inner loops; or `None`, if the body cannot run so, or runs them alone.
pub fn made_legal(schedule: Schedule, ways: &Ways, launch: &Launch) -> Option<Schedule> {
    let (device, untiled) = (&launch.target.capabilities, Schedule { tile: [1, 1], ..schedule });
    let legal = match schedule.inner {
        _ if launch.facts.shares.watched => return None,
        Inner::Alone => return None,
        Inner::Team { size, across, keep } => {
            let teaming = ways.teaming().filter(|it| size > 1 && it.allows(size, across))?;
            let keep = if teaming.can_keep(size, across) && keep > 0 { keep.max(schedule.turns) } else { 0 };
            Schedule {
                group: teaming.group(size, across, schedule.group),
                inner: Inner::Team { size, across, keep },
                ..untiled
            }
        }
        Inner::Balance => {
            Schedule { group: ways.teaming().filter(|it| it.can_balance())?.group(1, 1, schedule.group), ..untiled }
        }
        Inner::Jam(_) => ways.nest().and(Some(untiled))?,
        Inner::Transpose => {
            ways.transposition().and(Some(Schedule { group: Schedule::STAGED_SIDE.pow(2), ..untiled }))?
        }
        Inner::Pack(depth) => {
            ways.staging()?
                .packed_bytes(depth)
                .filter(|&bytes| bytes <= device.private_memory_bytes.min(MAX_PACKED))?;
            Schedule { tile: [1, schedule.tile[1]], group: PACKING_GROUP, ..schedule }
        }
        Inner::Stage(depth) => {
            ways.staging().filter(|it| it.local_bytes(schedule.tile, depth) <= device.local_memory_bytes)?;
            Schedule { group: Schedule::STAGED_SIDE.pow(2), unroll: 0, ..schedule }
        }
        Inner::Matrix => {
            let (staging, factors, units) = ways.product()?;
            staging
                .matrix_bytes(&factors, units.unit, schedule.tile)
                .filter(|&bytes| bytes <= device.local_memory_bytes)?;
            Schedule { group: Schedule::STAGED_SIDE.pow(2), unroll: 0, ..schedule }
        }
        Inner::Blocks => {
            let (_, Factors { elements: [left, right], .. }, units) = ways.product()?;
            (units.blocks && left == right && Staging::has_blocks_of(schedule.tile)).then_some(())?;
            Schedule { group: Schedule::STAGED_SIDE.pow(2), unroll: 0, ..schedule }
        }
    };
    (legal.group <= device.max_group_size || !legal.inner.is_cooperative()).then_some(legal)
}

/// The first of several schedules, from the best on, that is legal.
pub fn choose(plain: Schedule, ways: &Ways, launch: &Launch, work: Work) -> Schedule {
    let device = &launch.target.capabilities;
    let legal = |wanted: Option<Schedule>| made_legal(wanted?, ways, launch);
    let teams = || {
        // A CPU's tiles share more between neighbouring rows than a team could gain.
        let is_product =
            || device.cpu && launch.facts.scale.long_axes[1] && ways.staging().is_some_and(|it| it.stages_both_axes());
        let teaming = ways.teaming().filter(|_| work.turns >= LEAST_TURNS && !is_product())?;
        let wanted = if device.cpu { for_cpu(plain, teaming, work) } else { for_gpu(plain, teaming, device, work) };
        wanted.into_iter().find_map(|schedule| legal(Some(schedule)))
    };
    // Even the smallest blocks would leave most of a GPU idle.
    let is_deep = !device.cpu && work.iterations < device.compute_units * 128 && work.turns >= 64 * LEAST_TURNS;
    with_matrix_units(plain, ways, launch, work)
        .or_else(|| is_deep.then(teams).flatten())
        .or_else(|| legal(staged(plain, ways, launch, work)))
        .or_else(|| legal(packed(plain, ways, launch, work)))
        .or_else(|| legal(jammed(plain, ways, device, work)))
        .or_else(teams)
        .unwrap_or_else(|| {
            // Few work-items must each have many loads under way, in groups small enough for every unit to get some.
            let is_few = !device.cpu && work.iterations < device.compute_units * ITEMS_PER_UNIT / 4;
            let turns = if has_many_registers(device) { 32 } else { 8 };
            if is_few && work.turns >= 2 * turns { Schedule { group: 64, turns, ..plain } } else { plain }
        })
}

/// For a body with no loops.
pub fn transposed(plain: Schedule, ways: &Ways, launch: &Launch) -> Option<Schedule> {
    let is_large = !launch.target.capabilities.cpu && launch.facts.scale.long_axes == [true; 2];
    is_large.then(|| ways.transposition()).flatten().filter(|it| it.reads_rows)?;
    made_legal(Schedule { inner: Inner::Transpose, ..plain }, ways, launch)
}

fn with_matrix_units(plain: Schedule, ways: &Ways, launch: &Launch, work: Work) -> Option<Schedule> {
    let device = &launch.target.capabilities;
    let (staging, ..) =
        (launch.facts.scale.long_axes == [true; 2] && work.turns >= LEAST_TURNS).then(|| ways.product())??;
    // The largest tile that still leaves about a group for each unit.
    let busy = (work.iterations / device.compute_units.max(1) / 128).max(4 * u32::from(launch.facts.scale.iterations));
    let most = if has_many_registers(device) { 64 } else { 16 }.min(busy).max(8);
    let fits = |&[x, y]: &[u32; 2]| x * y <= most && (x * y) as usize * staging.size_outside() <= MAX_STAGED;
    let legal = |inner, tile| made_legal(Schedule { tile, inner, ..plain }, ways, launch);
    // A block keeps a whole unit to itself, and takes long to start and to finish.
    let fills = |&[x, y]: &[u32; 2]| {
        let is_large = if x == 16 { launch.facts.scale.fills_wide_blocks } else { launch.facts.scale.iterations >= 4 };
        is_large && work.turns >= 8 * LEAST_TURNS && (x * y) as usize * staging.size_outside() <= 2 * MAX_STAGED
    };
    let blocks = [[16, 8], [8, 8]].into_iter().filter(fills).find_map(|tile| legal(Inner::Blocks, tile));
    blocks.or_else(|| {
        [[8, 8], [8, 4], [4, 4], [4, 2]].into_iter().filter(fits).find_map(|tile| legal(Inner::Matrix, tile))
    })
}

fn staged(plain: Schedule, ways: &Ways, launch: &Launch, work: Work) -> Option<Schedule> {
    let (device, scale) = (&launch.target.capabilities, &launch.facts.scale);
    let is_large = !scale.block_tile.contains(&0) && work.turns >= LEAST_TURNS;
    let staging = is_large.then(|| ways.staging()).flatten().filter(|it| it.stages_both_axes())?;
    // Without fused multiplications, a round of 16 turns would outgrow the cache of instructions.
    let depth = if (launch.target.options.fast_math || staging.consuming.len() == 1)
        && has_many_registers(device)
        && !staging.turns_all()
    {
        16
    } else {
        8
    };
    // The largest tile that still leaves about a group for each unit.
    let busy = (4 * u32::from(scale.iterations)).max(work.iterations / device.compute_units.max(1) / 128);
    let fits = |&[x, y]: &[u32; 2]| {
        let size = (staging.consuming.len() * 8).max(staging.size_outside());
        x * y * staging.registers() <= device.registers / 3 && (x * y) as usize * size <= MAX_STAGED && x * y <= busy
    };
    let within = |tile: [u32; 2]| [0, 1].map(|axis| tile[axis].min(scale.block_tile[axis].into()));
    let tile = [[8, 8], [8, 4], [4, 4], [4, 2], [2, 2]].map(within).into_iter().find(fits)?;
    // One group then has all of a unit's registers, and loads a quarter less from local memory. AMD's compiler regroups
    // sums of ints, and has no registers left for that.
    let is_simple = staging.registers() == 1
        && staging.carries_floats()
        && staging.consuming.len() <= 2
        && 128 * staging.size_outside() <= MAX_STAGED;
    if tile == [8, 8]
        && is_simple
        && scale.fills_wide_blocks
        && staging.local_bytes([16, 8], 8) <= device.local_memory_bytes
    {
        return Some(Schedule { tile: [16, 8], inner: Inner::Stage(8), ..plain });
    }
    let depth =
        [depth, 8, 4].into_iter().find(|&depth| staging.local_bytes(tile, depth) <= device.local_memory_bytes)?;
    Some(Schedule { tile, inner: Inner::Stage(depth), ..plain })
}

fn packed(plain: Schedule, ways: &Ways, launch: &Launch, work: Work) -> Option<Schedule> {
    let (device, scale) = (&launch.target.capabilities, &launch.facts.scale);
    let fills_threads = work.iterations >= device.compute_units * Schedule::PACKED_ROWS * PACKING_GROUP;
    let is_large = device.cpu && scale.long_axes == [true; 2] && work.turns >= LEAST_TURNS && fills_threads;
    let staging = is_large.then(|| ways.staging()).flatten().filter(|it| it.stages_both_axes())?;
    // Vectors that turn rows into columns are narrower, which leaves the 32 registers of AVX-512 room for more rows.
    // The 16 of AVX2 hold two rows of four registers, with what goes into them.
    let sums = match device.simd_width {
        16.. if staging.packs_across() => 8,
        8 if staging.registers() == 1 => 2,
        _ => 4,
    };
    let height = 1 << (sums / staging.registers().max(1)).checked_ilog2()?;
    Some(Schedule { tile: [1, height], inner: Inner::Pack(PACKED_TURNS), ..plain })
}

fn jammed(plain: Schedule, ways: &Ways, device: &Capabilities, work: Work) -> Option<Schedule> {
    let is_many = device.cpu || work.iterations >= device.compute_units * ITEMS_PER_UNIT / 16;
    let nest = is_many.then(|| ways.nest()).flatten().filter(|nest| nest.shares)?;
    let room = if device.cpu { 8 } else { device.registers / 16 + 1 } / nest.inner.carried.len().max(1) as u32;
    let turns = 1 << room.min(200 / nest.inner.steps.len().max(1) as u32).checked_ilog2()?;
    (turns > 1).then_some(Schedule { inner: Inner::Jam(turns), ..plain })
}

fn any(teaming: &Teaming, test: impl Fn(&Traits) -> bool) -> bool {
    teaming.traits.iter().any(test)
}

/// A team is one vector. A relay is slower than the engine's own way of turning rows into columns, and for rows that
/// differ in length it gains only where a few are very long.
fn for_cpu(plain: Schedule, teaming: &Teaming, work: Work) -> Vec<Schedule> {
    let (size, is_ragged) = (teaming.sub_group(), any(teaming, |it| it.ragged));
    let is_filled = is_ragged || !any(teaming, |it| it.leaps) && work.turns >= size;
    let suits = any(teaming, |it| it.walks) && !any(teaming, |it| it.relays) && is_filled;
    // Each register of a vector has its own total, so that a long loop need not wait for one chain of additions.
    let registers = if !is_ragged && size < 16 && work.turns >= 32 * size { 2 } else { 1 };
    let size = size * registers;
    let (inner, turns) = (Inner::Team { size, across: 1, keep: 0 }, if is_ragged { 1 } else { 4 / registers });
    Vec::from_iter(suits.then_some(Schedule { group: 16 * size, inner, turns, ..plain }))
}

fn for_gpu(plain: Schedule, teaming: &Teaming, device: &Capabilities, work: Work) -> Vec<Schedule> {
    let (lanes, full) = (teaming.sub_group(), device.compute_units * ITEMS_PER_UNIT);
    let (largest, turns) = if has_many_registers(device) { (device.max_group_size, 8) } else { (256, 4) };
    let team =
        |size, across, turns| Schedule { group: 128, inner: Inner::Team { size, across, keep: 0 }, turns, ..plain };
    let keeping = |size, turns| {
        // The longest loop has fewer than twice the turns that it reaches.
        let (wanted, most) = (2 * work.turns / size, keep_for(teaming, device, size));
        let keep = if 4 * most >= wanted && most >= turns { wanted.min(most) } else { 0 };
        Schedule { inner: Inner::Team { size, across: 1, keep }, ..team(size, 1, turns) }
    };
    // How many members each iteration needs, for the device to be full.
    let filling = (full / work.iterations).next_power_of_two();
    let smallest = if work.turns > LEAST_TURNS { 4 } else { 2 };
    if teaming.traits[0].ragged {
        // Unless it relays, the whole group helps with the longest loops.
        let group = if teaming.traits[0].relays { 128 } else { 256 };
        vec![Schedule { group, inner: Inner::Balance, turns: 2 * turns, ..plain }, team(lanes, 1, turns)]
    } else if !any(teaming, |it| it.walks) {
        // Neighbouring iterations read neighbouring elements, and should stay side by side.
        if any(teaming, |it| it.relays) {
            let size = if filling >= 256 { 8 } else { 4 };
            let is_few = filling >= 16 && work.turns >= 8 * size * turns;
            return Vec::from_iter(is_few.then(|| Schedule { group: 64, ..team(size, lanes / size, 4 * turns) }));
        }
        // Wider loads are worth leaving half of the units idle. The others must then have more of them under way.
        let is_enough = |&across: &u32| 7 * device.compute_units <= 16 * (work.iterations / across);
        let wide = [lanes, 16.min(lanes)].into_iter().find(is_enough);
        let more =
            wide.map_or(1, |across| (device.compute_units * across).div_ceil(work.iterations).next_power_of_two());
        let across = wide.unwrap_or(8.min(lanes));
        let size = filling.min(largest / across).min(work.turns / LEAST_TURNS);
        let turns = if work.turns >= 4 * size * more * turns { more * turns } else { turns };
        Vec::from_iter((size >= 4).then(|| team(size, across, turns)))
    } else if any(teaming, |it| it.relays) {
        // Every member runs the serial steps of all, so a team is large only where the device would be idle.
        let least = if teaming.traits.iter().all(|it| it.stores) { 16 } else { 8 }.min(lanes);
        let size = (filling / 8).clamp(least, lanes).min(work.turns / LEAST_TURNS).max(smallest);
        // It is worth twice the members to keep the whole row.
        let holds = |&size: &u32| size <= lanes / 2 && keep_for(teaming, device, size) >= 2 * work.turns / size;
        let keeping = [size, 2 * size].into_iter().find(holds).map(|size| keeping(size, turns));
        let turns = if filling >= 2 * size { (4 * turns).min(work.turns / size) } else { turns };
        keeping.into_iter().chain([team(size, 1, turns), team(lanes, 1, turns)]).collect()
    } else {
        // The fewer rows are under way at once, the likelier is a later pass to find its row in the cache.
        let (wanted, each, turns) = match teaming.traits.len() {
            1 => (if filling > lanes { 2 * filling } else { lanes }, LEAST_TURNS, turns),
            _ => (largest, 8, if work.turns >= 2 * turns * largest { turns } else { 4 }),
        };
        let size = wanted.min(largest).min(work.turns / each).max(smallest);
        [size, size.max(lanes)].map(|size| keeping(size, turns)).into()
    }
}

/// The most turns that each member of such a team has room to keep.
fn keep_for(teaming: &Teaming, device: &Capabilities, size: u32) -> u32 {
    let room = spare_registers(device, size).checked_div(teaming.rows.registers()).unwrap_or(0);
    room.min((MAX_KEPT / teaming.size().max(1)) as u32).checked_ilog2().map_or(0, |bits| 1 << bits)
}
