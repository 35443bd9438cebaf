//! Figures, tested by parsing their SVG.

mod fit;
mod images;
mod perf;
mod roc;
mod scatter;
mod svg;

use std::assert_matches;

use newp::plot::{plotconfusion, plotpv, plotweights};
use newp::{Confusion, Error, PlotError};

use self::svg::extract_texts;
use crate::common::{and_targets, create_net, gate_inputs};

#[test]
fn user_text_is_escaped() {
    let name = "</text><script>&\"é]]>";
    let title = format!("{name}\0\u{ffff}");
    let names = [name, "b"];
    let mut net = create_net(2, 2);
    net.class_names = names.map(String::from).into();
    let scatter = plotpv(&gate_inputs(), &and_targets()).unwrap();
    let confusion = Confusion::new(&[0], &[1]).unwrap().with_names(&names).unwrap();
    for svg in [
        scatter.class_names(&names).axis_labels(&title, "").title(&title).to_svg(),
        plotconfusion(&confusion).title(&title).to_svg(),
        plotweights(&net, 1, 2).unwrap().title(&title).to_svg(),
    ] {
        let texts = extract_texts(&svg.unwrap());
        assert!(texts.contains(&name.to_owned()) && texts.contains(&format!("{name}��")), "{texts:?}");
    }
}

#[test]
fn save_rejects_extension_of_other_format() {
    let directory = tempfile::tempdir().unwrap();
    let figure = plotpv(&gate_inputs(), &and_targets()).unwrap();
    for (file_name, expected) in [("x.png", "png"), ("x.PDF", "PDF"), ("x.svg.jpg", "jpg")] {
        assert_matches!(
            figure.save(directory.path().join(file_name)),
            Err(Error::Plot(PlotError::UnsupportedExtension { extension, .. })) if extension == expected
        );
    }
    assert_eq!(directory.path().read_dir().unwrap().count(), 0);
    for file_name in ["x.svg", "x.SVG", "x", "margin_0.5"] {
        figure.save(directory.path().join(file_name)).unwrap();
    }
}

#[test]
fn plotconfusion_rejects_too_many_classes() {
    plotconfusion(&Confusion::new(&[0], &[99]).unwrap()).to_svg().unwrap();
    assert_matches!(
        plotconfusion(&Confusion::new(&[0], &[100]).unwrap()).to_svg(),
        Err(Error::Plot(PlotError::TooManyClasses { class_count: 101, limit: 100, .. }))
    );
}
