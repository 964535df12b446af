//! How the iterations of a parallel loop are given to the hardware.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use strum::{Display, EnumString};

/// Its text is words such as `tile=4x8 group=256 row=32 unroll=1200 wide=true`.
///
/// No schedule changes a result, but for how the parts of a reduction or of a shared element are grouped; and,
/// with fast math, those of a float sum within an iteration.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Schedule {
    /// How many neighbouring iterations one work-item runs in step, along x and y. They share loads and registers.
    pub tile: [u32; 2],
    /// The most work-items in a group.
    pub group: u32,
    /// How many of those lie along x, where the launch has enough rows to fill the group with.
    pub row: u32,
    /// How many lie along z, where the launch has that many planes. The rest lie along y.
    pub planes: u32,
    /// The most instructions that an inner loop may have once it is unrolled.
    pub unroll: u32,
    /// Whether neighbouring accesses get one address to count from, so that the device can make them one.
    pub wide: bool,
    /// Where set, each work-item runs many iterations, and their atomic updates are gathered before they are made.
    pub gather: Option<Spread>,
    pub reduction: Option<Reduction>,
    pub inner: Inner,
    /// How many turns of an inner loop a work-item takes at once; or 0, for a few.
    pub turns: u32,
}

/// How the loops inside an iteration are run.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Inner {
    /// By the work-item that has the iteration.
    Alone,
    /// By `size` work-items, who share the turns. A group has `across` iterations side by side. For `keep` of
    /// its turns, each member keeps in registers what a later loop would load or work out again.
    Team { size: u32, across: u32, keep: u32 },
    /// Alone where a loop is short, and by the whole sub-group where it is long.
    Balance,
    /// Alone, with this many turns of an outer loop going through the inner loop together.
    Jam(u32),
    /// By a group, for a block of tiles. What those share is staged in local memory, this many turns at a time.
    Stage(u32),
    /// As for `Stage`, but each sub-group multiplies fragments of the block with a matrix unit.
    Matrix,
    /// As for `Matrix`, but the units take the block straight from local memory, while later turns are copied there.
    Blocks,
    /// Alone, for a column of tiles. What those share is packed into the work-item's own memory, this many turns at a time.
    Pack(u32),
    /// It has none, and stores across the rows. A group runs a block, and turns its values round in local memory.
    Transpose,
}

impl Inner {
    pub fn keep(self) -> u32 {
        if let Inner::Team { keep, .. } = self { keep } else { 0 }
    }

    /// Whether work-items count on each other, and so on the size of their group.
    pub fn is_cooperative(self) -> bool {
        !matches!(self, Inner::Alone | Inner::Jam(_) | Inner::Pack(_))
    }
}

/// A work-item combines runs of [`Reduction::RUN`] elements. It adds each run's total to the lowest of its levels, and
/// empties a level into the one above once that has taken [`Reduction::FAN_IN`] totals.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Reduction {
    pub spread: Spread,
    pub levels: u32,
}

/// Neighbouring work-items always take neighbouring elements.
#[derive(Clone, Copy, Debug, Display, EnumString, Eq, Hash, PartialEq)]
#[strum(serialize_all = "lowercase")]
pub enum Spread {
    /// Each group keeps to one stretch of the elements, and each work-item gives a partial result. It suits a CPU.
    Chunks,
    /// The whole grid moves along the elements, and each group gives a partial result. It suits a GPU.
    Strides,
}

impl Reduction {
    pub const RUN: u64 = 16;
    /// Up to four equal floats add up without any error.
    pub const FAN_IN: u64 = 4;
    /// The sizes of group that a reduction may have.
    pub const GROUPS: RangeInclusive<u32> = 16..=256;
}

