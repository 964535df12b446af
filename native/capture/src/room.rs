//! How much room a launch's columns have for the objects that the kernel adds to the pool.

use zonda_bytecode::{ClassId, Datum, Length, Pool};

use crate::jvm::Result;

/// Where the code does not say how many: what each iteration adds to a class's share, and the most for a whole launch.
const SPARE_ROWS: (u64, u64) = (256, 1 << 20);
const SPARE_ELEMENTS: (u64, u64) = (4096, 1 << 22);

/// New rows, new elements, and 1 if there should also be room to copy the class's arrays once.
pub type Room = [i64; 3];

pub fn for_class(
    pool: &Pool,
    class: ClassId,
    iterations: u64,
    mut read: impl FnMut(Datum) -> Result<u64>,
) -> Result<Room> {
    let (mut rows, mut elements, mut is_repeated, mut is_open) = (0, 0, false, false);
    for demand in pool.demands.iter().filter(|demand| demand.class == class) {
        rows += 1;
        elements += match demand.length {
            Length::Constant(length) => length.into(),
            Length::AtLaunch(datum) => (read(datum)? as i32).max(0) as u64,
            Length::Unknown => 0,
        };
        is_repeated |= demand.repeated;
        is_open |= demand.repeated || matches!(demand.length, Length::Unknown);
    }
    let total = |each: u64, (spare, most): (u64, u64), is_guess: bool| {
        let spare = if is_guess { iterations.saturating_mul(spare).min(most) } else { 0 };
        iterations.saturating_mul(each).saturating_add(spare).min(i32::MAX as u64) as i64
    };
    Ok([total(rows, SPARE_ROWS, is_repeated), total(elements, SPARE_ELEMENTS, is_open), is_open.into()])
}
