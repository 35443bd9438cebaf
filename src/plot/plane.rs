//! The decision boundary of a neuron in three dimensions.

use nalgebra::Vector3;

use super::line::Line;

/// A point in data coordinates. It is 0 on an unused axis.
pub type Point = [f64; 3];

/// The `[min, max]` limits of each of the three axes.
pub type Bounds = [[f64; 2]; 3];

pub fn is_in_bounds(point: &Point, bounds: Bounds) -> bool {
    point.iter().zip(bounds).all(|(value, [min, max])| (min..=max).contains(value))
}

/// The plane w·p + b = 0, in data coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    pub w: [f64; 3],
    pub b: f64,
}

impl Plane {
    /// Returns the intersection with the plane z = 0.
    pub fn to_line(self) -> Line {
        Line { w: [self.w[0], self.w[1]], b: self.b }
    }

    /// Returns the vertices, in cyclic order, of the polygon that is within `bounds`. The result is empty if
    /// the plane does not intersect them.
    pub fn clip(self, bounds: Bounds) -> Vec<Point> {
        // Maps the bounds to the unit cube, and normalizes the coefficients to prevent overflow.
        let max_magnitude = self.w.iter().fold(self.b.abs(), |max, weight| weight.abs().max(max));
        let w = Vector3::from(self.w) / max_magnitude;
        let origin = Vector3::from(bounds.map(|[min, _]| min));
        let size = Vector3::from(bounds.map(|[min, max]| max - min));
        let normal = w.component_mul(&size);
        let offset = w.dot(&origin) + self.b / max_magnitude;

        // Intersects the plane with the four edges of the cube that are parallel to each axis.
        let mut vertices = Vec::new();
        for axis in 0..3 {
            for [u, v] in [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]] {
                let mut point = Vector3::zeros();
                point[(axis + 1) % 3] = u;
                point[(axis + 2) % 3] = v;
                point[axis] = -(normal.dot(&point) + offset) / normal[axis];
                if (0.0..=1.0).contains(&point[axis]) {
                    vertices.push(point);
                }
            }
        }
        if vertices.len() < 3 {
            return Vec::new();
        }
        // Projection along the axis closest to the normal preserves the cyclic order of the vertices.
        let axis = normal.iamax();
        let centroid = vertices.iter().sum::<Vector3<f64>>() / vertices.len() as f64;
        let compute_angle = |vertex: &Vector3<f64>| {
            let direction = vertex - centroid;
            direction[(axis + 1) % 3].atan2(direction[(axis + 2) % 3])
        };
        vertices.sort_by(|a, b| compute_angle(a).total_cmp(&compute_angle(b)));
        vertices.into_iter().map(|vertex| (origin + vertex.component_mul(&size)).into()).collect()
    }
}
