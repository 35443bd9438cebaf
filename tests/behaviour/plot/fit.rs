//! `plotfit`.

use std::assert_matches;

use newp::nalgebra::dmatrix;
use newp::plot::plotfit;
use newp::{Error, Perceptron, PlotError};
use roxmltree::Document;

use super::svg::{assert_readable_ticks, extract_texts, find_elements, parse_attribute, parse_point};

#[test]
fn exact_fit_passes_through_its_samples() {
    let p = dmatrix![1., 2., 4.];
    let t = dmatrix![30., 50., 90.];
    let svg = plotfit(&Perceptron::new_lind(&p, &t).unwrap(), &p, &t).unwrap().to_svg().unwrap();
    assert_readable_ticks(&svg);
    assert!(["target", "output"].iter().all(|label| extract_texts(&svg).contains(&label.to_string())));
    let document = Document::parse(&svg).unwrap();
    let paths =
        find_elements(&document, "polyline").into_iter().map(|node| node.attribute("points").unwrap());
    let curve: Vec<_> =
        paths.max_by_key(|path| path.len()).unwrap().split_whitespace().map(parse_point).collect();
    let markers = find_elements(&document, "circle");
    // The last marker is that of the legend.
    assert_eq!(markers.len(), 4);
    for &marker in &markers[..3] {
        let [x, y] = ["cx", "cy"].map(|name| parse_attribute(marker, name));
        assert!(curve.iter().any(|point| (point.0 - x).hypot(point.1 - y) < 2.0), "({x}, {y})");
    }
}

#[test]
fn invalid_arguments_are_rejected() {
    let p = dmatrix![1., 2.];
    let net = Perceptron::new_lind(&p, &p).unwrap();
    assert_matches!(
        plotfit(&net, &p.transpose(), &p),
        Err(Error::Plot(PlotError::FitInputCount { shape: (2, 1), .. }))
    );
    assert_matches!(
        plotfit(&net, &p, &dmatrix![1.]),
        Err(Error::ShapeMismatch { argument: "t", expected: (1, 2), .. })
    );
    assert_matches!(
        plotfit(&net, &p, &dmatrix![1., 1e200]),
        Err(Error::Plot(PlotError::CoordinateTooLarge { column: 1, .. }))
    );
}

#[test]
#[cfg(feature = "mat")]
fn network_is_drawn() {
    let case = crate::digests::network::load_network_cases()
        .into_iter()
        .find(|case| case.name == "fitting")
        .unwrap();
    assert_readable_ticks(&plotfit(&case.net, &case.p, &case.expected).unwrap().to_svg().unwrap());
}
