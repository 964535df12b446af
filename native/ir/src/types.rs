//! The types of values.

use std::fmt;
use std::str::FromStr;

use strum::{Display, EnumIter, EnumString};

/// Which memory a pointer addresses.
#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, Eq, Hash, PartialEq)]
#[strum(serialize_all = "snake_case")]
pub enum Space {
    Global,
    /// Global memory that nothing writes while the kernel runs.
    Constant,
    /// Shared by one work-group.
    Local,
    /// Owned by one work-item.
    Private,
    /// Any of global, local and private.
    Generic,
}

/// Integers have no sign; operations say how they read them. Pointers are 64 bits wide and address bytes.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Type {
    /// The type of an instruction that gives no value.
    Void,
    /// Never in memory.
    Bool,
    I8,
    I16,
    I32,
    I64,
    /// For storage: it can be loaded, stored, selected, bit-cast, and resized to and from `F32`.
    F16,
    F32,
    F64,
    Ptr(Space),
}

impl Type {
    pub const GLOBAL_PTR: Type = Type::Ptr(Space::Global);

    pub fn bits(self) -> u32 {
        match self {
            Type::Void => 0,
            Type::Bool => 1,
            Type::I8 => 8,
            Type::I16 | Type::F16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 | Type::Ptr(_) => 64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// How many registers of 32 bits it takes.
    pub fn registers(self) -> u32 {
        self.bytes().div_ceil(4)
    }

    pub fn is_int(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }

    pub fn space(self) -> Option<Space> {
        match self {
            Type::Ptr(space) => Some(space),
            _ => None,
        }
    }

    pub fn int_of_width(bits: u32) -> Option<Type> {
        [Type::I8, Type::I16, Type::I32, Type::I64].into_iter().find(|ty| ty.bits() == bits)
    }

    /// All ones, at this type's width.
    pub fn mask(self) -> u64 {
        u64::MAX.checked_shr(64 - self.bits()).unwrap_or(0)
    }

    /// Reads the low bits of `bits` as a two's complement number of this width.
    pub fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits().max(1);
        (bits << unused) as i64 >> unused
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Bool => f.write_str("bool"),
            Type::Ptr(space) => write!(f, "ptr.{space}"),
            ty if ty.is_int() => write!(f, "i{}", ty.bits()),
            ty => write!(f, "f{}", ty.bits()),
        }
    }
}

impl FromStr for Type {
    type Err = strum::ParseError;

    fn from_str(text: &str) -> Result<Type, Self::Err> {
        if let Some(space) = text.strip_prefix("ptr.") {
            return space.parse().map(Type::Ptr);
        }
        let named = [Type::Bool, Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64];
        named.into_iter().find(|ty| ty.to_string() == text).ok_or(strum::ParseError::VariantNotFound)
    }
}
