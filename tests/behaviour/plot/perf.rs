//! `plotperf`.

use newp::approx::assert_abs_diff_eq;
use newp::nalgebra::dmatrix;
use newp::plot::plotperf;
use roxmltree::Document;

use super::svg::{assert_readable_ticks, extract_texts, find_elements, parse_attribute};
use crate::common::{and_targets, create_net, gate_inputs, xor_targets};

fn render_curves(perf: &[f64], vperf: &[f64]) -> String {
    let mut record = create_net(2, 1).train(&gate_inputs(), &and_targets()).unwrap();
    record.perf = perf.to_vec();
    record.vperf = vperf.to_vec();
    plotperf(&record).to_svg().unwrap()
}

/// Returns the y coordinate in pixels of the marker of each epoch.
fn measure_marker_positions(perf: &[f64]) -> Vec<f64> {
    let svg = render_curves(perf, &[]);
    let document = Document::parse(&svg).unwrap();
    find_elements(&document, "circle")[..perf.len()].iter().map(|&node| parse_attribute(node, "cy")).collect()
}

#[test]
fn axis_is_logarithmic_if_values_span_factor_of_30() {
    // The geometric mean is halfway on a logarithmic axis, and the arithmetic mean on a linear axis.
    for perf in [[1000.0, 10.0, 0.1], [30.0, 30f64.sqrt(), 1.0], [29.0, 15.0, 1.0]] {
        let y = measure_marker_positions(&perf);
        assert!(y[2] - y[0] > 300.0, "{y:?}");
        assert_abs_diff_eq!(y[1], y[0].midpoint(y[2]), epsilon = 1.0);
    }
}

#[test]
fn zero_is_drawn_below_logarithmic_axis() {
    let y = measure_marker_positions(&[1000.0, 10.0, 0.1, 0.0]);
    assert_abs_diff_eq!(y[1], y[0].midpoint(y[2]), epsilon = 1.0);
    assert!(y[3] > y[2] + 20.0, "{y:?}");
}

#[test]
fn linear_axis_includes_zero_only_if_perf_reaches_it() {
    let p = gate_inputs();
    // One of the ticks at 0 is on the epoch axis.
    for (t, zero_tick_count) in [(and_targets(), 2), (xor_targets(), 1)] {
        let record = create_net(2, 1).train_with(&p, &t).validation(&p, &t).run().unwrap();
        let texts = extract_texts(&plotperf(&record).to_svg().unwrap());
        for entry in ["training", "validation", &format!("kept epoch {}", record.epochs)] {
            assert!(texts.contains(&entry.to_owned()), "{texts:?}");
        }
        assert_eq!(texts.iter().filter(|text| *text == "0").count(), zero_tick_count);
    }
}

#[test]
fn axis_ticks_span_values() {
    let extract_ticks = |perf: &[f64]| -> Vec<f64> {
        extract_texts(&render_curves(perf, &[])).iter().filter_map(|text| text.parse().ok()).collect()
    };
    let narrow: Vec<_> =
        extract_ticks(&[0.58, 0.42, 0.5]).into_iter().filter(|tick| tick.fract() != 0.0).collect();
    assert!(narrow.len() > 3 && narrow.iter().all(|tick| (0.4..0.6).contains(tick)), "{narrow:?}");
    assert!(
        extract_ticks(&[1e-18, 1e-25, 1e-32]).iter().filter(|&&tick| tick > 0.0 && tick < 1e-17).count() > 2
    );
    assert!(extract_ticks(&[9e149, 2e-100, 0.0]).len() > 4);
    let wide = extract_ticks(&[3330.0, 40.0, 6.0, 0.0]);
    assert!([10.0, 100.0, 1000.0].iter().all(|tick| wide.contains(tick)), "{wide:?}");
    assert_eq!(wide.last(), Some(&0.0));
}

#[test]
fn constant_perf_has_readable_ticks() {
    let record = create_net(2, 1).train(&gate_inputs(), &dmatrix![1., 1., 1., 1.]).unwrap();
    assert_readable_ticks(&plotperf(&record).to_svg().unwrap());
}

#[test]
fn long_curves_are_downsampled() {
    let values = newp::rng(0).rand(2, 100_000).transpose();
    assert!(render_curves(values.column(0).as_slice(), values.column(1).as_slice()).len() < 100_000);
}
