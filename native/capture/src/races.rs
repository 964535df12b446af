//! Refuses a launch whose iterations are seen to conflict.

use jni::Env;
use zonda_bytecode::{Binding, Portion};
use zonda_optimizer::{Buffers, Word};
use zonda_runtime::{HostArray, RawMemory};

use crate::prepared::{Prepared, Source};
use crate::tensors;
use crate::{Error, JavaArray, Result};

struct Launched<'a, 'env, 'local> {
    env: &'a Env<'env>,
    prepared: &'a Prepared<'local>,
}

impl Prepared<'_> {
    pub(crate) fn require_no_race(&self, env: &Env<'_>) -> Result<()> {
        let Some(facts) = &self.suspect else { return Ok(()) };
        let buffers = Launched { env, prepared: self };
        let race = self.variant.program.find_race(facts, (&self.scalars, self.extent), &buffers, &self.bindings);
        race.map_or(Ok(()), |race| Err(Error::Race(Box::new(race))))
    }

    /// Whether a buffer is a column of the pool that says where objects and elements are, and that does not change.
    fn is_layout(&self, buffer: u32) -> bool {
        let captures = &self.variant.captures;
        let mut bindings = captures.bindings.iter().zip(&self.bindings);
        let Some((&Binding::Column(column), _)) = bindings.find(|it| *it.1 == buffer) else { return false };
        let column = &captures.pool.columns[column];
        (column.primitive.is_none() || matches!(column.portion, Portion::Starts | Portion::Lengths))
            && !self.buffers[buffer as usize].access.writes()
    }
}

impl Buffers for Launched<'_, '_, '_> {
    fn of_binding(&self, binding: usize) -> u32 {
        self.prepared.bindings[binding]
    }

    fn is_written(&self, buffer: u32) -> bool {
        self.prepared.buffers.get(buffer as usize).is_some_and(|buffer| buffer.access.writes())
    }

    fn in_table(&self, buffer: u32, offset: usize, size: usize) -> Option<Word> {
        let (source, mut word) = (&self.prepared.buffers.get(buffer as usize)?.source, [0; 8]);
        match *source {
            Source::Table { ref bytes, ref addresses, .. } => {
                if let Ok(found) = addresses.binary_search_by_key(&offset, |address| address.0) {
                    return Some(Word::AddressOf(addresses[found].1));
                }
                word[..size].copy_from_slice(bytes.get(offset..offset + size)?);
            }
            _ if !self.prepared.is_layout(buffer) || (offset + size) as u64 > source.bytes()? => return None,
            Source::Array { ref array, element_bytes, length } => {
                let mut into = [std::mem::MaybeUninit::new(0); 8];
                // SAFETY: whoever made the source has looked at the array, in this native call.
                let array = unsafe { JavaArray::new(self.env, array, length, element_bytes) };
                array.read(offset as u64, &mut into[..size]).ok()?;
                // SAFETY: every byte has had a value from the start.
                word = into.map(|byte| unsafe { byte.assume_init() });
            }
            Source::Storage(handle) => {
                // SAFETY: the word outlives the call.
                let into = unsafe { RawMemory::new(word[..size].as_mut_ptr() as usize, size as u64, 1) };
                tensors::lease(handle, false).ok()?.download(offset as u64, &into).ok()?;
            }
            Source::Native { .. } | Source::Cell { .. } => return None,
        }
        Some(Word::Number(u64::from_le_bytes(word)))
    }
}
