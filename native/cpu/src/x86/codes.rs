//! The codes of vector instructions. Most come for 32-bit and for 64-bit lanes, and each for AVX2 and for AVX-512.

use iced_x86::Code::{self, *};

/// For AVX2 and for AVX-512.
pub(super) type Pair = [Code; 2];
/// For lanes of 32 and of 64 bits.
pub(super) type Sizes = [Pair; 2];

// Moves.
pub(super) const LOAD: Sizes =
    [[VEX_Vmovups_ymm_ymmm256, EVEX_Vmovups_zmm_k1z_zmmm512], [VEX_Vmovupd_ymm_ymmm256, EVEX_Vmovupd_zmm_k1z_zmmm512]];
pub(super) const STORE: Sizes =
    [[VEX_Vmovups_ymmm256_ymm, EVEX_Vmovups_zmmm512_k1z_zmm], [VEX_Vmovupd_ymmm256_ymm, EVEX_Vmovupd_zmmm512_k1z_zmm]];
pub(super) const LOAD_FLOAT: Sizes =
    [[VEX_Vmovss_xmm_m32, EVEX_Vmovss_xmm_k1z_m32], [VEX_Vmovsd_xmm_m64, EVEX_Vmovsd_xmm_k1z_m64]];
pub(super) const STORE_FLOAT: Sizes =
    [[VEX_Vmovss_m32_xmm, EVEX_Vmovss_m32_k1_xmm], [VEX_Vmovsd_m64_xmm, EVEX_Vmovsd_m64_k1_xmm]];
pub(super) const BROADCAST: Sizes = [
    [VEX_Vpbroadcastd_ymm_xmmm32, EVEX_Vpbroadcastd_zmm_k1z_xmmm32],
    [VEX_Vpbroadcastq_ymm_xmmm64, EVEX_Vpbroadcastq_zmm_k1z_xmmm64],
];
pub(super) const FROM_GENERAL: Sizes =
    [[VEX_Vmovd_xmm_rm32, EVEX_Vmovd_xmm_rm32], [VEX_Vmovq_xmm_rm64, EVEX_Vmovq_xmm_rm64]];
pub(super) const TO_GENERAL: Sizes =
    [[VEX_Vmovd_rm32_xmm, EVEX_Vmovd_rm32_xmm], [VEX_Vmovq_rm64_xmm, EVEX_Vmovq_rm64_xmm]];
pub(super) const LOAD_BYTES: Pair = [VEX_Vpmovzxbd_ymm_xmmm64, EVEX_Vpmovzxbd_zmm_k1z_xmmm128];
pub(super) const LOAD_SHORTS: Pair = [VEX_Vpmovzxwd_ymm_xmmm128, EVEX_Vpmovzxwd_zmm_k1z_ymmm256];
pub(super) const CLEAR: Pair = [VEX_Vpxor_xmm_xmm_xmmm128, EVEX_Vpxord_xmm_k1z_xmm_xmmm128b32];
pub(super) const EXTRACT_HALF: Pair = [VEX_Vextracti128_xmmm128_ymm_imm8, EVEX_Vextracti64x4_ymmm256_k1z_zmm_imm8];
pub(super) const INSERT_HALF: Pair = [VEX_Vinserti128_ymm_ymm_xmmm128_imm8, EVEX_Vinserti64x4_zmm_k1z_zmm_ymmm256_imm8];

// Halves.
pub(super) const HALF_TO_FLOAT: Pair = [VEX_Vcvtph2ps_ymm_xmmm128, EVEX_Vcvtph2ps_zmm_k1z_ymmm256_sae];
pub(super) const FLOAT_TO_HALF: Pair = [VEX_Vcvtps2ph_xmmm128_ymm_imm8, EVEX_Vcvtps2ph_ymmm256_k1z_zmm_imm8_sae];
pub(super) const SCALAR_HALF_TO_FLOAT: Pair = [VEX_Vcvtph2ps_xmm_xmmm64, EVEX_Vcvtph2ps_xmm_k1z_xmmm64];
pub(super) const SCALAR_FLOAT_TO_HALF: Pair = [VEX_Vcvtps2ph_xmmm64_xmm_imm8, EVEX_Vcvtps2ph_xmmm64_k1z_xmm_imm8];
/// The operand of a conversion to halves that has it round to nearest.
pub(super) const TO_NEAREST: i64 = 0;

