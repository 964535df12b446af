//! What one launch does, as far as that is known before it runs.

use std::ops::Range;

use zonda_ir::AtomicOp;

/// How much one iteration has to do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    pub instructions: u64,
    /// Whether some loop has no known bound, so that `instructions` is a guess.
    pub open_ended: bool,
    /// The most turns that an innermost loop takes.
    pub turns: u64,
}

/// What one launch does with a buffer. Ranges are in bytes, and may reach past the buffer's end.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Access {
    /// No byte outside this is read.
    pub read: Range<u64>,
    /// No byte outside this is written.
    pub written: Range<u64>,
    /// Whether every byte of `written` is written, unless the launch faults.
    pub written_fully: bool,
    pub updates: Updates,
}

/// How a launch writes to a buffer. It decides what can be done when another thread writes to the same element.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Updates {
    #[default]
    None,
    Stores,
    /// This atomic is the only way of writing, and the kernel ignores the old values that it gives.
    Only(AtomicOp),
    /// Atomics whose effect depends on their order.
    Ordered,
}

impl Updates {
    fn with(self, other: Updates) -> Updates {
        match (self, other) {
            (Updates::None, only) | (only, Updates::None) => only,
            _ if self == other => self,
            _ => Updates::Ordered,
        }
    }
}

impl Access {
    pub const ANYWHERE: Range<u64> = 0..u64::MAX;

    pub fn reads(&self) -> bool {
        !self.read.is_empty()
    }

    pub fn writes(&self) -> bool {
        !self.written.is_empty()
    }

    pub fn is_atomic(&self) -> bool {
        self.writes() && !matches!(self.updates, Updates::None | Updates::Stores)
    }

    /// No byte outside this is read or written.
    pub fn used(&self) -> Range<u64> {
        hull(&self.read, &self.written)
    }

    /// Adds what the launch does with the same buffer through another binding.
    pub fn include(&mut self, other: &Access) {
        self.written_fully = match (self.writes(), other.writes()) {
            (true, true) => {
                let touch = self.written.start <= other.written.end && other.written.start <= self.written.end;
                self.written_fully && other.written_fully && touch
            }
            (true, false) => self.written_fully,
            (false, _) => other.written_fully,
        };
        if other.writes() {
            self.updates = self.updates.with(other.updates);
        }
        self.read = hull(&self.read, &other.read);
        self.written = hull(&self.written, &other.written);
    }
}

fn hull(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b.clone(),
        (_, true) => a.clone(),
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}
