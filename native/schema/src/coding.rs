//! A message is a run of 64-bit words. `dev.zonda.internal.Wire` is the other half of this.

use std::hash::{Hash, Hasher};

use thiserror::Error;

/// Java and Rust disagree, which is a bug or a mix of versions.
#[derive(Debug, Eq, Error, PartialEq)]
pub enum Error {
    #[error("A message from Java has the wrong length")]
    Length,
    #[error("A message from Java has {1} for a {0}")]
    Value(&'static str, i64),
}

pub trait Coded: Sized {
    fn write(&self, words: &mut Vec<i64>);

    /// Takes its words off the front.
    fn read(words: &mut &[i64]) -> Result<Self, Error>;
}

pub fn encode(message: &impl Coded) -> Vec<i64> {
    let mut words = Vec::new();
    message.write(&mut words);
    words
}

pub fn decode<T: Coded>(mut words: &[i64]) -> Result<T, Error> {
    T::read(&mut words).and_then(|message| if words.is_empty() { Ok(message) } else { Err(Error::Length) })
}

/// A Java object, by its index in an array that comes with the words.
#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub struct Object(pub usize);

#[derive(Clone, Debug, Hash, PartialEq)]
pub struct Bytes(pub Vec<u8>);

/// A double that can be hashed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Real(pub f64);

impl Hash for Real {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

macro_rules! one_word {
    ($($ty:ty: |$it:ident| $write:expr, |$word:ident| $read:expr;)*) => {$(
        impl Coded for $ty {
            fn write(&self, words: &mut Vec<i64>) {
                let $it = *self;
                words.push($write);
            }

            #[inline]
            fn read(words: &mut &[i64]) -> Result<$ty, Error> {
                let $word = *words.split_off_first().ok_or(Error::Length)?;
                $read.ok_or(Error::Value(stringify!($ty), $word))
            }
        }
    )*};
}

one_word! {
    i64: |it| it, |word| Some(word);
    u64: |it| it as i64, |word| Some(word as u64);
    u32: |it| it.into(), |word| word.try_into().ok();
    usize: |it| it as i64, |word| word.try_into().ok();
    bool: |it| it.into(), |word| (0..=1).contains(&word).then_some(word == 1);
    Real: |it| it.0.to_bits() as i64, |word| Some(Real(f64::from_bits(word as u64)));
    Object: |it| it.0 as i64, |word| word.try_into().ok().map(Object);
}

impl<T: Coded> Coded for Option<T> {
    fn write(&self, words: &mut Vec<i64>) {
        self.is_some().write(words);
        self.iter().for_each(|it| it.write(words));
    }

    fn read(words: &mut &[i64]) -> Result<Option<T>, Error> {
        bool::read(words)?.then(|| T::read(words)).transpose()
    }
}

impl<T: Coded> Coded for Vec<T> {
    fn write(&self, words: &mut Vec<i64>) {
        self.len().write(words);
        self.iter().for_each(|it| it.write(words));
    }

    fn read(words: &mut &[i64]) -> Result<Vec<T>, Error> {
        let count = usize::read(words)?;
        let mut all = Vec::with_capacity(count.min(words.len()));
        for _ in 0..count {
            all.push(T::read(words)?);
        }
        Ok(all)
    }
}

impl Coded for Bytes {
    fn write(&self, words: &mut Vec<i64>) {
        self.0.len().write(words);
        words.extend(
            self.0.chunks(8).map(|bytes| bytes.iter().rev().fold(0, |word, &byte| word << 8 | i64::from(byte))),
        );
    }

    fn read(words: &mut &[i64]) -> Result<Bytes, Error> {
        let length = usize::read(words)?;
        let packed = words.split_off(..length.div_ceil(8)).ok_or(Error::Length)?;
        Ok(Bytes(packed.iter().flat_map(|word| word.to_le_bytes()).take(length).collect()))
    }
}

impl Coded for String {
    fn write(&self, words: &mut Vec<i64>) {
        Bytes(self.clone().into_bytes()).write(words);
    }

    fn read(words: &mut &[i64]) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&Bytes::read(words)?.0).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Argument, Form, Vendor};

    #[test]
    fn a_message_comes_back_as_it_went() {
        let vendors = vec![Vendor { name: "cuBLAS × 12".into(), problem: String::new(), blas: true }];
        assert_eq!(decode(&encode(&vendors)), Ok(vendors));
        let arguments = vec![Argument::Null {}, Argument::Value { bytes: Bytes(vec![255; 9]) }];
        assert_eq!(decode(&encode(&arguments)), Ok(arguments));
    }

    #[test]
    fn an_unknown_tag_or_a_wrong_length_is_an_error() {
        assert_eq!(decode::<Form>(&[9]), Err(Error::Value("Form", 9)));
        assert_eq!(decode::<Argument>(&[-1]), Err(Error::Value("Argument", -1)));
        assert_eq!(decode::<Vec<u64>>(&[i64::MAX, 1]), Err(Error::Length));
        assert_eq!(decode::<bool>(&[1, 1]), Err(Error::Length));
    }
}