impl Schedule {
    /// One iteration for each work-item, with the code as it was written.
    pub const PLAIN: Schedule = Schedule {
        tile: [1, 1],
        group: 256,
        row: 32,
        planes: 1,
        unroll: 0,
        wide: false,
        gather: None,
        reduction: None,
        inner: Inner::Alone,
        turns: 0,
    };
    /// The work-items along each side of a group that stages.
    pub const STAGED_SIDE: u32 = 16;
    /// The iterations along y of a work-item that packs.
    pub const PACKED_ROWS: u32 = 128;
    /// The iterations along x and y of a group that transposes, which is as large.
    pub const TRANSPOSED_BLOCK: [u32; 2] = [64, 64];

    /// What the first indices of the tuned entry point's dispatches are multiples of, along x and y.
    pub fn start_multiples(&self) -> [u32; 2] {
        match self.inner {
            Inner::Stage(_) | Inner::Matrix | Inner::Blocks => [self.tile[0].min(4), 1],
            Inner::Pack(_) => [1, 1],
            _ => self.tile,
        }
    }

    pub fn is_tiled(&self) -> bool {
        self.tile != [1, 1]
    }

    /// This schedule, with the words of a text in the place of its own.
    pub fn with(mut self, text: &str) -> Result<Schedule, String> {
        let words = text.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
        for word in words.map(str::to_ascii_lowercase) {
            let (name, value) = word.split_once('=').unwrap_or((&word, ""));
            let bad = |wanted: &str| format!("{name} takes {wanted}, and not \"{value}\"");
            let power = |text: &str, most: u32| text.parse().ok().filter(|&n: &u32| n.is_power_of_two() && n <= most);
            let size = || power(value, 1024).ok_or_else(|| bad("a power of two up to 1024"));
            let reduction = self.reduction.unwrap_or(Reduction { spread: Spread::Strides, levels: 3 });
            let truth = || value.parse::<bool>().map_err(|_| bad("true or false"));
            let up_to = |most: u32| power(value, most).ok_or_else(|| bad(&format!("a power of two up to {most}")));
            let (members, across, keep) = match self.inner {
                Inner::Team { size, across, keep } => (size, across, keep),
                _ => (1, 1, 0),
            };
            let unless_one = |number: u32, inner: Inner| if number == 1 { Inner::Alone } else { inner };
            match name {
                "team" => self.inner = size().map(|size| unless_one(size, Inner::Team { size, across, keep }))?,
                "across" => self.inner = up_to(32).map(|across| Inner::Team { size: members, across, keep })?,
                "keep" => {
                    self.inner = Inner::Team { size: members, across, keep: if value == "0" { 0 } else { up_to(64)? } }
                }
                "balance" => self.inner = if truth()? { Inner::Balance } else { Inner::Alone },
                "transpose" => self.inner = if truth()? { Inner::Transpose } else { Inner::Alone },
                "matrix" if value == "blocks" => self.inner = Inner::Blocks,
                "matrix" => self.inner = if truth()? { Inner::Matrix } else { Inner::Alone },
                "jam" => self.inner = up_to(16).map(|turns| unless_one(turns, Inner::Jam(turns)))?,
                "stage" => self.inner = up_to(32).map(|depth| unless_one(depth, Inner::Stage(depth)))?,
                "pack" => self.inner = size().map(|depth| unless_one(depth, Inner::Pack(depth)))?,
                "turns" => self.turns = up_to(64)?,
                "planes" => self.planes = up_to(64)?,
                "tile" => {
                    let tile = value.split_once('x').and_then(|(x, y)| Some([power(x, 16)?, power(y, 8)?]));
                    self.tile = tile.ok_or_else(|| bad("two powers of two up to 16x8, such as 4x2"))?;
                }
                "group" => self.group = size()?,
                "row" => self.row = size()?,
                "unroll" => self.unroll = value.parse().map_err(|_| bad("a number of instructions"))?,
                "wide" => self.wide = truth()?,
                "gather" if value == "none" => self.gather = None,
                "gather" => self.gather = Some(value.parse().map_err(|_| bad("chunks, strides or none"))?),
                "reduce" => {
                    let spread = value.parse().map_err(|_| bad("chunks or strides"))?;
                    self.reduction = Some(Reduction { spread, ..reduction });
                }
                "levels" => {
                    let levels = value.parse().ok().filter(|levels| (3..=8).contains(levels));
                    self.reduction = Some(Reduction { levels: levels.ok_or_else(|| bad("3 to 8"))?, ..reduction });
                }
                _ => {
                    let known = "tile, group, row, unroll, wide, gather, reduce, levels, team, across, balance, jam, stage, matrix, pack, transpose, keep, planes";
                    return Err(format!("{name} is none of {known} and turns"));
                }
            }
        }
        Ok(self)
    }
}

