//! A matrix unit's instruction crosses SPIR-V as a call of an imported function, which takes each fragment as a vector.
//!
//! For Intel's units that is the function of `cl_intel_subgroup_matrix_multiply_accumulate`, which its compilers of 2022
//! and of today both know. The names for the others are Zonda's own.

use zonda_ir::{MatrixElement, MatrixProduct, MatrixUnit};

/// A special instruction is a call too, of a function with this before its name. Several results are a structure.
pub(crate) const SPECIAL_PREFIX: &str = "zonda_";

pub(crate) fn symbol(product: MatrixProduct) -> String {
    let [left, right] = product.elements;
    let depth = MatrixUnit::LINE_BYTES / left.bytes();
    match product.unit {
        MatrixUnit::Intel8 | MatrixUnit::Intel16 => {}
        MatrixUnit::Nvidia => return format!("zonda_mma_m16n8k{depth}_{left}_{right}"),
        unit => return format!("zonda_{unit}_k{depth}_{left}_{right}"),
    }
    let name = format!("intel_sub_group_{left}_{right}_matrix_mad_k{depth}");
    // The types of its parameters, as C++ mangles them. One that has come before is named by its place.
    let first = match (product.unit == MatrixUnit::Intel16, left == MatrixElement::U8) {
        (true, is_unsigned) => ['s', 't'][usize::from(is_unsigned)],
        (false, is_unsigned) => ['i', 'j'][usize::from(is_unsigned)],
    };
    let (mut mangled, mut seen) = (format!("_Z{}{name}", name.len()), Vec::new());
    for code in [first, if right == MatrixElement::U8 { 'j' } else { 'i' }, if left.bytes() == 1 { 'i' } else { 'f' }] {
        match seen.iter().position(|&earlier| earlier == code) {
            Some(place) => mangled += ["S_", "S0_"][place],
            None => {
                mangled += &format!("Dv8_{code}");
                seen.push(code);
            }
        }
    }
    mangled
}

#[cfg(test)]
mod tests {
    use MatrixElement::{Bf16, F16, I8, U8};
    use MatrixUnit::{Intel8, Intel16};

    use super::*;

    #[test]
    fn intels_names_are_mangled_as_clang_does() {
        for (unit, elements, name) in [
            (Intel8, [F16, F16], "_Z38intel_sub_group_f16_f16_matrix_mad_k16Dv8_iS_Dv8_f"),
            (Intel16, [Bf16, Bf16], "_Z40intel_sub_group_bf16_bf16_matrix_mad_k16Dv8_sDv8_iDv8_f"),
            (Intel8, [I8, U8], "_Z36intel_sub_group_i8_u8_matrix_mad_k32Dv8_iDv8_jS_"),
            (Intel16, [U8, I8], "_Z36intel_sub_group_u8_i8_matrix_mad_k32Dv8_tDv8_iS0_"),
        ] {
            assert_eq!(symbol(MatrixProduct { unit, elements }), name);
        }
    }
}
