//! LU with partial pivoting on the CPU. The columns are halved until few are left, and `faer` does the arithmetic on the
//! halves. Its own LU would need a second pool of threads.

use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{solve_unit_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::traits::RealField;
use faer::traits::math_utils::{abs, is_nan, one, zero};
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

use super::SHARED_WORK;
use super::product::{element, view};
use crate::{Factoring, Lapack};

/// So many columns are eliminated one by one.
const FEW_COLUMNS: usize = 8;

/// `Lu` or `LuSolve`.
///
/// # Safety
/// Every element that the call describes is valid host memory.
pub(super) unsafe fn eliminate<T: RealField + Copy>(call: &Lapack) {
    let (Lapack { batch, m, n, width, others: [pivots, given, _], .. }, steps) = (*call, call.m.min(call.n));
    (0..batch).into_par_iter().with_min_len(SHARED_WORK.div_ceil(m * n * steps)).for_each(|index| {
        // SAFETY: the matrices of a batch share no element, and their columns are packed; the caller vouches for the rest.
        unsafe {
            let pivots = std::slice::from_raw_parts_mut(element::<i64>(pivots, index, 0, 0), steps);
            let mut a = view::<T>(call.a, index, [m, n]);
            if call.routine == Factoring::Lu {
                let (mut square, rest) = a.rb_mut().split_at_col_mut(steps);
                factor(square.rb_mut(), pivots);
                update(square.rb(), pivots, rest);
            } else {
                solve(a.rb(), pivots, view(given, index, [n, width]));
            }
            let first_zero = (0..steps).position(|step| a[(step, step)] == zero());
            (call.statuses as *mut i32).add(index).write(first_zero.map_or(0, |step| step as i32 + 1));
        }
    });
}

/// It has no more columns than rows. The pivots count from 1.
fn factor<T: RealField + Copy>(a: MatMut<T>, pivots: &mut [i64]) {
    if a.ncols() <= FEW_COLUMNS {
        return factor_few(a, pivots);
    }
    let middle = (a.ncols() / 2).next_multiple_of(FEW_COLUMNS);
    let ((mut left, mut right), (first, second)) = (a.split_at_col_mut(middle), pivots.split_at_mut(middle));
    factor(left.rb_mut(), first);
    update(left.rb(), first, right.rb_mut());
    factor(right.get_mut(middle.., ..), second);
    in_parts(left.get_mut(middle.., ..), 16 * second.len(), &|part| swap_rows(part, second));
    second.iter_mut().for_each(|pivot| *pivot += middle as i64);
}

/// Does to later columns what has been done to those that are factored.
fn update<T: RealField + Copy>(factored: MatRef<T>, pivots: &[i64], later: MatMut<T>) {
    let (triangle, below) = factored.split_at_row(pivots.len());
    in_parts(later, factored.nrows() * pivots.len(), &|mut part| {
        swap_rows(part.rb_mut(), pivots);
        let (mut upper, lower) = part.split_at_row_mut(pivots.len());
        solve_unit_lower_triangular_in_place(triangle, upper.rb_mut(), Par::Seq);
        matmul(lower, Accum::Add, below, upper.rb(), -one::<T>(), Par::Seq);
    });
}

fn solve<T: RealField + Copy>(factored: MatRef<T>, pivots: &[i64], mut given: MatMut<T>) {
    update(factored, pivots, given.rb_mut());
    in_parts(given, pivots.len().pow(2), &|part| solve_upper_triangular_in_place(factored, part, Par::Seq));
}

/// Shares the columns out between the threads, if so many multiply-adds for each are worth it.
fn in_parts<T: RealField>(columns: MatMut<T>, work: usize, run: &(dyn Fn(MatMut<T>) + Sync)) {
    let least = (4 * SHARED_WORK).div_ceil(work).max(FEW_COLUMNS);
    let (share, mut rest) = (columns.ncols().div_ceil(rayon::current_num_threads()).max(least), columns);
    rayon::in_place_scope(|scope| {
        while rest.ncols() > share {
            let part;
            (part, rest) = rest.split_at_col_mut(share);
            scope.spawn(|_| run(part));
        }
        run(rest);
    });
}

fn packed<T>(column: faer::ColMut<'_, T>) -> &mut [T] {
    column.try_as_col_major_mut().expect("LAPACK's columns are packed").as_slice_mut()
}

fn swap_rows<T>(a: MatMut<T>, pivots: &[i64]) {
    for column in a.col_iter_mut().map(packed) {
        pivots.iter().enumerate().for_each(|(step, &pivot)| column.swap(step, pivot as usize - 1));
    }
}

fn factor_few<T: RealField + Copy>(a: MatMut<T>, pivots: &mut [i64]) {
    let mut columns = Vec::from_iter(a.col_iter_mut().map(packed));
    for (step, pivot) in pivots.iter_mut().enumerate() {
        let row = step + largest(&columns[step][step..]);
        *pivot = row as i64 + 1;
        columns.iter_mut().for_each(|column| column.swap(step, row));
        let (own, later) = columns[step..].split_first_mut().expect("each step has its column");
        let (divisor, factors) = (own[step], &mut own[step + 1..]);
        if divisor != zero() {
            factors.iter_mut().for_each(|factor| *factor /= divisor);
        }
        for column in later {
            let above = column[step];
            column[step + 1..].iter_mut().zip(&*factors).for_each(|(number, &factor)| *number -= factor * above);
        }
    }
}

/// The first of the largest. A NaN counts as that, so that it spreads instead of passing for a zero.
fn largest<T: RealField + Copy>(numbers: &[T]) -> usize {
    let (mut found, mut most) = (0, zero::<T>());
    for (place, number) in numbers.iter().enumerate() {
        if is_nan(number) {
            return place;
        }
        if abs(number) > most {
            (found, most) = (place, abs(number));
        }
    }
    found
}
