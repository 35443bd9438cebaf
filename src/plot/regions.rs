//! The decision regions of a net, as polygons.
//!
//! The net classifies the nodes of a grid. On each edge whose nodes differ in class, bisection locates the
//! decision boundary. Marching squares then connects those points into closed contours.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::chart::Viewport;
use super::style::{format_color, get_class_color};
use crate::error::Result;

/// The number of grid cells along the x and y axes. A cell is about four pixels wide.
const CELL_COUNTS: [i32; 2] = [144, 116];

/// Each bisection halves the error in the position of the boundary, which starts at one cell.
const BISECTION_COUNT: usize = 6;

/// The maximum distance in pixels between a contour and its simplified polygon.
const SIMPLIFICATION_TOLERANCE: f64 = 0.1;

/// A position in the viewport, from `[0, 0]` at the bottom left to `[1, 1]` at the top right.
pub type UnitPoint = [f64; 2];

/// The style index of a class, or `None` where the outputs of the net match no class.
pub type Class = Option<usize>;

/// The column and row of a grid node. The indices −1 and `CELL_COUNTS + 1` are outside the viewport.
type Node = [i32; 2];

/// A directed edge between adjacent nodes. On a contour, it leads from inside the region to outside.
type Edge = (Node, Node);

/// The part of a contour that crosses one cell.
struct Segment {
    /// The vertex inside the cell, if three or more regions meet there.
    junction: Option<UnitPoint>,
    next_edge: Edge,
}

struct Grid {
    /// The class of each node, in row-major order.
    classes: Vec<Class>,
    /// The boundary point on each edge whose nodes differ in class. The smaller node is first in the key.
    boundary_points: BTreeMap<Edge, UnitPoint>,
}

/// Returns an SVG path for each class that `classify` predicts within the viewport.
pub fn render_regions(
    classify: impl Fn(&[UnitPoint]) -> Result<Vec<Class>>,
    viewport: Viewport,
) -> Result<String> {
    let grid = Grid::new(classify)?;
    let (left, bottom) = viewport.bottom_left;
    let to_pixel = |[x, y]: UnitPoint| {
        [f64::from(left) + x * viewport.width(), f64::from(bottom) - y * viewport.height()]
    };
    let mut segments = grid.find_segments();
    let mut path_data = BTreeMap::<usize, String>::new();
    while let Some((&first_edge, _)) = segments.first_key_value() {
        let mut edge = first_edge;
        let mut contour = Vec::new();
        while let Some(Segment { junction, next_edge }) = segments.remove(&edge) {
            contour.push(to_pixel(grid.get_boundary_point(edge)));
            contour.extend(junction.map(to_pixel));
            edge = next_edge;
        }
        let data = path_data.entry(grid.get_class(first_edge.0).unwrap_or(0)).or_default();
        for (index, [x, y]) in simplify_polyline(&contour).into_iter().enumerate() {
            let _ = write!(data, "{}{x:.1},{y:.1}", if index == 0 { 'M' } else { 'L' });
        }
        data.push('Z');
    }
    let format_path = |(class, data): (usize, String)| {
        let fill = format_color(get_class_color(class));
        format!(
            "<path d=\"{data}\" fill=\"{fill}\" fill-opacity=\"0.17\" fill-rule=\"evenodd\" stroke=\"#787878\"/>\n"
        )
    };
    Ok(path_data.into_iter().map(format_path).collect())
}

impl Grid {
    fn new(classify: impl Fn(&[UnitPoint]) -> Result<Vec<Class>>) -> Result<Self> {
        let nodes: Vec<Node> = iterate_nodes(0).collect();
        let classes = classify(&nodes.iter().copied().map(to_unit_point).collect::<Vec<_>>())?;
        let mut grid = Self { classes, boundary_points: BTreeMap::new() };

        let edges: Vec<Edge> = nodes
            .iter()
            .flat_map(|&[x, y]| [([x, y], [x + 1, y]), ([x, y], [x, y + 1])])
            .filter(|&(start, end)| is_in_grid(end) && grid.get_class(start) != grid.get_class(end))
            .collect();
        // The first point of each interval always has the class of the first node of its edge.
        let mut intervals: Vec<_> =
            edges.iter().map(|&(start, end)| [start, end].map(to_unit_point)).collect();
        for _ in 0..BISECTION_COUNT {
            let midpoints: Vec<_> = intervals.iter().map(|interval| compute_centroid(interval)).collect();
            for (index, class) in classify(&midpoints)?.into_iter().enumerate() {
                let endpoint = usize::from(class != grid.get_class(edges[index].0));
                intervals[index][endpoint] = midpoints[index];
            }
        }
        let midpoints = intervals.iter().map(|interval| compute_centroid(interval));
        grid.boundary_points = edges.into_iter().zip(midpoints).collect();
        Ok(grid)
    }

