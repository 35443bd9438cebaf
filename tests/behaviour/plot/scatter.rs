//! `plotpv` and its overlays.

use std::assert_matches;

use newp::approx::assert_abs_diff_eq;
use newp::nalgebra::{DMatrix, dmatrix};
use newp::plot::{Figure, Scatter, plotpv, plotpv_inputs};
use newp::{Cascade, Error, PlotError, Scaler, TransferFcn};
use roxmltree::{Document, Node};

use super::svg::{Point, assert_readable_ticks, extract_texts, find_elements, parse_attribute, parse_point};
use crate::common::{and_targets, create_net, create_net_with, gate_inputs, xor_targets};

const UNIT_LIMITS: [f64; 4] = [-1.0, 1.0, -1.0, 1.0];

fn plot_and_gate() -> Figure<Scatter> {
    plotpv(&gate_inputs(), &and_targets()).unwrap()
}

/// Returns the edges of a decision region, in document coordinates.
fn parse_edges(path: Node) -> Vec<(Point, Point)> {
    const TITLE_HEIGHT: f64 = 56.0;
    let mut edges = Vec::new();
    for contour in path.attribute("d").unwrap().split_terminator('Z') {
        let vertices = contour[1..].split('L').map(parse_point).map(|(x, y)| (x, y + TITLE_HEIGHT));
        edges.extend(vertices.clone().zip(vertices.cycle().skip(1)));
    }
    edges
}

/// Renders `figure` with [`UNIT_LIMITS`], and returns the endpoints of its first boundary in data coordinates.
fn find_boundary(figure: Figure<Scatter>) -> Option<[Point; 2]> {
    let svg = figure.axis(UNIT_LIMITS).unwrap().to_svg().unwrap();
    let document = Document::parse(&svg).unwrap();
    let frame = find_elements(&document, "rect")
        .into_iter()
        .find(|node| node.attribute("fill") == Some("none"))
        .unwrap();
    let to_coordinate = |pixel: f64, start, length| {
        2.0 * (pixel - parse_attribute(frame, start)) / parse_attribute(frame, length) - 1.0
    };
    let to_data_point = |(x, y): Point| (to_coordinate(x, "x", "width"), -to_coordinate(y, "y", "height"));
    document
        .descendants()
        .filter(|node| {
            node.attribute("stroke") == Some("#000000") && node.attribute("stroke-width") == Some("2")
        })
        .map(|node| {
            node.attribute("points")
                .unwrap()
                .split_whitespace()
                .map(parse_point)
                .map(to_data_point)
                .collect::<Vec<_>>()
        })
        // The line in the legend is to the right of the frame.
        .find(|points| points[0].0 <= 1.0)
        .map(|points| points.try_into().unwrap())
}

#[test]
fn boundary_endpoints_lie_on_line_and_frame() {
    let find_endpoints = |w: [f64; 2], b| {
        find_boundary(plot_and_gate().plotpc(&create_net_with(dmatrix![w[0], w[1]], b)).unwrap())
    };
    for (w, b) in [
        ([1.0, 0.0], 0.0),
        ([0.0, -2.0], 1.0),
        ([10.0, -1.0], 0.0),
        ([1.0, 1.0], -1.5),
        ([1e-300, 2e-300], 0.0),
    ] {
        let endpoints = find_endpoints(w, b).unwrap();
        assert_ne!(endpoints[0], endpoints[1]);
        for (x, y) in endpoints {
            assert_abs_diff_eq!(w[0] * x + w[1] * y, -b, epsilon = 0.007 * w[0].hypot(w[1]));
            assert_eq!(x.abs().max(y.abs()), 1.0);
        }
    }
    assert_eq!(find_endpoints([0.0, 0.0], 0.0), None);
}

#[test]
fn boundary_includes_affine_scaler() {
    // The scaler computes z = (p[0] / 2 − 1, 2 p[1] + 1), so z[0] − z[1] + 1.5 = p[0] / 2 − 2 p[1] − 0.5.
    let mut scaled = create_net_with(dmatrix![1., -1.], 1.5);
    scaled.set_scaler(Some(Scaler::new(&[[0.0, 4.0], [-1.0, 0.0]]).unwrap())).unwrap();
    let expected = find_boundary(plot_and_gate().plotpc(&create_net_with(dmatrix![0.5, -2.], -0.5)).unwrap());
    assert!(expected.is_some());
    assert_eq!(find_boundary(plot_and_gate().plotpc(&scaled).unwrap()), expected);

    scaled.set_iw(&dmatrix![1., 1e308]).unwrap();
    assert_matches!(plot_and_gate().plotpc(&scaled), Err(Error::Overflow { column: None, .. }));
}