// Dot products.
pub(super) const DOT_BYTES: Pair = [VEX_Vpdpbusd_ymm_ymm_ymmm256, EVEX_Vpdpbusd_zmm_k1z_zmm_zmmm512b32];
pub(super) const DOT_BFLOAT16S: Pair = [INVALID, EVEX_Vdpbf16ps_zmm_k1z_zmm_zmmm512b32];

// Integers.
pub(super) const ADD: Sizes = [
    [VEX_Vpaddd_ymm_ymm_ymmm256, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32],
    [VEX_Vpaddq_ymm_ymm_ymmm256, EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64],
];
pub(super) const SUB: Sizes = [
    [VEX_Vpsubd_ymm_ymm_ymmm256, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32],
    [VEX_Vpsubq_ymm_ymm_ymmm256, EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64],
];
pub(super) const MUL: Sizes = [
    [VEX_Vpmulld_ymm_ymm_ymmm256, EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32],
    [INVALID, EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64],
];
pub(super) const AND: Sizes = [
    [VEX_Vpand_ymm_ymm_ymmm256, EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32],
    [VEX_Vpand_ymm_ymm_ymmm256, EVEX_Vpandq_zmm_k1z_zmm_zmmm512b64],
];
pub(super) const OR: Sizes = [
    [VEX_Vpor_ymm_ymm_ymmm256, EVEX_Vpord_zmm_k1z_zmm_zmmm512b32],
    [VEX_Vpor_ymm_ymm_ymmm256, EVEX_Vporq_zmm_k1z_zmm_zmmm512b64],
];
pub(super) const XOR: Sizes = [
    [VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32],
    [VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxorq_zmm_k1z_zmm_zmmm512b64],
];
pub(super) const SHL: Sizes = [
    [VEX_Vpsllvd_ymm_ymm_ymmm256, EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32],
    [VEX_Vpsllvq_ymm_ymm_ymmm256, EVEX_Vpsllvq_zmm_k1z_zmm_zmmm512b64],
];
pub(super) const LSHR: Sizes = [
    [VEX_Vpsrlvd_ymm_ymm_ymmm256, EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32],
    [VEX_Vpsrlvq_ymm_ymm_ymmm256, EVEX_Vpsrlvq_zmm_k1z_zmm_zmmm512b64],
];
pub(super) const ASHR: Sizes = [
    [VEX_Vpsravd_ymm_ymm_ymmm256, EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32],
    [INVALID, EVEX_Vpsravq_zmm_k1z_zmm_zmmm512b64],
];
pub(super) const SMIN: Sizes = [
    [VEX_Vpminsd_ymm_ymm_ymmm256, EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32],
    [INVALID, EVEX_Vpminsq_zmm_k1z_zmm_zmmm512b64],
];
pub(super) const SMAX: Sizes = [
    [VEX_Vpmaxsd_ymm_ymm_ymmm256, EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32],
    [INVALID, EVEX_Vpmaxsq_zmm_k1z_zmm_zmmm512b64],
];
pub(super) const UMIN: Sizes = [
    [VEX_Vpminud_ymm_ymm_ymmm256, EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32],
    [INVALID, EVEX_Vpminuq_zmm_k1z_zmm_zmmm512b64],
];
pub(super) const UMAX: Sizes = [
    [VEX_Vpmaxud_ymm_ymm_ymmm256, EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32],
    [INVALID, EVEX_Vpmaxuq_zmm_k1z_zmm_zmmm512b64],
];
pub(super) const SIGNED_PRODUCTS: Pair = [VEX_Vpmuldq_ymm_ymm_ymmm256, EVEX_Vpmuldq_zmm_k1z_zmm_zmmm512b64];
pub(super) const UNSIGNED_PRODUCTS: Pair = [VEX_Vpmuludq_ymm_ymm_ymmm256, EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64];

