//! Cuts a launch into units that threads take, and units into the boxes that generated code runs.

use std::ops::Range;

use crate::abi::Context;
use crate::vectorize::Variant;

/// The most work-items in one box. Between boxes, cancellation is noticed.
const MAX_BOX_ITEMS: u64 = 1 << 18;

const TILE_ROWS: u64 = 256;

pub(crate) struct Tiling {
    pub units: u64,
    range: [u64; 3],
    /// The extent of a unit.
    unit: [u64; 3],
    /// How many units lie along each axis.
    counts: [u64; 3],
    /// Whether neighbouring units may run as one box.
    joins: bool,
}

impl Tiling {
    /// Each group is a unit and a box.
    pub fn groups(range: [u64; 3], group_size: [u32; 3]) -> Option<Tiling> {
        Tiling::new(range, group_size.map(u64::from), false)
    }

    /// For a kernel that cannot tell its groups apart.
    pub fn free(range: [u64; 3], variant: Variant) -> Option<Tiling> {
        let width = u64::from(variant.width);
        Tiling::new(range, if variant.flat { [range[0], width, 1] } else { [width, 1, 1] }, true)
    }

    /// For such a kernel whose neighbouring rows use the same memory.
    pub fn tall(range: [u64; 3], variant: Variant) -> Option<Tiling> {
        // Each thread should have a few tiles.
        let strips = range[0].div_ceil(variant.width.into()).saturating_mul(range[2]);
        let most = (strips.saturating_mul(range[1]) / (8 * crate::pool::threads() as u64)).clamp(1, TILE_ROWS);
        Tiling::new(range, [variant.width.into(), 1 << most.ilog2(), 1], false)
    }

    fn new(range: [u64; 3], unit: [u64; 3], joins: bool) -> Option<Tiling> {
        range[0].checked_mul(range[1])?.checked_mul(range[2]).filter(|&items| items < 1 << 63)?;
        let counts = [0, 1, 2].map(|axis| range[axis].div_ceil(unit[axis]));
        Some(Tiling { units: counts.iter().product(), range, unit, counts, joins })
    }

    pub fn unit_items(&self) -> u64 {
        self.unit.iter().product()
    }

    /// Takes a box from the front of `units`, and describes it in `context`.
    pub fn next_box(&self, units: &mut Range<u64>, context: &mut Context) {
        let [columns, rows, _] = self.counts;
        let first = match units.start {
            start if start < columns => [start, 0, 0],
            start => [start % columns, start / columns % rows, start / columns / rows],
        };
        let mut taken = [1; 3];
        if self.joins {
            let wanted = (units.end - units.start).min(MAX_BOX_ITEMS / self.unit_items());
            taken[0] = wanted.min(columns - first[0]);
            if taken[0] == columns && wanted >= 2 * columns {
                taken[1] = (wanted / columns).min(rows - first[1]);
            }
        }
        units.start += taken[0] * taken[1];
        for axis in 0..3 {
            let origin = first[axis] * self.unit[axis];
            context.origin[axis] = origin;
            context.extent[axis] = (taken[axis] * self.unit[axis]).min(self.range[axis] - origin) as u32;
            context.group_id[axis] = first[axis] as u32;
        }
    }
}
