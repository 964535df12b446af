//! Moves lanes about, which turns strided accesses into accesses of whole vectors.

use zonda_ir::{BinaryOp, Type};

use super::{Access, Builder, Function, Op, Ty, Var};

/// Where a 32-bit word of a register comes from: a register of the two operands, and a word of that.
pub(crate) type Pick = Option<(usize, usize)>;

impl Function {
    /// For each register of an [`Op::Permute`]'s result, its picks. A register has `words` 32-bit words.
    pub fn picks(&self, pattern: u32, lane: Type, words: usize) -> Vec<Vec<Pick>> {
        let size = lane.bytes() as usize / 4;
        let word = |source: Option<u8>, half| source.map(|source| usize::from(source) * size + half);
        let all =
            self.patterns[pattern as usize].iter().flat_map(|&source| (0..size).map(move |half| word(source, half)));
        let all: Vec<Pick> = all.map(|word| word.map(|word| (word / words, word % words))).collect();
        all.chunks(words).map(<[Pick]>::to_vec).collect()
    }
}

/// The registers that `picks` takes from, in the order of their first use. With none, any will do.
pub(crate) fn sources(picks: &[Pick]) -> Vec<usize> {
    let mut sources = Vec::new();
    for &(register, _) in picks.iter().flatten() {
        if !sources.contains(&register) {
            sources.push(register);
        }
    }
    if sources.is_empty() { vec![0] } else { sources }
}

/// Whether each word that comes from this register keeps its place.
pub(crate) fn stays(picks: &[Pick], register: usize) -> bool {
    picks.iter().enumerate().all(|(at, pick)| pick.is_none_or(|(from, word)| from != register || word == at))
}

impl Builder {
    /// Each lane is the lane of `a`, or past the width of `b`, that `source` names, or else anything.
    pub fn permute(&mut self, a: Var, b: Var, source: impl Fn(u32) -> Option<u32>) -> Var {
        let pattern: Vec<_> = (0..self.width()).map(|lane| source(lane).map(|lane| lane as u8)).collect();
        let patterns = &mut self.function.patterns;
        let number = patterns.iter().position(|known| *known == pattern).unwrap_or_else(|| {
            patterns.push(pattern);
            patterns.len() - 1
        });
        self.emit(Op::Permute(a, b, number as u32), self.ty(a))
    }

    /// Loads every `step`th element, starting at the place of `access`. It reads those between them too.
    pub fn load_strided(&mut self, access: Access, step: u32, lane: Type) -> Var {
        let width = self.width();
        // The last vector ends with the last element.
        let starts = (0..step).map(|number| (number * width).min((width - 1) * step + 1 - width));
        let mut gathered: Option<(Var, u32)> = None;
        for start in starts {
            let offset = access.offset + (start * u32::from(access.bytes)) as i32;
            let next = self.load(Access { offset, mask: None, ..access }, Ty::vector(lane));
            // The first vector is left as it is, and the second picks from it.
            let merged = gathered.map_or(next, |(earlier, end)| {
                self.permute(earlier, next, |lane| match lane * step {
                    element if element < end => Some(if end == width { element } else { lane }),
                    element => (element < start + width).then(|| width + element - start),
                })
            });
            gathered = Some((merged, start + width));
        }
        gathered.expect("a step is not zero").0
    }

    /// Stores to every `step`th element, and to no other. The generator must have masked stores.
    pub fn store_strided(&mut self, access: Access, step: u32, value: Var) {
        let width = self.width();
        for start in (0..step).map(|number| number * width) {
            let source = |lane: u32| (start + lane).is_multiple_of(step).then(|| (start + lane) / step);
            let bits = (0..width).filter(|&lane| source(lane).is_some()).fold(0, |bits, lane| bits | 1 << lane);
            let (bits, spread) = (self.int(Type::I64, bits), self.permute(value, value, source));
            let (offset, mask) = (access.offset + (start * u32::from(access.bytes)) as i32, Some(self.mask(bits)));
            self.store(Access { offset, mask, ..access }, spread);
        }
    }

    /// Transposes the square of vectors at `tile`, by swapping ever larger blocks.
    pub fn transpose(&mut self, tile: Access, lane: Type) {
        let width = self.width();
        let row = |number: u32| Access { offset: tile.offset + (number * width * lane.bytes()) as i32, ..tile };
        let mut rows: Vec<_> = (0..width).map(|number| self.load(row(number), Ty::vector(lane))).collect();
        for size in (0..width.ilog2()).map(|log| 1 << log) {
            // Within 128 bits, taking the even or the odd words of each is one instruction, and twice has the same effect.
            let (is_unzipped, swapped) = (lane.bytes() == 4 && size < 4, |lane: u32| lane & size != 0);
            let source = |lane: u32, side: u32| match is_unzipped {
                true => (lane & 2) / 2 * width + lane / 4 * 4 + lane % 2 * 2 + side,
                false => (if swapped(lane) { width + lane - size } else { lane }) + side * size,
            };
            for upper in (0..width).filter(|number| number & size == 0) {
                let (a, b) = (rows[upper as usize], rows[(upper + size) as usize]);
                for side in 0..2 {
                    rows[(upper + side * size) as usize] = self.permute(a, b, |lane| Some(source(lane, side)));
                }
            }
        }
        (0..).zip(rows).for_each(|(number, vector)| self.store(row(number), vector));
    }

    /// The mask of the first `count` lanes: an `I64` from 1 to the width.
    pub fn first_lanes(&mut self, count: Var) -> Var {
        let (all, width) =
            (self.int(Type::I64, self.function.all_lanes() as i64), self.int(Type::I64, self.width().into()));
        let others = self.binary(BinaryOp::Sub, width, count);
        let bits = self.binary(BinaryOp::LShr, all, others);
        self.mask(bits)
    }
}
