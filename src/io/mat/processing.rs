//! Converts the `processFcns` of a toolbox net, and their settings, to operations on rows.

use super::net_struct::NetStruct;
use crate::error::{Error, MatError, Result};
use crate::kernel::{Affine, Source};

/// An element of `processFcns`.
pub struct ProcessFcn {
    pub name: String,
    /// The path of its settings in the net.
    pub settings_field: String,
}

/// An input applies its processing functions, and an output reverses them.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Reverse,
}

/// The effect of a processing function in one direction.
pub enum Processing {
    /// One map per row. It is inverted in the reverse direction.
    Affine(Vec<Affine>),
    Gather {
        input_count: usize,
        sources: Vec<Source>,
    },
}

impl Processing {
    pub fn input_count(&self) -> usize {
        match self {
            Self::Affine(maps) => maps.len(),
            Self::Gather { input_count, .. } => *input_count,
        }
    }

    pub fn output_count(&self) -> usize {
        match self {
            Self::Affine(maps) => maps.len(),
            Self::Gather { sources, .. } => sources.len(),
        }
    }
}

impl ProcessFcn {
    pub fn is_affine(&self) -> bool {
        matches!(self.name.as_str(), "mapminmax" | "mapstd")
    }

    /// Whether the function only adds or removes rows.
    fn changes_rows(&self) -> bool {
        matches!(self.name.as_str(), "removeconstantrows" | "fixunknowns")
    }

    pub fn is_supported(&self) -> bool {
        self.is_affine() || self.changes_rows()
    }

    pub fn has_effect(&self, saved: &mut NetStruct) -> bool {
        let input_count = self.read_scalar(saved, "xrows");
        let keeps_row_count = input_count.is_some() && input_count == self.read_scalar(saved, "yrows");
        !(self.changes_rows() && keeps_row_count
            || saved.get_bool(&format!("{}.no_change", self.settings_field)))
    }

    pub fn to_settings_error(&self, saved: &NetStruct) -> Error {
        let path = saved.path.to_owned();
        MatError::InvalidProcessSettings {
            path,
            field: self.settings_field.clone(),
            function: self.name.clone(),
        }
        .into()
    }

    /// Reads the settings of a supported function.
    pub fn read(&self, saved: &mut NetStruct, direction: Direction) -> Result<Processing> {
        let processing = match self.name.as_str() {
            "removeconstantrows" => self.read_constant_rows(saved, direction),
            "fixunknowns" => self.read_unknown_rows(saved, direction),
            _ => self
                .read_affine_maps(saved)
                .filter(|maps| direction == Direction::Forward || maps.iter().all(|map| map.gain != 0.0))
                .map(Processing::Affine),
        };
        processing.ok_or_else(|| self.to_settings_error(saved))
    }

    fn read_scalar(&self, saved: &mut NetStruct, name: &str) -> Option<f64> {
        saved.get_number(&format!("{}.{name}", self.settings_field))
    }

    fn read_vector(&self, saved: &mut NetStruct, name: &str) -> Option<Vec<f64>> {
        saved.take_numbers(&format!("{}.{name}", self.settings_field))
    }

    /// Reads row numbers, which count from 1, as indices.
    fn read_indices(&self, saved: &mut NetStruct, name: &str) -> Option<Vec<usize>> {
        let to_index = |number: f64| (number >= 1.0 && number.fract() == 0.0).then(|| number as usize - 1);
        self.read_vector(saved, name)?.into_iter().map(to_index).collect()
    }

