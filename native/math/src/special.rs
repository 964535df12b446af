//! The hyperbolic functions and the error function.

use std::f64::consts::LN_2;

use crate::exp::{exp_extended, exp_shifted, expm1};
use crate::log::log1p;
use crate::num::{Num, Polynomial};

/// erf(x) / x - 1 in z = x² on [0, 1]; 2^-29 and 2^-55.
#[rustfmt::skip]
const ERF: Polynomial = Polynomial {
    single: &[1.2837917e-1, -3.761263e-1, 1.1283618e-1, -2.6855124e-2, 5.190726e-3, -8.030654e-4, 7.919902e-5],
    double: &[
        0.12837916709551256, -0.3761263890318347, 0.11283791670943219, -0.026866170643026575, 0.005223977605729029,
        -0.000854832591965114, 0.0001205529346521502, -1.4924712509522804e-05, 1.6447154868122808e-06,
        -1.6206608356867929e-07, 1.3712628814674872e-08, -7.783072047256754e-10,
    ],
};

/// erfc(x) e^(x²) (x + 0.75) in t = (x - 3) / (x + 3), for x from 0.5 to where erfc underflows; 2^-25 and 2^-57.
#[rustfmt::skip]
const ERFC: Polynomial = Polynomial {
    single: &[
        6.7125434e-1, -1.4936891e-1, 3.7619047e-2, 2.7292091e-2, -4.1712612e-2, 2.8074583e-2, -1.0845767e-2,
        1.3546539e-3, 8.161023e-4, -2.2780322e-4,
    ],
    double: &[
        0.6712543169302123, -0.14936894307304996, 0.03761980325135749, 0.027293595226195434, -0.04172037240817296,
        0.028055888841938735, -0.01081797337566248, 0.0014416325248012207, 0.0007950796843297119,
        -0.00037860238226062947, -3.656567495467544e-05, 5.93349786751997e-05, 4.796492501290793e-07,
        -9.521882806827858e-06, -5.0334334633650796e-08, 1.666463882831471e-06, 1.1379385539992284e-07,
        -3.063832770972301e-07, -4.950336503345677e-08, 5.4805045968039225e-08, 9.834618234128503e-09,
        -7.4173285731740605e-09,
    ],
};

/// Beyond this, e^-x is lost beside e^x.
const ONE_SIDED: f64 = 20.0;

/// Beyond this, 1 is lost beside x; and its square is still finite.
const HUGE: f64 = 1e18;

pub(crate) fn sinh(x: Num) -> Num {
    let size = x.abs();
    let grown = expm1(size);
    let usual = (grown + grown / (grown + 1.0)) * 0.5;
    let [result] = size.gt(ONE_SIDED).rarely([usual], || [exp_shifted(size, -1)]);
    result.flip_sign(x.bits())
}

pub(crate) fn cosh(x: Num) -> Num {
    let half = exp_shifted(x.abs(), -1);
    half + x.like(0.25) / half
}

pub(crate) fn tanh(x: Num) -> Num {
    let grown = expm1(x.abs().at_most(ONE_SIDED) * 2.0);
    (grown / (grown + 2.0)).flip_sign(x.bits())
}

/// ln(1 + `excess`), or ln(2 `size`) for a huge size.
fn log_of_near_double<'a>(size: Num<'a>, excess: Num<'a>) -> Num<'a> {
    let huge = size.gt(HUGE);
    log1p(excess.unless(huge, size)) + huge.select(size.like(LN_2), 0.0)
}

pub(crate) fn asinh(x: Num) -> Num {
    let size = x.abs();
    let excess = size.mad(size / (size.mad(size, 1.0).sqrt() + 1.0), size);
    log_of_near_double(size, excess).flip_sign(x.bits())
}

pub(crate) fn acosh(x: Num) -> Num {
    let above = x - 1.0;
    log_of_near_double(x, above + above.mad(above, above + above).sqrt()).unless(x.lt(1.0), f64::NAN)
}

pub(crate) fn atanh(x: Num) -> Num {
    let size = x.abs();
    (log1p((size + size) / (x.like(1.0) - size)) * 0.5).flip_sign(x.bits())
}

fn erf_near_zero(size: Num) -> Num {
    size.mad((size * size).polynomial(&ERF), size)
}

fn erfc_tail(size: Num) -> Num {
    let size = size.at_most(size.pick(10.5, 28.0));
    let (high, low) = size.exact_product(-size);
    exp_extended(high, low) * (((size - 3.0) / (size + 3.0)).polynomial(&ERFC) / (size + 0.75))
}

pub(crate) fn erf(x: Num) -> Num {
    let size = x.abs();
    size.lt(1.0).select(erf_near_zero(size), x.like(1.0) - erfc_tail(size)).flip_sign(x.bits())
}

pub(crate) fn erfc(x: Num) -> Num {
    let size = x.abs();
    let upper = size.lt(0.5).select(x.like(1.0) - erf_near_zero(size), erfc_tail(size));
    upper.unless(x.lt(0.0), x.like(2.0) - upper)
}