// Floats.
pub(super) const FADD: Sizes = [
    [VEX_Vaddps_ymm_ymm_ymmm256, EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er],
    [VEX_Vaddpd_ymm_ymm_ymmm256, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er],
];
pub(super) const FSUB: Sizes = [
    [VEX_Vsubps_ymm_ymm_ymmm256, EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er],
    [VEX_Vsubpd_ymm_ymm_ymmm256, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er],
];
pub(super) const FMUL: Sizes = [
    [VEX_Vmulps_ymm_ymm_ymmm256, EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er],
    [VEX_Vmulpd_ymm_ymm_ymmm256, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er],
];
pub(super) const FDIV: Sizes = [
    [VEX_Vdivps_ymm_ymm_ymmm256, EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er],
    [VEX_Vdivpd_ymm_ymm_ymmm256, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er],
];
pub(super) const FMA_132: Sizes = [
    [VEX_Vfmadd132ps_ymm_ymm_ymmm256, EVEX_Vfmadd132ps_zmm_k1z_zmm_zmmm512b32_er],
    [VEX_Vfmadd132pd_ymm_ymm_ymmm256, EVEX_Vfmadd132pd_zmm_k1z_zmm_zmmm512b64_er],
];
pub(super) const FMA_213: Sizes = [
    [VEX_Vfmadd213ps_ymm_ymm_ymmm256, EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er],
    [VEX_Vfmadd213pd_ymm_ymm_ymmm256, EVEX_Vfmadd213pd_zmm_k1z_zmm_zmmm512b64_er],
];
pub(super) const FMA_231: Sizes = [
    [VEX_Vfmadd231ps_ymm_ymm_ymmm256, EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er],
    [VEX_Vfmadd231pd_ymm_ymm_ymmm256, EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er],
];
pub(super) const FMIN: Sizes = [
    [VEX_Vminps_ymm_ymm_ymmm256, EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae],
    [VEX_Vminpd_ymm_ymm_ymmm256, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae],
];
pub(super) const FMAX: Sizes = [
    [VEX_Vmaxps_ymm_ymm_ymmm256, EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae],
    [VEX_Vmaxpd_ymm_ymm_ymmm256, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae],
];
pub(super) const SQRT: Sizes = [
    [VEX_Vsqrtps_ymm_ymmm256, EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er],
    [VEX_Vsqrtpd_ymm_ymmm256, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er],
];
pub(super) const ROUND: Sizes = [
    [VEX_Vroundps_ymm_ymmm256_imm8, EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae],
    [VEX_Vroundpd_ymm_ymmm256_imm8, EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae],
];

// Conversions.
pub(super) const INT_TO_FLOAT: Sizes = [
    [VEX_Vcvtdq2ps_ymm_ymmm256, EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er],
    [INVALID, EVEX_Vcvtqq2pd_zmm_k1z_zmmm512b64_er],
];
pub(super) const FLOAT_TO_INT: Sizes = [
    [VEX_Vcvttps2dq_ymm_ymmm256, EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae],
    [INVALID, EVEX_Vcvttpd2qq_zmm_k1z_zmmm512b64_sae],
];
pub(super) const SIGN_EXTEND: Pair = [VEX_Vpmovsxdq_ymm_xmmm128, EVEX_Vpmovsxdq_zmm_k1z_ymmm256];
pub(super) const ZERO_EXTEND: Pair = [VEX_Vpmovzxdq_ymm_xmmm128, EVEX_Vpmovzxdq_zmm_k1z_ymmm256];
pub(super) const INT_TO_DOUBLE: Pair = [VEX_Vcvtdq2pd_ymm_xmmm128, EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er];
pub(super) const FLOAT_TO_DOUBLE: Pair = [VEX_Vcvtps2pd_ymm_xmmm128, EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae];
pub(super) const DOUBLE_TO_INT: Pair = [VEX_Vcvttpd2dq_xmm_ymmm256, EVEX_Vcvttpd2dq_ymm_k1z_zmmm512b64_sae];
pub(super) const DOUBLE_TO_FLOAT: Pair = [VEX_Vcvtpd2ps_xmm_ymmm256, EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er];

