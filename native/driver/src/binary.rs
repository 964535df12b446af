//! The driver's native binaries: a label, a checksum, and either an engine's own code or the SPIR-V to build again.

use std::hash::{DefaultHasher, Hasher};

use zonda_engine::{Error, Source, Specialization};

use crate::engines::Device;

/// A binary is good only for the version, engine and model of device that made it.
fn label(device: &Device) -> Vec<u8> {
    let (engine, name) = (device.engine_name.to_string_lossy(), &device.properties.name);
    format!("zonda {} {engine} {name}\0", env!("CARGO_PKG_VERSION")).into_bytes()
}

fn checksum(payload: &[u8]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    hasher.write(payload);
    hasher.finish().to_le_bytes()
}

/// A [`Source`] that owns its parts.
pub enum Contents {
    Spirv { bytes: Vec<u8>, options: String, constants: Vec<Specialization> },
    Native(Vec<u8>),
}

impl Contents {
    pub fn source(&self) -> Source<'_> {
        match self {
            Contents::Spirv { bytes, options, constants } => Source::Spirv { bytes, options, constants },
            Contents::Native(bytes) => Source::Native(bytes),
        }
    }

    pub fn write(&self, device: &Device) -> Vec<u8> {
        let payload = match self {
            Contents::Native(bytes) => [b"N", &bytes[..]].concat(),
            Contents::Spirv { bytes, options, constants } => {
                let fields =
                    constants.iter().flat_map(|constant| [constant.id.into(), constant.bits, constant.bytes.into()]);
                let numbers = [constants.len() as u64, options.len() as u64].into_iter().chain(fields);
                [b"S", &numbers.flat_map(u64::to_le_bytes).collect::<Vec<_>>()[..], options.as_bytes(), bytes].concat()
            }
        };
        [&label(device)[..], &checksum(&payload), &payload].concat()
    }

    pub fn read(binary: &[u8], device: &Device) -> Result<Contents, Error> {
        let invalid = |why: &str| Error::InvalidBinary(why.to_owned());
        let rest = binary.strip_prefix(&label(device)[..]);
        let rest = rest.ok_or_else(|| invalid("it was not made for this device by this version of Zonda"))?;
        let whole = rest.split_first_chunk().filter(|(sum, payload)| **sum == checksum(payload));
        whole.and_then(|(_, payload)| Contents::parse(payload)).ok_or_else(|| invalid("it is damaged"))
    }

    fn parse(payload: &[u8]) -> Option<Contents> {
        let (&kind, mut rest) = payload.split_first()?;
        if kind == b'N' {
            return Some(Contents::Native(rest.to_vec()));
        }
        let mut number = || Some(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?));
        let (count, options) = (number()?, number()?);
        let constant = |_| Some(Specialization { id: number()? as u32, bits: number()?, bytes: number()? as u32 });
        let constants = (0..count).map(constant).collect::<Option<_>>()?;
        let (options, bytes) = rest.split_at_checked(options as usize)?;
        Some(Contents::Spirv { bytes: bytes.to_vec(), options: String::from_utf8(options.to_vec()).ok()?, constants })
    }
}
