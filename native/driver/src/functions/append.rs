//! Checks each command and gives it to its list.

use std::sync::Arc;

use zonda_engine::MemoryKind;
use zonda_ze_sys::*;

use super::{Event, Kernel, List, MAX_PATTERN_BYTES};
use crate::engines::Device;
use crate::failure::{Failure, Result, require};
use crate::parameter::{Address, Array, Ref};
use crate::work::{Callback, Command, Rows, Step};

type Signalled = Option<Ref<Event>>;
type Waits = Array<ze_event_handle_t>;

/// Work of no size still waits and signals.
fn unless_empty(empty: bool, command: Command) -> Command {
    if empty { Command::Barrier } else { command }
}

#[inline]
pub fn zeCommandListAppendLaunchKernel(
    list: Ref<List>,
    kernel: Ref<Kernel>,
    groups: &ze_group_count_t,
    signal: Signalled,
    count: u32,
    waits: Waits,
) -> Result {
    let matches =
        Arc::ptr_eq(&kernel.module.context, &list.context) && Arc::ptr_eq(&kernel.module.device, &list.device);
    require!(matches, ZE_RESULT_ERROR_INVALID_ARGUMENT, "the kernel belongs to another context or device");
    let groups = [groups.groupCountX, groups.groupCountY, groups.groupCountZ];
    list.append(unless_empty(groups.contains(&0), Command::Launch(kernel.launch(groups)?)), signal, count, waits)
}

pub fn zeCommandListAppendMemoryCopy(
    list: Ref<List>,
    Address(to): Address,
    Address(from): Address,
    bytes: usize,
    signal: Signalled,
    count: u32,
    waits: Waits,
) -> Result {
    let pinned = list.context.kind_of(to, bytes)?.and(list.context.kind_of(from, bytes)?).is_some();
    require!(to.abs_diff(from) >= bytes, ZE_RESULT_ERROR_OVERLAPPING_REGIONS, "the source and the destination overlap");
    list.append(unless_empty(bytes == 0, Command::Copy { to, from, bytes, pinned }), signal, count, waits)
}

/// The first byte of a region, once the whole of it is known to fit. A depth of 0 means two dimensions.
fn rows(
    list: &List,
    Address(base): Address,
    region: &ze_copy_region_t,
    row_pitch: u32,
    slice_pitch: u32,
) -> Result<Rows> {
    let ze_copy_region_t { originX: x, originY: y, originZ: z, width, height, depth } = *region;
    let slice_pitch = if depth == 0 { 0 } else { slice_pitch };
    let offset = |x: u32, y: u32, z: u32| {
        u128::from(x) + u128::from(y) * u128::from(row_pitch) + u128::from(z) * u128::from(slice_pitch)
    };
    let slice = offset(width, height.saturating_sub(1), 0);
    require!(
        height <= 1 || row_pitch >= width,
        ZE_RESULT_ERROR_INVALID_SIZE,
        "rows of {width} bytes are {row_pitch} apart"
    );
    require!(
        depth <= 1 || u128::from(slice_pitch) >= slice,
        ZE_RESULT_ERROR_INVALID_SIZE,
        "slices of {slice} bytes are {slice_pitch} apart"
    );
    let end = usize::try_from(offset(x, y, z) + slice + offset(0, 0, depth.saturating_sub(1))).unwrap_or(usize::MAX);
    list.context.kind_of(base, end)?;
    Ok(Rows {
        start: base + offset(x, y, z) as usize,
        row_pitch: row_pitch.max(width) as usize,
        slice_pitch: slice_pitch as usize,
    })
}

pub fn zeCommandListAppendMemoryCopyRegion(
    list: Ref<List>,
    to: Address,
    to_region: &ze_copy_region_t,
    to_row_pitch: u32,
    to_slice_pitch: u32,
    from: Address,
    from_region: &ze_copy_region_t,
    from_row_pitch: u32,
    from_slice_pitch: u32,
    signal: Signalled,
    count: u32,
    waits: Waits,
) -> Result {
    let [extent, other] = [to_region, from_region].map(|region| [region.width, region.height, region.depth.max(1)]);
    require!(extent == other, ZE_RESULT_ERROR_INVALID_SIZE, "a region of {other:?} is copied to one of {extent:?}");
    let [to_origin, from_origin] =
        [to_region, from_region].map(|region| [region.originX, region.originY, region.originZ]);
    let overlap = (to.0, to_row_pitch, to_slice_pitch) == (from.0, from_row_pitch, from_slice_pitch)
        && (0..3).all(|axis| to_origin[axis].abs_diff(from_origin[axis]) < extent[axis]);
    require!(!overlap, ZE_RESULT_ERROR_OVERLAPPING_REGIONS, "the source and the destination overlap");
    let command = Command::CopyBox {
        to: rows(&list, to, to_region, to_row_pitch, to_slice_pitch)?,
        from: rows(&list, from, from_region, from_row_pitch, from_slice_pitch)?,
        extent: extent.map(|side| side as usize),
    };
    list.append(unless_empty(extent.contains(&0), command), signal, count, waits)
}