#[test]
fn xor_samples_lie_in_regions_of_their_classes() {
    let mut net = Cascade::new(&[[0.0, 1.0]; 2], 30, 1, &mut newp::rng(0)).unwrap();
    net.train(&gate_inputs(), &xor_targets()).unwrap();
    let svg = plotpv(&gate_inputs(), &xor_targets()).unwrap().plotpc(&net).unwrap().to_svg().unwrap();
    let document = Document::parse(&svg).unwrap();
    // Ray casting: a point is inside a region if a ray from it crosses an odd number of edges.
    let find_fill = |x: f64, y: f64| {
        let crosses_ray = |(a, b): &(Point, Point)| {
            (a.1 > y) != (b.1 > y) && x < a.0 + (y - a.1) / (b.1 - a.1) * (b.0 - a.0)
        };
        let mut regions =
            document.descendants().filter(|node| node.attribute("fill-opacity") == Some("0.17"));
        let region = regions.find(|&node| parse_edges(node).into_iter().filter(crosses_ray).count() % 2 == 1);
        region.unwrap().attribute("fill")
    };
    let circles = find_elements(&document, "circle");
    let [x0, y0] = ["cx", "cy"].map(|name| parse_attribute(circles[0], name));
    let [x1, y1] = ["cx", "cy"].map(|name| parse_attribute(circles[1], name));
    assert_eq!([find_fill(x0, y0), find_fill(x1, y1)], [circles[0].attribute("stroke"); 2]);
    assert_eq!(find_fill(x0, y1), find_fill(x1, y0));
    assert_ne!(find_fill(x0, y1), find_fill(x0, y0));
}

#[test]
fn linear_region_boundary_is_simplified() {
    let hidden = create_net_with(dmatrix![1., 0.37], -0.6);
    let net = Cascade::from_layers(hidden, create_net_with(dmatrix![1.], -0.5)).unwrap();
    let svg = plot_and_gate().plotpc(&net).unwrap().to_svg().unwrap();
    let document = Document::parse(&svg).unwrap();
    let regions = find_elements(&document, "path");
    assert_eq!(regions.len(), 2);
    let is_diagonal = |(a, b): &&(Point, Point)| (a.0 - b.0).abs() > 9.0 && (a.1 - b.1).abs() > 9.0;
    for edges in regions.into_iter().map(parse_edges) {
        assert!(edges.len() < 12 && edges.iter().filter(is_diagonal).count() <= 2, "{edges:?}");
    }
}

#[test]
fn target_patterns_are_named_in_binary_order() {
    let figure = plotpv(&gate_inputs(), &gate_inputs()).unwrap();
    let texts = extract_texts(&figure.clone().class_names(&["00", "01", "10", "11"]).to_svg().unwrap());
    assert_eq!(texts[texts.len() - 4..], ["00", "10", "11", "01"]);
    assert_matches!(
        figure.class_names(&["a", "b", "c"]).to_svg(),
        Err(Error::Plot(PlotError::ClassNameCountMismatch {
            name_count: 3,
            class_count: 2,
            pattern_count: 4,
            ..
        }))
    );
}

#[test]
fn legend_lists_only_visible_boundaries() {
    let net = create_net_with(dmatrix![0., 0.; 1., 1.; 1e-3, 0.], -1.5);
    let texts = extract_texts(&plot_and_gate().plotpc(&net).unwrap().to_svg().unwrap());
    assert_eq!(texts.iter().filter(|text| text.contains("neuron")).collect::<Vec<_>>(), ["neuron 1"]);
}

#[test]
fn constant_and_extreme_ranges_have_readable_ticks() {
    for p in [
        dmatrix![1., 2.; 5., 5.],
        dmatrix![3., 3.],
        dmatrix![1e16, 1e16 + 2.0; 0., 5e-324],
        dmatrix![-1e150, 1e150; 1e-12, 2e-12],
    ] {
        assert_readable_ticks(&plotpv(&p, &dmatrix![0., 1.]).unwrap().to_svg().unwrap());
    }
}

#[test]
fn overlapping_markers_are_downsampled() {
    let p = newp::rng(0).rand(2, 100_000);
    let t = DMatrix::from_fn(1, 100_000, |_, q| q % 3 == 0);
    assert!(plotpv(&p, &t).unwrap().to_svg().unwrap().len() < 400_000);
}

#[test]
fn animation_has_one_path_with_transform_of_last_step() {
    let mut steps = vec![create_net(2, 1); 5000];
    steps.extend([create_net_with(dmatrix![0., 1.], 0.0), create_net_with(dmatrix![2., 0.], -1.0)]);
    let svg = plot_and_gate().animate(&steps).unwrap().axis(UNIT_LIMITS).unwrap().to_svg().unwrap();
    assert!(svg.len() < 40_000 && svg.contains("prefers-reduced-motion") && !svg.contains("script"));
    let document = Document::parse(&svg).unwrap();
    let [path] = find_elements(&document, "path")[..] else { panic!("expected exactly one path") };
    // The last boundary is the vertical line x = 0.5, a quarter of the frame's width to the right of its center.
    let offset = parse_attribute(path.parent().unwrap().parent().unwrap(), "width") / 4.0;
    assert_eq!(
        path.attribute("transform").unwrap().replace("-0.00", "0.00"),
        format!("rotate(0.00) translate({offset:.1})")
    );
}

