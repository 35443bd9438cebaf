//! [`Parameters`]: the weights of a layer, and everything that is valid only for those weights.

use std::fmt;

use crate::error::Result;
use crate::kernel::{Layer, QuantizedWeights, SparseWeights, Weights};

/// The state that is reset when the weights change.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WeightMetadata {
    /// The number of samples that the weights are the mean over. It is 0 if they are not a mean.
    pub averaged_count: u64,
    /// The softmax temperature, if the weights have been calibrated.
    pub temperature: Option<f64>,
}

impl WeightMetadata {
    /// The limit on a loaded sample count. No run reaches it, and counting on from it cannot overflow.
    #[cfg(any(feature = "mat", feature = "serde"))]
    pub const MAX_SAMPLE_COUNT: u64 = (1 << 62) - 1;

    /// Validates values that were read from a file.
    #[cfg(any(feature = "mat", feature = "serde"))]
    pub fn from_saved(averaged_count: u64, temperature: Option<f64>) -> Result<Self> {
        use crate::error::{Constraint, Error, check_value};
        if averaged_count > Self::MAX_SAMPLE_COUNT {
            let name = "the averaged sample count";
            return Err(Error::LimitExceeded { name, actual: averaged_count, limit: Self::MAX_SAMPLE_COUNT });
        }
        temperature.map_or(Ok(()), |value| check_value("temperature", value, Constraint::Positive))?;
        Ok(Self { averaged_count, temperature })
    }
}

/// The quantized weights that speed up `Cascade::classify_one`. They are computed in advance, because
/// that method must not allocate.
#[derive(Clone)]
enum QuantizedCache {
    Disabled,
    Stale,
    Valid(Box<QuantizedWeights>),
}

/// The weights of a layer. The only way to change them is [`Self::weights_mut`], which resets `metadata`
/// and invalidates the cache.
#[derive(Clone)]
pub struct Parameters {
    layer: Layer,
    pub metadata: WeightMetadata,
    cache: QuantizedCache,
}

impl Parameters {
    pub fn new(layer: Layer) -> Self {
        Self { layer, metadata: WeightMetadata::default(), cache: QuantizedCache::Disabled }
    }

    #[inline]
    pub fn layer(&self) -> &Layer {
        &self.layer
    }

    /// Returns the weights mutably, in dense storage. Inference stays correct but is slower until
    /// [`Self::refresh_quantized_cache`] is called.
    #[inline]
    pub fn weights_mut(&mut self) -> &mut Weights {
        self.metadata = WeightMetadata::default();
        if let QuantizedCache::Valid(_) = self.cache {
            self.cache = QuantizedCache::Stale;
        }
        self.layer.make_dense()
    }

    /// Calls `modify` on [`Self::weights_mut`], and then refreshes the cache.
    pub fn modify_weights<T>(&mut self, modify: impl FnOnce(&mut Weights) -> T) -> T {
        let result = modify(self.weights_mut());
        self.refresh_quantized_cache();
        result
    }

    /// Converts the layer to dense storage. The values do not change.
    pub fn make_dense(&mut self) {
        self.layer.make_dense();
    }

    /// Converts the layer to sparse storage if that is faster. The values do not change.
    pub(super) fn make_sparse_if_faster(&mut self) -> Result<()> {
        if let Layer::Dense(weights) = &self.layer
            && let Some(sparse) = SparseWeights::from_dense(weights)?
        {
            self.layer = sparse.into();
        }
        Ok(())
    }

    #[inline]
    pub(super) fn quantized_weights(&self) -> Option<&QuantizedWeights> {
        if let QuantizedCache::Valid(weights) = &self.cache { Some(weights) } else { None }
    }

    /// Maintains quantized weights from now on. This is for the output layer of a cascade.
    pub fn enable_quantized_cache(&mut self) {
        self.make_dense();
        if let QuantizedCache::Disabled = self.cache {
            self.cache = QuantizedCache::Stale;
        }
        self.refresh_quantized_cache();
    }

    /// Recomputes a stale cache. It stays stale if the allocation fails.
    pub fn refresh_quantized_cache(&mut self) {
        if let QuantizedCache::Stale = self.cache
            && let Ok(weights) = QuantizedWeights::from_weights(self.layer.weights())
        {
            self.cache = QuantizedCache::Valid(Box::new(weights));
        }
    }
}

impl PartialEq for Parameters {
    fn eq(&self, other: &Self) -> bool {
        self.layer == other.layer && self.metadata == other.metadata
    }
}

impl fmt::Debug for Parameters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parameters").field("layer", &self.layer).field("metadata", &self.metadata).finish()
    }
}