    fn get_class(&self, node @ [column, row]: Node) -> Class {
        if is_in_grid(node) { self.classes[(row * (CELL_COUNTS[0] + 1) + column) as usize] } else { None }
    }

    /// Returns the point where a contour crosses an edge. For an edge that leaves the grid, that is `inside`.
    fn get_boundary_point(&self, (inside, outside): Edge) -> UnitPoint {
        let key = (inside.min(outside), inside.max(outside));
        self.boundary_points.get(&key).copied().unwrap_or(to_unit_point(inside))
    }

    /// Runs marching squares. Maps each edge that a contour crosses to the segment that starts there.
    fn find_segments(&self) -> BTreeMap<Edge, Segment> {
        let mut segments = BTreeMap::new();
        for [x, y] in iterate_nodes(-1) {
            // Side `i` of the cell connects corners `i` and `i + 1`, counterclockwise.
            let get_corner = |index: usize| [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]][index % 4];
            let get_side = |index: usize| (get_corner(index), get_corner(index + 1));
            let crossed_sides: Vec<Edge> = (0..4)
                .map(get_side)
                .filter(|&(start, end)| self.get_class(start) != self.get_class(end))
                .collect();
            let has_junction =
                crossed_sides.len() > 2 && is_in_grid(get_corner(0)) && is_in_grid(get_corner(2));
            let junction = has_junction.then(|| {
                compute_centroid(
                    &crossed_sides.iter().map(|&side| self.get_boundary_point(side)).collect::<Vec<_>>(),
                )
            });
            // The corners between two consecutive crossed sides belong to one region.
            for (&previous, &side) in crossed_sides.iter().zip(crossed_sides.iter().cycle().skip(1)) {
                if self.get_class(side.0).is_some() {
                    segments.insert(side, Segment { junction, next_edge: (previous.1, previous.0) });
                }
            }
        }
        segments
    }
}

/// Iterates in row-major order from the node `[first_index, first_index]` to the node `CELL_COUNTS`.
fn iterate_nodes(first_index: i32) -> impl Iterator<Item = Node> {
    (first_index..=CELL_COUNTS[1])
        .flat_map(move |row| (first_index..=CELL_COUNTS[0]).map(move |column| [column, row]))
}

fn is_in_grid([column, row]: Node) -> bool {
    (0..=CELL_COUNTS[0]).contains(&column) && (0..=CELL_COUNTS[1]).contains(&row)
}

fn to_unit_point(node: Node) -> UnitPoint {
    [0, 1].map(|axis| f64::from(node[axis]) / f64::from(CELL_COUNTS[axis]))
}

fn compute_centroid(points: &[UnitPoint]) -> UnitPoint {
    [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64)
}

/// Greedily removes the points that are within [`SIMPLIFICATION_TOLERANCE`] of the remaining polyline.
fn simplify_polyline(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let mut simplified = vec![points[0]];
    let mut start = 0;
    for end in 2..points.len() {
        let [x, y] = points[start];
        let dx = points[end][0] - x;
        let dy = points[end][1] - y;
        let exceeds_tolerance = |point: &[f64; 2]| {
            ((point[0] - x) * dy - (point[1] - y) * dx).abs() >= SIMPLIFICATION_TOLERANCE * dx.hypot(dy)
        };
        if points[start + 1..end].iter().any(exceeds_tolerance) {
            start = end - 1;
            simplified.push(points[start]);
        }
    }
    simplified.extend(points.last());
    simplified
}