#[test]
fn three_inputs_are_drawn_in_3d() {
    let test_p = dmatrix![0.1, 0.9; 0.1, 0.9; 0.1, 0.9];
    let net = create_net_with(dmatrix![1., 1., 1.], -1.5);
    let figure = plotpv(&newp::rng(0).rand(3, 4), &and_targets()).unwrap().plotpc(&net).unwrap();
    let figure = figure.classified(&test_p, &net.sim(&test_p).unwrap()).unwrap();
    let texts = extract_texts(&figure.label("new").zlabel("height").to_svg().unwrap());
    for entry in ["input 1", "height", "boundary", "new: class 0", "new: class 1"] {
        assert!(texts.contains(&entry.to_owned()), "{texts:?}");
    }
}

#[test]
fn plotpv_rejects_invalid_data() {
    assert_matches!(
        plotpv(&newp::rng(0).rand(4, 4), &and_targets()),
        Err(Error::Plot(PlotError::TooManyInputs { input_count: 4, .. }))
    );
    for invalid in [[0, 3], [1, 1]] {
        assert_matches!(
            plotpv_inputs(&newp::rng(0).rand(3, 4), &and_targets(), invalid),
            Err(Error::Plot(PlotError::InvalidInputPair { inputs, input_count: 3, .. })) if inputs == invalid
        );
    }
    assert_matches!(
        plotpv(&gate_inputs().transpose(), &and_targets().transpose()),
        Err(Error::SampleTargetMismatch { p_shape: (4, 2), t_shape: (4, 1), .. })
    );
    assert_matches!(
        plotpv(&gate_inputs(), &dmatrix![1., 2., 3., 1.]),
        Err(Error::NotBinary { column: 1, value: 2.0, .. })
    );
    assert_matches!(
        plotpv(&dmatrix![f64::NAN], &dmatrix![1.]),
        Err(Error::NotFinite { argument: "p", value, .. }) if value.is_nan()
    );
    assert_matches!(
        plotpv(&dmatrix![1e308], &dmatrix![1.]),
        Err(Error::Plot(PlotError::CoordinateTooLarge { column: 0, limit: 1e150, .. }))
    );
}

#[test]
fn plotpc_rejects_incompatible_net() {
    let cascade = Cascade::new(&[[0.0, 1.0]; 3], 5, 1, &mut newp::rng(0)).unwrap();
    assert_matches!(
        plotpv(&newp::rng(0).rand(3, 4), &and_targets()).unwrap().plotpc(&cascade),
        Err(Error::Plot(PlotError::RegionsIn3d))
    );
    let mut compet = create_net(2, 3);
    compet.transfer_fcn = TransferFcn::Compet;
    assert_matches!(
        plot_and_gate().plotpc(&compet),
        Err(Error::Plot(PlotError::NetOutputMismatch { expected: 1, actual: 3, .. }))
    );
    assert_matches!(
        plot_and_gate().plotpc(&create_net(3, 1)),
        Err(Error::Plot(PlotError::NetInputMismatch { expected: 2, actual: 3, .. }))
    );
}

#[test]
fn animate_rejects_invalid_steps() {
    assert_matches!(plot_and_gate().animate(&[]), Err(Error::Empty { name: "steps", .. }));
    assert_matches!(
        plot_and_gate().animate(&[create_net(2, 2), create_net(2, 1)]),
        Err(Error::ShapeMismatch { expected: (1, 2), actual: (2, 2), .. })
    );
    assert_matches!(
        plotpv(&newp::rng(0).rand(3, 4), &and_targets()).unwrap().animate(&[create_net(3, 1)]),
        Err(Error::Plot(PlotError::AnimationIn3d))
    );
    let mut competitive = create_net(2, 2);
    competitive.transfer_fcn = newp::TransferFcn::Compet;
    assert_matches!(
        plot_and_gate().animate(&[competitive]),
        Err(Error::Plot(PlotError::UnsupportedAnimation))
    );
}

#[test]
fn classified_rejects_wrong_output_shape() {
    assert_matches!(
        plot_and_gate().classified(&gate_inputs(), &gate_inputs()),
        Err(Error::ShapeMismatch { argument: "a", expected: (1, 4), actual: (2, 4), .. })
    );
}

#[test]
fn axis_rejects_invalid_limits() {
    for invalid in [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, f64::NAN]] {
        assert_matches!(
            plot_and_gate().axis(invalid),
            Err(Error::Plot(PlotError::InvalidAxisLimits { limits, .. }))
                if limits.map(f64::to_bits) == invalid.map(f64::to_bits)
        );
    }
}