// Scalar floats.
pub(super) const SCALAR_FADD: Sizes = [
    [VEX_Vaddss_xmm_xmm_xmmm32, EVEX_Vaddss_xmm_k1z_xmm_xmmm32_er],
    [VEX_Vaddsd_xmm_xmm_xmmm64, EVEX_Vaddsd_xmm_k1z_xmm_xmmm64_er],
];
pub(super) const SCALAR_FSUB: Sizes = [
    [VEX_Vsubss_xmm_xmm_xmmm32, EVEX_Vsubss_xmm_k1z_xmm_xmmm32_er],
    [VEX_Vsubsd_xmm_xmm_xmmm64, EVEX_Vsubsd_xmm_k1z_xmm_xmmm64_er],
];
pub(super) const SCALAR_FMUL: Sizes = [
    [VEX_Vmulss_xmm_xmm_xmmm32, EVEX_Vmulss_xmm_k1z_xmm_xmmm32_er],
    [VEX_Vmulsd_xmm_xmm_xmmm64, EVEX_Vmulsd_xmm_k1z_xmm_xmmm64_er],
];
pub(super) const SCALAR_FDIV: Sizes = [
    [VEX_Vdivss_xmm_xmm_xmmm32, EVEX_Vdivss_xmm_k1z_xmm_xmmm32_er],
    [VEX_Vdivsd_xmm_xmm_xmmm64, EVEX_Vdivsd_xmm_k1z_xmm_xmmm64_er],
];
pub(super) const SCALAR_FMA: Sizes = [
    [VEX_Vfmadd231ss_xmm_xmm_xmmm32, EVEX_Vfmadd231ss_xmm_k1z_xmm_xmmm32_er],
    [VEX_Vfmadd231sd_xmm_xmm_xmmm64, EVEX_Vfmadd231sd_xmm_k1z_xmm_xmmm64_er],
];
pub(super) const SCALAR_SQRT: Sizes = [
    [VEX_Vsqrtss_xmm_xmm_xmmm32, EVEX_Vsqrtss_xmm_k1z_xmm_xmmm32_er],
    [VEX_Vsqrtsd_xmm_xmm_xmmm64, EVEX_Vsqrtsd_xmm_k1z_xmm_xmmm64_er],
];
pub(super) const SCALAR_ROUND: Sizes = [
    [VEX_Vroundss_xmm_xmm_xmmm32_imm8, EVEX_Vrndscaless_xmm_k1z_xmm_xmmm32_imm8_sae],
    [VEX_Vroundsd_xmm_xmm_xmmm64_imm8, EVEX_Vrndscalesd_xmm_k1z_xmm_xmmm64_imm8_sae],
];
pub(super) const SCALAR_COMPARE: Sizes =
    [[VEX_Vucomiss_xmm_xmmm32, EVEX_Vucomiss_xmm_xmmm32_sae], [VEX_Vucomisd_xmm_xmmm64, EVEX_Vucomisd_xmm_xmmm64_sae]];
/// By the size of the operand.
pub(super) const SCALAR_RESIZE: Sizes = [
    [VEX_Vcvtss2sd_xmm_xmm_xmmm32, EVEX_Vcvtss2sd_xmm_k1z_xmm_xmmm32_sae],
    [VEX_Vcvtsd2ss_xmm_xmm_xmmm64, EVEX_Vcvtsd2ss_xmm_k1z_xmm_xmmm64_er],
];
/// By the size of the float, and then of the integer.
pub(super) const SCALAR_TO_FLOAT: [Sizes; 2] = [
    [
        [VEX_Vcvtsi2ss_xmm_xmm_rm32, EVEX_Vcvtsi2ss_xmm_xmm_rm32_er],
        [VEX_Vcvtsi2ss_xmm_xmm_rm64, EVEX_Vcvtsi2ss_xmm_xmm_rm64_er],
    ],
    [
        [VEX_Vcvtsi2sd_xmm_xmm_rm32, EVEX_Vcvtsi2sd_xmm_xmm_rm32_er],
        [VEX_Vcvtsi2sd_xmm_xmm_rm64, EVEX_Vcvtsi2sd_xmm_xmm_rm64_er],
    ],
];
/// By the size of the float, and then of the integer.
pub(super) const SCALAR_TO_INT: [Sizes; 2] = [
    [
        [VEX_Vcvttss2si_r32_xmmm32, EVEX_Vcvttss2si_r32_xmmm32_sae],
        [VEX_Vcvttss2si_r64_xmmm32, EVEX_Vcvttss2si_r64_xmmm32_sae],
    ],
    [
        [VEX_Vcvttsd2si_r32_xmmm64, EVEX_Vcvttsd2si_r32_xmmm64_sae],
        [VEX_Vcvttsd2si_r64_xmmm64, EVEX_Vcvttsd2si_r64_xmmm64_sae],
    ],
];