pub fn zeCommandListAppendMemoryFill(
    list: Ref<List>,
    Address(to): Address,
    pattern: Array<c_void>,
    size: usize,
    bytes: usize,
    signal: Signalled,
    count: u32,
    waits: Waits,
) -> Result {
    let fits = size.is_power_of_two() && size <= MAX_PATTERN_BYTES && bytes.is_multiple_of(size);
    require!(
        fits,
        ZE_RESULT_ERROR_INVALID_SIZE,
        "the pattern's {size} bytes must be a power of two, up to {MAX_PATTERN_BYTES}, that divides {bytes}"
    );
    list.context.check_reach(&list.device, to)?;
    list.context.kind_of(to, bytes)?;
    let pattern = pattern.bytes().items(size)?.to_vec();
    list.append(unless_empty(bytes == 0, Command::Fill { to, pattern, bytes }), signal, count, waits)
}

pub fn zeCommandListAppendMemoryPrefetch(list: Ref<List>, Address(at): Address, bytes: usize) -> Result {
    let moves = list.context.owned(at, bytes)? == MemoryKind::Shared && bytes > 0;
    if moves { list.push(Step::alone(Command::Prefetch { at, bytes })) } else { Ok(()) }
}

/// Advice is checked and not taken.
pub fn zeCommandListAppendMemAdvise(
    list: Ref<List>,
    device: Ref<Device>,
    at: Address,
    bytes: usize,
    advice: u32,
) -> Result {
    require!(
        advice <= ZE_MEMORY_ADVICE_CLEAR_SYSTEM_MEMORY_PREFERRED_LOCATION,
        ZE_RESULT_ERROR_INVALID_ENUMERATION,
        "there is no advice {advice}"
    );
    list.context.member(&device).and(list.context.owned(at.0, bytes)).map(drop)
}

pub fn zeCommandListAppendBarrier(list: Ref<List>, signal: Signalled, count: u32, waits: Waits) -> Result {
    list.append(Command::Barrier, signal, count, waits)
}

pub fn zeCommandListAppendMemoryRangesBarrier(
    list: Ref<List>,
    ranges: u32,
    sizes: Array<usize>,
    starts: Array<*const c_void>,
    signal: Signalled,
    count: u32,
    waits: Waits,
) -> Result {
    for (&start, &size) in starts.items(ranges as usize)?.iter().zip(sizes.items(ranges as usize)?) {
        list.context.kind_of(start as usize, size)?;
    }
    list.append(Command::Barrier, signal, count, waits)
}

pub fn zeCommandListAppendSignalEvent(list: Ref<List>, event: Ref<Event>) -> Result {
    list.push(Step { signal: Some(event.signal_in(&list.context)?), ..Step::alone(Command::Barrier) })
}

pub fn zeCommandListAppendWaitOnEvents(list: Ref<List>, count: u32, waits: Waits) -> Result {
    if waits.is_null() {
        return Err(Failure::new(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "phEvents is null"));
    }
    list.append(Command::Barrier, None, count, waits)
}

pub fn zeCommandListAppendEventReset(list: Ref<List>, event: Ref<Event>) -> Result {
    list.push(Step::alone(Command::Reset(event.signal_in(&list.context)?)))
}

pub fn zeCommandListAppendWriteGlobalTimestamp(
    list: Ref<List>,
    Address(to): Address,
    signal: Signalled,
    count: u32,
    waits: Waits,
) -> Result {
    require!(
        to.is_multiple_of(8),
        ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
        "a timestamp needs an address that 8 divides"
    );
    list.context.kind_of(to, 8)?;
    list.append(Command::Timestamp { to }, signal, count, waits)
}

pub fn zeCommandListImmediateAppendCommandListsExp(
    list: Ref<List>,
    recorded: u32,
    lists: Array<ze_command_list_handle_t>,
    signal: Signalled,
    count: u32,
    waits: Waits,
) -> Result {
    list.lane()?;
    list.append(
        Command::List(List::join(&lists.objects(recorded)?, &list.context, &list.device)?),
        signal,
        count,
        waits,
    )
}

pub fn zeZondaCommandListAppendCallback(
    list: Ref<List>,
    callback: &zonda::Callback,
    signal: Signalled,
    count: u32,
    waits: Waits,
) -> Result {
    list.append(Command::Callback(Callback(*callback)), signal, count, waits)
}
