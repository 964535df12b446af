//! The code generators, and what each can do in one instruction.

use zonda_ir::Special;
use zonda_vendor::settings;

const SETTING: &str = "zonda.cpu.codegen";

#[derive(Clone, Copy, Debug, strum::Display, Eq, PartialEq)]
#[strum(serialize_all = "lowercase")]
pub enum Generator {
    /// 128-bit vectors, on any processor that Cranelift knows.
    Cranelift,
    Avx2,
    Avx512,
}

impl Generator {
    /// The 32-bit lanes of one register.
    pub fn lanes(self) -> u32 {
        match self {
            Generator::Cranelift => 4,
            Generator::Avx2 => 8,
            Generator::Avx512 => 16,
        }
    }

    pub(crate) fn vector_registers(self) -> u32 {
        if self == Generator::Avx512 || cfg!(target_arch = "aarch64") { 32 } else { 16 }
    }

    /// Whether it can load or store only some of the consecutive elements of this size.
    pub(crate) fn masks_accesses(self, bytes: u8) -> bool {
        self == Generator::Avx512 || (self == Generator::Avx2 && bytes >= 4)
    }

    pub(crate) fn masks_arithmetic(self) -> bool {
        self == Generator::Avx512
    }

    /// Whether it has a gather or a scatter for elements of this size.
    pub(crate) fn scatters(self, bytes: u8, store: bool) -> bool {
        match self {
            Generator::Cranelift => true,
            Generator::Avx2 => bytes >= 4 && !store,
            Generator::Avx512 => bytes >= 4,
        }
    }

    pub(crate) fn has(self, special: Special) -> bool {
        match (self, special) {
            #[cfg(target_arch = "x86_64")]
            (Generator::Avx2, Special::DotBytes) => is_x86_feature_detected!("avxvnni"),
            #[cfg(target_arch = "x86_64")]
            (Generator::Avx512, Special::DotBytes) => is_x86_feature_detected!("avx512vnni"),
            #[cfg(target_arch = "x86_64")]
            (Generator::Avx512, Special::DotBFloat16s) => is_x86_feature_detected!("avx512bf16"),
            _ => false,
        }
    }

    pub(crate) fn shifts_lanes_apart(self) -> bool {
        self != Generator::Cranelift
    }

    pub(crate) fn converts_halves(self) -> bool {
        self != Generator::Cranelift
    }

    pub(crate) fn converts_long_vectors(self) -> bool {
        self == Generator::Avx512
    }

    /// Otherwise the sign of a float is changed, and a scalar float is selected, as an integer.
    pub(crate) fn is_complete_for_floats(self) -> bool {
        self == Generator::Cranelift
    }

    /// Otherwise a float that does not fit an integer gives the lowest integer.
    pub(crate) fn saturates(self) -> bool {
        self == Generator::Cranelift
    }
}

pub(crate) fn has_fma() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

impl Generator {
    /// The generators that this processor can run, best first.
    pub fn available() -> Vec<Generator> {
        let mut available = Vec::new();
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has {
                ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
            }
            let avx2 = has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt");
            available.extend((avx2 && has!("avx512f" "avx512dq" "avx512bw" "avx512vl")).then_some(Generator::Avx512));
            available.extend(avx2.then_some(Generator::Avx2));
        }
        available.push(Generator::Cranelift);
        available
    }

    /// The best, unless the setting `zonda.cpu.codegen` names another.
    pub(crate) fn chosen() -> Result<Generator, String> {
        crate::cranelift::host()?;
        let available = Generator::available();
        let Some(name) = settings::word(SETTING) else { return Ok(available[0]) };
        available.iter().copied().find(|generator| generator.to_string() == name).ok_or_else(|| {
            let names: Vec<_> = available.iter().map(Generator::to_string).collect();
            settings::complaint(SETTING, &name, &format!("only {} on this processor", names.join(" or ")))
        })
    }
}
