//! Heap memory that is aligned to cache lines, and backed by huge pages if it is large.

use std::fmt;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::error::{Error, Result};
use crate::kernel::config::FastPath;
use crate::kernel::simd::CACHE_LINE_BYTES;
use crate::kernel::tuning::MIN_HUGE_PAGE_BYTES;
use crate::memory;

/// An owned slice that starts at a cache line boundary.
pub enum AlignedBuffer<T> {
    /// The slice is `values[start..]`.
    Heap {
        values: Vec<T>,
        start: usize,
    },
    Mapped(MmapMut),
}

impl<T: Pod> AlignedBuffer<T> {
    /// The maximum number of elements before the first cache line boundary of a `Vec`.
    const MAX_PADDING: usize = CACHE_LINE_BYTES / size_of::<T>();

    /// Allocates `len` zeros. `name` identifies them in an allocation error.
    pub fn try_zeros(name: &'static str, len: usize) -> Result<Self> {
        let byte_count = len.checked_mul(size_of::<T>()).ok_or(Error::TooLarge { name, shape: (len, 1) })?;
        if byte_count >= MIN_HUGE_PAGE_BYTES
            && FastPath::HugePages.is_enabled()
            && let Ok(mapping) = MmapMut::map_anon(byte_count)
        {
            #[cfg(target_os = "linux")]
            let _ = mapping.advise(memmap2::Advice::HugePage);
            return Ok(Self::Mapped(mapping));
        }
        Ok(Self::from_padded(memory::try_zeros(name, len.saturating_add(Self::MAX_PADDING), 1)?))
    }

    /// Allocates `len` zeros. Like a `Vec`, it aborts if the allocation fails.
    pub fn zeros(len: usize) -> Self {
        Self::try_zeros("values", len)
            .unwrap_or_else(|_| Self::from_padded(vec![T::zeroed(); len + Self::MAX_PADDING]))
    }

    /// Aligns a `Vec` that has [`Self::MAX_PADDING`] extra elements.
    fn from_padded(mut values: Vec<T>) -> Self {
        let start = values.as_ptr().align_offset(CACHE_LINE_BYTES).min(Self::MAX_PADDING);
        values.truncate(values.len() - Self::MAX_PADDING + start);
        Self::Heap { values, start }
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for AlignedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}

impl<T: Pod> Clone for AlignedBuffer<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl<T: Pod> Deref for AlignedBuffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Heap { values, start } => &values[*start..],
            Self::Mapped(mapping) => bytemuck::cast_slice(mapping),
        }
    }
}

impl<T: Pod> DerefMut for AlignedBuffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap { values, start } => &mut values[*start..],
            Self::Mapped(mapping) => bytemuck::cast_slice_mut(mapping),
        }
    }
}
