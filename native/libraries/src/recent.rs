//! A few things that are costly to make. A library's own cache would never stop growing.

use parking_lot::Mutex;

const KEPT: usize = 16;

/// The latest used come last.
pub(crate) struct Recent<K, V>(Mutex<Vec<(K, V)>>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Recent(Mutex::default())
    }
}

impl<K: PartialEq, V: Clone> Recent<K, V> {
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V, String>) -> Result<V, String> {
        let mut all = self.0.lock();
        let value = match all.iter().position(|(known, _)| *known == key) {
            Some(index) => all.remove(index).1,
            None => make()?,
        };
        if all.len() == KEPT {
            all.remove(0);
        }
        all.push((key, value.clone()));
        Ok(value)
    }
}
