//! Math functions, written as IR. There are two sets:
//!
//! - The fast ones of [`Op::Math`], which the CPU, CUDA and Vulkan engines [`expand`]. Other devices bring their own.
//! - The nearly correctly rounded ones of [`Op::Precise`], in `precise`. SPIR-V has no such functions, so the optimizer calls
//!   [`expand_precise`] before it writes a module, and every device runs the same instructions.
//!
//! It also calls [`emulate_doubles`], for a device that has none. The Vulkan engine calls [`make_exact`], since its
//! devices promise less than the IR does.
//!
//! Each function is straight-line code for ordinary arguments, with the rare ones behind a branch. `F32` functions
//! use no `F64` arithmetic.
//!
//! The polynomials are weighted least-squares fits on Chebyshev nodes, computed with 60 digits; each coefficient was
//! rounded to the target type before the higher ones were fitted again. Each table gives its function, its interval
//! and the relative error that the fit adds to the result.

#![forbid(unsafe_code)]

mod algebraic;
mod contract;
mod exact;
mod exp;
mod log;
mod num;
mod precise;
mod soft;
mod special;
mod trig;

use zonda_ir::{Kernel, MathFunction, Op, Type, passes};

pub use exact::{Floats, Hardware, make_exact};
use num::{Context, Num};
pub use soft::{emulate_doubles, emulate_rounding, has_doubles};

/// What an engine's hardware offers.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    /// Whether [`Op::Fma`] is as fast as a multiplication. If not, it is used only where accuracy depends on it.
    pub fast_fma: bool,
    /// The functions that the engine has instructions for. They are left as they are.
    pub kept: &'a [MathFunction],
}

/// Replaces each [`Op::Precise`] by plain instructions. They depend on each of their roundings, so a kernel that has
/// one may no longer contract.
pub fn expand_precise(kernel: &mut Kernel) {
    let replaced = replace(kernel, true, |op, _| match op {
        Op::Precise(function, _) => Some((precise::build, *function)),
        _ => None,
    });
    kernel.contract &= !replaced;
}

/// Replaces each [`Op::Math`] that the target does not keep by plain instructions.
///
/// The replacements depend on each of their roundings. So where the kernel allows contraction, its multiplications and
/// additions are fused here, beforehand, and [`Kernel::contract`] is then cleared.
pub fn expand(kernel: &mut Kernel, target: Target) {
    if std::mem::take(&mut kernel.contract) && target.fast_fma {
        contract::fuse(kernel);
    }
    replace(kernel, target.fast_fma, |op, _| match op {
        Op::Math(function, _) if !target.kept.contains(function) => Some((build, *function)),
        _ => None,
    });
}

/// Replaces each [`Op::Math`] of doubles.
fn expand_doubles(kernel: &mut Kernel) {
    replace(kernel, true, |op, ty| match op {
        Op::Math(function, _) if ty == Type::F64 => Some((build, *function)),
        _ => None,
    });
}

type Library = for<'a> fn(MathFunction, Num<'a>, Num<'a>) -> Num<'a>;

/// Builds each call that `choose` picks, by its first operand's type too, from its library. Says whether there was one.
fn replace(kernel: &mut Kernel, fast_fma: bool, choose: impl Fn(&Op, Type) -> Option<(Library, MathFunction)>) -> bool {
    passes::rewrite(kernel, |builder, inst| {
        let operands = builder.kernel[inst].op.operands();
        let (&first, &last) = operands.first().zip(operands.last())?;
        let (library, function) = choose(&builder.kernel[inst].op, builder.ty(first))?;
        Some(Context::with(builder, fast_fma, |context| library(function, context.num(first), context.num(last)).value))
    })
}

/// A function of one operand ignores `y`.
fn build<'a>(function: MathFunction, x: Num<'a>, y: Num<'a>) -> Num<'a> {
    use MathFunction::*;
    match function {
        Acos => trig::acos(x),
        Acosh => special::acosh(x),
        Asin => trig::asin(x),
        Asinh => special::asinh(x),
        Atan => trig::atan(x),
        Atan2 => trig::atan2(x, y),
        Atanh => special::atanh(x),
        Cbrt => algebraic::cbrt(x),
        Cos | NativeCos => trig::cos(x),
        Cosh => special::cosh(x),
        Cospi => trig::cospi(x),
        Erf => special::erf(x),
        Erfc => special::erfc(x),
        Exp => exp::exp(x),
        Exp2 | NativeExp2 => exp::exp2(x),
        Exp10 => exp::exp10(x),
        Expm1 => exp::expm1(x),
        Fmod => algebraic::fmod(x, y),
        Hypot => algebraic::hypot(x, y),
        Ilogb => algebraic::ilogb(x),
        Ldexp => algebraic::ldexp(x, y),
        Log => log::log(x),
        Log2 | NativeLog2 => log::log2(x),
        Log10 => log::log10(x),
        Log1p => log::log1p(x),
        Nextafter => algebraic::nextafter(x, y),
        Pow => exp::pow(x, y),
        Remainder => algebraic::remainder(x, y),
        Round => algebraic::round(x),
        Rsqrt | NativeRsqrt => x.like(1.0) / x.sqrt(),
        Sin | NativeSin => trig::sin(x),
        Sinh => special::sinh(x),
        Sinpi => trig::sinpi(x),
        Tan => trig::tan(x),
        Tanh => special::tanh(x),
        NativeDivide => x / y,
        NativeSqrt => x.sqrt(),
    }
}