impl FromStr for Schedule {
    type Err = String;

    /// What the text leaves out is [plain](Schedule::PLAIN).
    fn from_str(text: &str) -> Result<Schedule, String> {
        Schedule::PLAIN.with(text)
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Schedule { tile: [x, y], group, row, unroll, wide, gather, reduction, inner, turns, planes } = *self;
        write!(f, "tile={x}x{y} group={group} row={row} unroll={unroll} wide={wide}")?;
        match inner {
            Inner::Alone => Ok(()),
            Inner::Team { size, across, keep: 0 } => write!(f, " team={size} across={across}"),
            Inner::Team { size, across, keep } => write!(f, " team={size} across={across} keep={keep}"),
            Inner::Balance => write!(f, " balance=true"),
            Inner::Transpose => write!(f, " transpose=true"),
            Inner::Matrix => write!(f, " matrix=true"),
            Inner::Blocks => write!(f, " matrix=blocks"),
            Inner::Jam(turns) => write!(f, " jam={turns}"),
            Inner::Stage(depth) => write!(f, " stage={depth}"),
            Inner::Pack(depth) => write!(f, " pack={depth}"),
        }?;
        for (name, number, usual) in [("turns", turns, 0), ("planes", planes, 1)] {
            if number != usual {
                write!(f, " {name}={number}")?;
            }
        }
        gather.map_or(Ok(()), |spread| write!(f, " gather={spread}"))?;
        reduction.map_or(Ok(()), |Reduction { spread, levels }| write!(f, " reduce={spread} levels={levels}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_printed_parses_to_the_same() {
        let reduction = Some(Reduction { spread: Spread::Chunks, levels: 5 });
        let full = Schedule { tile: [4, 8], group: 64, row: 8, unroll: 1200, wide: true, reduction, ..Schedule::PLAIN };
        assert_eq!(full.to_string(), "tile=4x8 group=64 row=8 unroll=1200 wide=true reduce=chunks levels=5");
        for schedule in [Schedule::PLAIN, full, Schedule { gather: Some(Spread::Strides), ..full }] {
            assert_eq!(schedule.to_string().parse(), Ok(schedule));
        }
        for inner in [
            Inner::Team { size: 8, across: 4, keep: 0 },
            Inner::Team { size: 8, across: 1, keep: 16 },
            Inner::Balance,
            Inner::Jam(4),
            Inner::Stage(16),
            Inner::Matrix,
            Inner::Blocks,
            Inner::Pack(64),
            Inner::Transpose,
        ] {
            let schedule = Schedule { inner, turns: 8, planes: 4, ..full };
            assert_eq!(schedule.to_string().parse(), Ok(schedule));
        }
        assert_eq!(full.with(" Tile=2X1,\twide=false "), Ok(Schedule { tile: [2, 1], wide: false, ..full }));
    }

    #[test]
    fn a_bad_word_is_named() {
        for word in [
            "tile=3x1",
            "tile=4",
            "tile=1x16",
            "group=0",
            "row",
            "unroll=-1",
            "reduce=tree",
            "levels=9",
            "keep=3",
            "x=1",
        ] {
            let error = word.parse::<Schedule>().unwrap_err();
            assert!(error.starts_with(word.split('=').next().unwrap()), "{error}");
        }
    }
}
