//! Random restarts: redrawing the hidden layer of a cascade until training meets its goal.

use nalgebra::DMatrix;
use rand::Rng;

use super::record::{Stop, TrainRecord};
use crate::data::samples::Samples;
use crate::error::{Result, check_not_empty};
use crate::kernel::Weights;
use crate::model::{Cascade, Parameters, Perceptron, draw_random_layer};

/// The outcome of [`Cascade::train_until_goal`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Draws {
    /// The number of hidden layers that were tried.
    pub draws: usize,
    /// The training record of the net that was kept.
    pub record: TrainRecord,
}

impl Cascade {
    /// Trains, and draws new hidden layers as [`new`](Self::new) does until the goal is met.
    ///
    /// The current layer is draw 1, and each later draw starts `output` from zeros. After
    /// `max_draws` draws, the net with the lowest `perf` is kept, the earliest on a tie. `time` limits each
    /// draw, not their sum.
    ///
    /// # Errors
    ///
    /// The same as [`train`](Self::train) and [`new`](Self::new), or if `max_draws` is 0.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let p = dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.];
    /// let xor = dmatrix![0., 1., 1., 0.];
    /// let mut rng = newp::rng(0);
    /// let mut net = newp::Cascade::new(&[[0.0, 1.0]; 2], 3, 1, &mut rng)?;
    /// net.output.train_param.epochs = 100;
    /// assert_eq!(net.train_until_goal(&p, &xor, 500, &mut rng)?.record.stop, newp::Stop::GoalMet);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn train_until_goal<R: Rng + ?Sized>(
        &mut self,
        p: &impl Samples,
        t: &impl Samples,
        max_draws: usize,
        rng: &mut R,
    ) -> Result<Draws> {
        self.redraw_until_goal(p, t, max_draws, |layer| {
            layer.parameters =
                Parameters::new(draw_random_layer(layer.ranges(), layer.neurons(), rng)?.into());
            Ok(())
        })
    }

    /// Like [`train_until_goal`](Self::train_until_goal), but draws with the caller's
    /// [`init`](crate::init) functions.
    ///
    /// # Errors
    ///
    /// The same as [`train_until_goal`](Self::train_until_goal) and [`Perceptron::init`].
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::init::rands;
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let p = dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.];
    /// let xor = dmatrix![0., 1., 1., 0.];
    /// let mut rng = newp::rng(0);
    /// let mut net = newp::Cascade::new(&[[0.0, 1.0]; 2], 3, 1, &mut rng)?;
    /// net.train_until_goal_with(&p, &xor, 500, rands, rands, &mut rng)?;
    /// assert_eq!(net.sim(&p)?, xor);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn train_until_goal_with<R: Rng + ?Sized>(
        &mut self,
        p: &impl Samples,
        t: &impl Samples,
        max_draws: usize,
        mut weights: impl FnMut(usize, &[[f64; 2]], &mut R) -> DMatrix<f64>,
        mut biases: impl FnMut(usize, &[[f64; 2]], &mut R) -> DMatrix<f64>,
        rng: &mut R,
    ) -> Result<Draws> {
        self.redraw_until_goal(p, t, max_draws, |layer| layer.init(&mut weights, &mut biases, rng))
    }

    fn redraw_until_goal(
        &mut self,
        p: &impl Samples,
        t: &impl Samples,
        max_draws: usize,
        mut redraw: impl FnMut(&mut Perceptron) -> Result<()>,
    ) -> Result<Draws> {
        check_not_empty("draws", max_draws)?;
        let mut best = self.clone();
        let mut result = Draws { draws: 1, record: best.train(p, t)? };
        while result.record.stop != Stop::GoalMet && result.draws < max_draws {
            let mut candidate = self.clone();
            redraw(&mut candidate.hidden)?;
            candidate.output.parameters.modify_weights(Weights::fill_zeros);
            let record = candidate.train(p, t)?;
            result.draws += 1;
            if record.final_perf() < result.record.final_perf() {
                best = candidate;
                result.record = record;
            }
        }
        *self = best;
        Ok(result)
    }
}