    /// Reads the map of each row for `mapminmax` or `mapstd`. Returns `None` if a setting is missing or invalid.
    pub fn read_affine_maps(&self, saved: &mut NetStruct) -> Option<Vec<Affine>> {
        let is_mapstd = self.name == "mapstd";
        let output_offset = self.read_scalar(saved, if is_mapstd { "ymean" } else { "ymin" })?;
        let mut read_pairs = |first_name, second_name| {
            let first = self.read_vector(saved, first_name)?;
            let second = self.read_vector(saved, second_name).filter(|second| second.len() == first.len())?;
            Some(first.into_iter().zip(second))
        };
        let maps: Vec<_> = if let Some(pairs) = read_pairs("xoffset", "gain") {
            pairs.map(|(input_offset, gain)| Affine { input_offset, gain, output_offset }).collect()
        } else {
            // Old toolbox versions save only the statistics from which the gains are computed.
            let statistics =
                if is_mapstd { read_pairs("xmean", "xstd") } else { read_pairs("xmin", "xmax") }?;
            let output_spread = if is_mapstd {
                self.read_scalar(saved, "ystd")?
            } else {
                self.read_scalar(saved, "ymax")? - output_offset
            };
            let compute_map = |(input_offset, second): (f64, f64)| {
                let spread = if is_mapstd { second } else { second - input_offset };
                // The toolbox passes a constant or unbounded row through.
                if spread == 0.0 || !spread.is_finite() {
                    Affine::new(output_offset, 1.0, output_offset)
                } else {
                    Affine::new(input_offset, output_spread / spread, output_offset)
                }
            };
            statistics.map(compute_map).collect()
        };
        maps.iter().flat_map(|map| map.to_array()).all(f64::is_finite).then_some(maps)
    }

    /// `removeconstantrows` keeps the rows in `keep`. Its reverse restores those in `remove` from `value`.
    fn read_constant_rows(&self, saved: &mut NetStruct, direction: Direction) -> Option<Processing> {
        let kept = self.read_indices(saved, "keep")?;
        let removed = self.read_indices(saved, "remove")?;
        let row_count = kept.len() + removed.len();
        // The position of each row in `kept` followed by `removed`. The two must partition the rows.
        let mut positions = vec![None; row_count];
        for (position, &row) in kept.iter().chain(&removed).enumerate() {
            *positions.get_mut(row)? = Some(position);
        }
        let positions: Vec<_> = positions.into_iter().collect::<Option<_>>()?;
        if direction == Direction::Forward {
            let sources = kept.into_iter().map(Source::Value).collect();
            return Some(Processing::Gather { input_count: row_count, sources });
        }
        let constants = self.read_vector(saved, "value").or_else(|| self.read_vector(saved, "constants"))?;
        let restore_row = |position: usize| match position.checked_sub(kept.len()) {
            Some(index) => {
                constants.get(index).copied().filter(|value| value.is_finite()).map(Source::Constant)
            }
            None => Some(Source::Value(position)),
        };
        let sources = positions.into_iter().map(restore_row).collect::<Option<_>>()?;
        Some(Processing::Gather { input_count: kept.len(), sources })
    }

    /// `fixunknowns` replaces NaN in each row of `unknown` by its mean, and inserts a flag after that row. Its
    /// reverse removes the flags, and restores NaN where they are below 0.5.
    fn read_unknown_rows(&self, saved: &mut NetStruct, direction: Direction) -> Option<Processing> {
        let means = self.read_vector(saved, "xmeans")?;
        let mut is_unknown = vec![false; means.len()];
        for row in self.read_indices(saved, "unknown")? {
            *is_unknown.get_mut(row).filter(|_| means[row].is_finite())? = true;
        }
        let mut sources = Vec::new();
        let mut flag_count = 0;
        for (index, &default) in means.iter().enumerate() {
            match (direction, is_unknown[index]) {
                (Direction::Forward, true) => {
                    sources.extend([Source::ValueOr { index, default }, Source::IsKnown(index)])
                }
                (Direction::Forward, false) => sources.push(Source::Value(index)),
                (Direction::Reverse, true) => {
                    sources.push(Source::ValueIfKnown(index + flag_count));
                    flag_count += 1;
                }
                (Direction::Reverse, false) => sources.push(Source::Value(index + flag_count)),
            }
        }
        Some(Processing::Gather { input_count: means.len() + flag_count, sources })
    }
}
