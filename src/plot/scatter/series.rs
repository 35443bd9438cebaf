//! The point series and boundaries of a scatter plot, with their symbols and legend labels.

use std::collections::{BTreeMap, BTreeSet};

use super::content::{Overlay, Pattern, Scatter};
use crate::plot::canvas::{Area, DrawResult, Pixel};
use crate::plot::chart::Legend;
use crate::plot::plane::{Bounds, Plane, Point, is_in_bounds};
use crate::plot::style::{STAR, Symbol, get_overlay_color};

/// A figure with more markers is downsampled.
const MAX_MARKER_COUNT: usize = 2500;

/// Points that share a symbol and a legend entry.
pub struct Series<'a> {
    pub symbol: Symbol,
    pub points: &'a [Point],
    pub label: String,
}

/// The decision boundary of one neuron.
pub struct Boundary<'a> {
    /// The boundary at each animation step. A static boundary has one step.
    pub steps: &'a [Plane],
    /// A letter that identifies the boundary without color. It is empty for a single or animated boundary.
    pub tag: String,
    label: String,
}

/// Returns the class that `pattern` encodes: the output of a single neuron, or the index in a one-hot pattern.
pub fn decode_class(scatter: &Scatter, pattern: &Pattern) -> Option<usize> {
    match pattern[..] {
        _ if scatter.neuron_count == 1 => Some(pattern.len()),
        [neuron] => Some(neuron),
        _ => None,
    }
}

/// Assigns a marker and color index to each pattern. A class always has its own index, and the other patterns
/// are numbered after the classes.
pub fn assign_styles(scatter: &Scatter) -> BTreeMap<&Pattern, usize> {
    let mut patterns = BTreeSet::from_iter(scatter.groups.keys());
    for (overlay, _) in &scatter.overlays {
        if let Overlay::Classified(groups) = overlay {
            patterns.extend(groups.keys());
        }
    }
    let mut unused_styles = scatter.neuron_count..;
    let mut assign_style =
        |pattern| decode_class(scatter, pattern).or_else(|| unused_styles.next()).unwrap_or(0);
    patterns.into_iter().map(|pattern| (pattern, assign_style(pattern))).collect()
}

pub fn collect_series(scatter: &Scatter) -> Vec<Series<'_>> {
    let format_bits = |pattern: &Pattern| -> String {
        (0..scatter.neuron_count)
            .map(|neuron| if pattern.binary_search(&neuron).is_ok() { '1' } else { '0' })
            .collect()
    };
    let mut sorted_bits: Vec<_> = scatter.groups.keys().map(format_bits).collect();
    sorted_bits.sort_unstable();
    let names = &scatter.class_names;
    let has_name_per_class = names.len() == scatter.class_count();
    let has_name_per_pattern = names.len() == scatter.groups.len() && names.len() != scatter.neuron_count;
    let all_patterns_are_classes =
        scatter.groups.keys().all(|pattern| decode_class(scatter, pattern).is_some());
    let format_label = |pattern: &Pattern| {
        let bits = format_bits(pattern);
        match (decode_class(scatter, pattern), sorted_bits.binary_search(&bits)) {
            (Some(class), _) if has_name_per_class => names[class].clone(),
            (_, Ok(index)) if has_name_per_pattern => names[index].clone(),
            (Some(class), _) if all_patterns_are_classes => format!("class {class}"),
            _ => format!("t = {bits}"),
        }
    };

    let styles = assign_styles(scatter);
    let mut series = Vec::new();
    for (pattern, points) in &scatter.groups {
        series.push(Series {
            symbol: Symbol::from_class(styles[pattern]),
            points,
            label: format_label(pattern),
        });
    }
    let mut star_series_count = 0;
    for (overlay, label) in &scatter.overlays {
        let label = if label.is_empty() { "other samples" } else { label };
        match overlay {
            Overlay::Points(points) => {
                let symbol = Symbol::Marker(STAR, get_overlay_color(star_series_count));
                series.push(Series { symbol, points, label: label.to_owned() });
                star_series_count += 1;
            }
            Overlay::Classified(groups) => series.extend(groups.iter().map(|(pattern, points)| Series {
                symbol: Symbol::CircledMarker(styles[pattern]),
                points,
                label: format!("{label}: {}", format_label(pattern)),
            })),
            Overlay::Boundaries(_) | Overlay::Regions(_) => {}
        }
    }
    series
}

