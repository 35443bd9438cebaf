//! MATLAB's random stream, and seeded permutations.

use std::convert::Infallible;

use nalgebra::DMatrix;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng, TryRng};
use rand_mt::Mt;

/// MATLAB's `rng(seed)`. Seed 0 is the stream of a fresh start of MATLAB.
///
/// # Examples
///
/// ```
/// assert_eq!(newp::rng(0).rand(1, 1)[0], 0.8147236863931789);
/// ```
pub fn rng(seed: u32) -> Twister {
    Twister(Mt::new(if seed == 0 { 5489 } else { seed }))
}

/// MATLAB's default generator, the Mersenne Twister, created by [`rng`].
///
/// It is an ordinary [`rand`] generator whose `random::<f64>()` is MATLAB's `rand`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Twister(Mt);

impl Twister {
    /// MATLAB's `rand(rows, columns)`: uniform draws, column by column.
    ///
    /// # Panics
    ///
    /// If the matrix is too large to allocate, as nalgebra's constructors do.
    ///
    /// # Examples
    ///
    /// ```
    /// let u = newp::rng(0).rand(2, 2);
    /// assert_eq!(u[(0, 1)], 0.12698681629350606); // the third draw
    /// ```
    pub fn rand(&mut self, rows: usize, columns: usize) -> DMatrix<f64> {
        draw_uniform_matrix(rows, columns, self)
    }

    /// Standard normal draws, such as noise for a test. They are not MATLAB's `randn`, and may differ
    /// between platforms.
    ///
    /// # Panics
    ///
    /// The same as [`rand`](Self::rand).
    ///
    /// # Examples
    ///
    /// ```
    /// assert!((newp::rng(0).randn(100, 100).variance() - 1.0).abs() < 0.05);
    /// ```
    pub fn randn(&mut self, rows: usize, columns: usize) -> DMatrix<f64> {
        draw_normal_matrix(rows, columns, self)
    }
}

impl TryRng for Twister {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.0.next_u32())
    }

    /// The high 53 bits, from which `rand` builds an `f64`, are MATLAB's. The low 11 are the remaining bits.
    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        let a = u64::from(self.0.next_u32());
        let b = u64::from(self.0.next_u32());
        Ok((a >> 5) << 37 | (b >> 6) << 11 | (a & 31) << 6 | (b & 63))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.fill_bytes(bytes);
        Ok(())
    }
}

pub(crate) fn draw_uniform_matrix<R: Rng + ?Sized>(rows: usize, columns: usize, rng: &mut R) -> DMatrix<f64> {
    DMatrix::from_fn(rows, columns, |_, _| rng.random())
}

pub(crate) fn draw_normal_matrix<R: Rng + ?Sized>(rows: usize, columns: usize, rng: &mut R) -> DMatrix<f64> {
    DMatrix::from_fn(rows, columns, |_, _| rng.sample(rand_distr::StandardNormal))
}

/// Draws an index in `0..count` from one `u64`, by multiplication and a shift.
#[inline]
pub(crate) fn draw_index<R: Rng + ?Sized>(count: usize, rng: &mut R) -> usize {
    ((u128::from(rng.next_u64()) * count as u128) >> 64) as usize
}

/// Fills `output` with the permutation of `get_item(0)`, `get_item(1)`, … that `Trainr` uses in `epoch`.
///
/// This is an inside-out Fisher–Yates shuffle. Unlike `rand`'s shuffle, it is stable across releases.
pub(crate) fn fill_permutation(
    output: &mut [usize],
    get_item: impl Fn(usize) -> usize,
    seed: u32,
    epoch: u64,
) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(epoch.rotate_left(32) ^ u64::from(seed));
    for index in 0..output.len() {
        let swap_index = draw_index(index + 1, &mut rng);
        output[index] = output[swap_index];
        output[swap_index] = get_item(index);
    }
}
