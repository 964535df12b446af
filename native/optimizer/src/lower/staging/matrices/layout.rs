//! Where the lines of a block lie in local memory, and which sub-group has which of them.
//!
//! A sum may take its products in any order, and a fragment's lines may be any of the block's. Both are chosen so that a
//! lane reads neighbouring words, and the lanes of a sub-group read different banks.

use zonda_ir::MatrixUnit;
use zonda_kernel::Schedule;

pub const ITEMS: u32 = Schedule::STAGED_SIDE.pow(2);
/// How many instructions a round takes for each pair of fragments.
pub const STEPS: u32 = 2;
/// Of each line, in one round.
pub const WORDS: u32 = STEPS * MatrixUnit::LINE_BYTES / 4;
/// Words or lines that are one wide access.
pub const RUN: u32 = 4;

/// One of the two matrices, as a group stages it.
#[derive(Clone, Copy)]
pub struct Side {
    pub unit: MatrixUnit,
    /// 0 for the left matrix, whose lines are the block's rows, and 1 for the right one.
    pub index: usize,
    pub lines: u32,
    /// Whether a line's words lie side by side. If not, the same words of all the lines do.
    pub by_lines: bool,
}

impl Side {
    fn is_nvidia(self) -> bool {
        self.unit == MatrixUnit::Nvidia
    }

    /// How many sub-groups share out its lines.
    pub fn sharers(self) -> u32 {
        let down = if self.is_nvidia() { 2 } else { 4 };
        [down, ITEMS / self.unit.lanes() / down][self.index]
    }

    /// How many a sub-group has.
    pub fn fragments(self) -> u32 {
        self.lines / self.sharers() / self.unit.lines(self.index)
    }

    /// Of one round.
    pub fn bytes(self) -> u32 {
        4 * self.pitch() * if self.by_lines { self.lines } else { WORDS }
    }

    /// In words.
    fn pitch(self) -> u32 {
        match self.by_lines {
            true if self.is_nvidia() => WORDS,
            true => WORDS + RUN,
            false => self.lines + 2 * RUN,
        }
    }

    /// The first byte of a word of a line.
    pub fn address(self, line: u32, word: u32) -> u32 {
        let row = if self.is_nvidia() { word % RUN * RUN + word / RUN } else { word };
        4 * if self.by_lines { line * self.pitch() + word } else { row * self.pitch() + line }
    }

    /// The line of the block that is this one of a fragment, for the sub-group of a work-item.
    pub fn line(self, item: u32, fragment: u32, line: u32) -> u32 {
        let (sub_group, across) = (item / self.unit.lanes(), Side { index: 1, ..self }.sharers());
        let first = [sub_group / across, sub_group % across][self.index] * (self.lines / self.sharers());
        let woven = if self.is_nvidia() && self.index == 1 && !self.by_lines { self.fragments().min(RUN) } else { 1 };
        first + (fragment / woven * self.unit.lines(self.index) + line) * woven + fragment % woven
    }

    /// Where a work-item finds a register of a fragment.
    pub fn register_address(self, item: u32, fragment: u32, step: u32, register: u32) -> u32 {
        let [line, byte] = self.unit.place(self.index, item % self.unit.lanes(), register);
        let word = byte / 4;
        let word = if self.is_nvidia() { word % 4 * RUN + step * 2 + word / 4 } else { step * WORDS / STEPS + word };
        self.address(self.line(item, fragment, line), word) + byte % 4
    }

    /// How many words each work-item stages in a round.
    pub fn share(self) -> u32 {
        self.lines * WORDS / ITEMS
    }

    /// The line and the word of one of those. Neighbouring work-items take neighbours in memory.
    pub fn staged_by(self, item: u32, number: u32) -> [u32; 2] {
        let run = self.share().min(RUN);
        let place = (number / run * ITEMS + item) * run + number % run;
        if self.by_lines { [place / WORDS, place % WORDS] } else { [place % self.lines, place / self.lines] }
    }
}