/// Returns the boundaries that intersect `bounds` at any step. The index of each selects its color.
pub fn collect_boundaries(scatter: &Scatter, bounds: Bounds) -> Vec<Boundary<'_>> {
    let [[left, right], [bottom, top], _] = bounds;
    let is_visible = |plane: &Plane| {
        if scatter.is_3d() {
            !plane.clip(bounds).is_empty()
        } else {
            plane.to_line().clip([left, right, bottom, top]).is_some()
        }
    };
    let mut boundaries = Vec::new();
    for (overlay, label) in &scatter.overlays {
        let Overlay::Boundaries(neurons) = overlay else { continue };
        for (neuron, steps) in neurons.iter().enumerate().filter(|(_, steps)| steps.iter().any(is_visible)) {
            let label = match (neurons.len(), label.as_str()) {
                (1, "") => "boundary".to_owned(),
                (1, label) => label.to_owned(),
                (_, label) => format!("{label} neuron {neuron}").trim().to_owned(),
            };
            boundaries.push(Boundary { steps, tag: String::new(), label });
        }
    }
    if boundaries.len() > 1 {
        let static_boundaries = boundaries.iter_mut().filter(|boundary| boundary.steps.len() == 1);
        for (boundary, tag) in static_boundaries.zip(('A'..='Z').cycle()) {
            boundary.tag = tag.to_string();
            boundary.label = format!("{tag}: {}", boundary.label);
        }
    }
    boundaries
}

pub fn build_legend(scatter: &Scatter) -> Legend {
    let boundaries = collect_boundaries(scatter, scatter.compute_bounds());
    let mut notes = Vec::new();
    for (overlay, label) in &scatter.overlays {
        if let Overlay::Regions(_) = overlay {
            notes.push(format!("shaded: {}", if label.is_empty() { "the net's class" } else { label }));
        }
    }
    if !boundaries.is_empty() && !scatter.is_3d() {
        notes.push("arrow: firing side".to_owned());
    }
    if scatter.input_count() > scatter.axis_inputs.iter().flatten().count() && !notes.is_empty() {
        notes.push("other inputs at their mean".to_owned());
    }

    let mut entries: Vec<_> =
        collect_series(scatter).into_iter().map(|series| (series.symbol, series.label)).collect();
    for (index, boundary) in boundaries.into_iter().enumerate() {
        entries.push((Symbol::SolidLine(get_overlay_color(index)), boundary.label));
    }
    entries.extend(notes.into_iter().map(|note| (Symbol::Blank, note)));
    Legend { entries }
}

#[derive(Clone, Copy)]
struct Marker {
    series_index: usize,
    position: Pixel,
}

/// Draws the points of `series` that are within `bounds`.
pub fn draw_markers(
    area: &Area,
    series: &[Series],
    bounds: Bounds,
    to_pixel: impl Fn(Point) -> Pixel,
) -> DrawResult {
    let mut markers = Vec::new();
    for (series_index, Series { points, .. }) in series.iter().enumerate() {
        let visible_points = points.iter().filter(|point| is_in_bounds(point, bounds));
        markers.extend(visible_points.map(|&point| Marker { series_index, position: to_pixel(point) }));
    }
    for marker in downsample_markers(&markers) {
        series[marker.series_index].symbol.draw(area, marker.position)?;
    }
    Ok(())
}

/// Keeps one marker of each series in each cell of the finest grid that leaves at most [`MAX_MARKER_COUNT`].
/// If no grid does, keeps evenly spaced markers.
fn downsample_markers(markers: &[Marker]) -> Vec<Marker> {
    let deduplicate = |cell_size: i32| {
        let mut occupied_cells = BTreeSet::new();
        let is_first_in_cell = |&Marker { series_index, position: (x, y) }: &Marker| {
            occupied_cells.insert((series_index, x / cell_size, y / cell_size))
        };
        markers.iter().copied().filter(is_first_in_cell).collect::<Vec<_>>()
    };
    [1, 3, 5, 8, 12, 18, 27]
        .into_iter()
        .map(deduplicate)
        .find(|remaining| remaining.len() <= MAX_MARKER_COUNT)
        .unwrap_or_else(|| {
            markers.iter().copied().step_by(markers.len().div_ceil(MAX_MARKER_COUNT)).collect()
        })
}
