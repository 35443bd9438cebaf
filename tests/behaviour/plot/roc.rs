//! `plotroc`.

use newp::Metrics;
use newp::nalgebra::{DMatrix, dmatrix};
use newp::plot::plotroc;
use roxmltree::Document;

use super::svg::{Point, extract_texts, find_elements, parse_point};

/// Returns the vertices of the widest polyline in the color of class 0.
fn extract_first_curve(svg: &str) -> Vec<Point> {
    let document = Document::parse(svg).unwrap();
    let lines = find_elements(&document, "polyline").into_iter();
    lines
        .filter(|line| line.attribute("stroke") == Some("#0072B2"))
        .map(|line| line.attribute("points").unwrap().split_whitespace().map(parse_point).collect::<Vec<_>>())
        .max_by_key(|points| (points[points.len() - 1].0 - points[0].0) as i64)
        .unwrap()
}

#[test]
fn curve_has_one_vertex_per_distinct_probability() {
    let probabilities = dmatrix![0.9, 0.6, 0.6, 0.2; 0.1, 0.4, 0.4, 0.8; 0., 0., 0., 0.];
    let metrics = Metrics::new(&[0, 0, 1, 1], &probabilities).unwrap().with_names(&["a", "b", "c"]).unwrap();
    let svg = plotroc(&metrics).to_svg().unwrap();
    let curve = extract_first_curve(&svg);
    let (start, end) = (curve[0], curve[curve.len() - 1]);
    let to_percent = |value: f64, start: f64, end: f64| (100.0 * (value - start) / (end - start)).round();
    let rates: Vec<_> =
        curve.iter().map(|&(x, y)| (to_percent(x, start.0, end.0), to_percent(y, start.1, end.1))).collect();
    assert_eq!(rates, [(0.0, 0.0), (0.0, 50.0), (50.0, 100.0), (100.0, 100.0)]);
    assert!(
        extract_texts(&svg)
            .ends_with(&["a: AUC 0.875", "b: AUC 0.875", "c: AUC undefined"].map(String::from))
    );
}

#[test]
fn file_size_is_independent_of_sample_count() {
    let scores = newp::rng(0).rand(2, 100_000);
    let labels: Vec<_> = scores.column_iter().map(|column| usize::from(column[0] < column[1])).collect();
    let probabilities = DMatrix::from_fn(2, labels.len(), |class, q| (class as f64 - scores[(0, q)]).abs());
    let svg = plotroc(&Metrics::new(&labels, &probabilities).unwrap()).to_svg().unwrap();
    assert!(svg.len() < 40_000, "{} bytes", svg.len());
}
