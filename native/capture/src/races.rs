//! Refuses a launch whose iterations are seen to conflict.

use zonda_optimizer::{Buffers, Word};

use crate::prepared::{Prepared, Source};
use crate::{Error, Result};

impl Prepared<'_> {
    pub(crate) fn require_no_race(&self) -> Result<()> {
        let Some(facts) = &self.suspect else { return Ok(()) };
        let race = self.variant.program.find_race(facts, (&self.scalars, self.extent), self, &self.bindings);
        race.map_or(Ok(()), |race| Err(Error::Race(Box::new(race))))
    }
}

impl Buffers for Prepared<'_> {
    fn of_binding(&self, binding: usize) -> u32 {
        self.bindings[binding]
    }

    fn is_written(&self, buffer: u32) -> bool {
        self.buffers.get(buffer as usize).is_some_and(|buffer| buffer.access.writes())
    }

    fn in_table(&self, buffer: u32, offset: usize, size: usize) -> Option<Word> {
        let Source::Table { bytes, addresses, .. } = &self.buffers.get(buffer as usize)?.source else { return None };
        if let Ok(found) = addresses.binary_search_by_key(&offset, |address| address.0) {
            return Some(Word::AddressOf(addresses[found].1));
        }
        let mut word = [0; 8];
        word[..size].copy_from_slice(bytes.get(offset..offset + size)?);
        Some(Word::Number(u64::from_le_bytes(word)))
    }
}
