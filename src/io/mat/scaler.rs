//! The `scaler` field of a saved net: a struct of three matrices.
//!
//! `range` and `limits` (the clipping bounds) have one row per input. `lines` has one row per affine
//! segment, sorted by input: the input number (from 1), input offset, gain and output offset.

use nalgebra::DMatrix;

use super::array::{Array, ArrayData};
use super::net_struct::NetStruct;
use crate::error::{Error, Result, check_shape};
use crate::kernel::{Affine, PiecewiseLinear};
use crate::memory;
use crate::toolbox::scaler::Scaler;

pub fn encode_scaler(scaler: &Scaler) -> Result<Array> {
    let functions = scaler.scaling().functions();
    let limits: Vec<_> = functions.iter().map(|function| function.clip_range).collect();
    let mut segments = Vec::new();
    for (input_number, function) in (1u32..).zip(functions) {
        segments.extend(
            function.segments().map(|segment| {
                [input_number.into(), segment.input_offset, segment.gain, segment.output_offset]
            }),
        );
    }
    Ok(Array::from_fields([
        ("range", Array::from_rows(scaler.ranges())?),
        ("limits", Array::from_rows(&limits)?),
        ("lines", Array::from_rows(&segments)?),
    ]))
}

/// Reads the scaler, if the net has one.
pub fn read_scaler(saved: &mut NetStruct) -> Result<Option<Scaler>> {
    if !matches!(saved.get_data(".scaler"), Some(ArrayData::Struct { .. })) {
        return Ok(None);
    }
    let ranges = saved.take_matrix(".scaler.range")?;
    let limits = saved.take_matrix(".scaler.limits")?;
    let segments = saved.take_matrix(".scaler.lines")?;
    let input_count = ranges.nrows();
    check_shape("scaler.range", ranges.shape(), (input_count, 2))?;
    check_shape("scaler.limits", limits.shape(), (input_count, 2))?;
    check_shape("scaler.lines", segments.shape(), (segments.nrows(), 4))?;

    let get_segment = |row| Affine::new(segments[(row, 1)], segments[(row, 2)], segments[(row, 3)]);
    let mut functions = Vec::new();
    memory::try_reserve("scaler", &mut functions, input_count)?;
    let mut start = 0;
    for (input_number, limits) in (1u32..).zip(limits.row_iter()) {
        let rows = start..segments.nrows();
        let end = start + rows.take_while(|&row| segments[(row, 0)] == f64::from(input_number)).count();
        if start == end {
            return Err(Error::InvalidScaler);
        }
        let later_segments = memory::try_collect("scaler", (start + 1..end).map(get_segment))?;
        functions.push(PiecewiseLinear {
            clip_range: [limits[0], limits[1]],
            first_segment: get_segment(start),
            later_segments: later_segments.into(),
        });
        start = end;
    }
    Scaler::from_functions(collect_ranges(&ranges)?, functions).map(Some)
}

/// Converts a matrix with two columns to `[min, max]` pairs.
pub fn collect_ranges(ranges: &DMatrix<f64>) -> Result<Vec<[f64; 2]>> {
    memory::try_collect("ranges", ranges.row_iter().map(|range| [range[0], range[1]]))
}
