//! `plotimages` and `plotweights`.

use std::assert_matches;

use newp::nalgebra::{DMatrix, dmatrix};
use newp::plot::{plotimages, plotweights};
use newp::{Error, PlotError};

use crate::common::create_net;

#[test]
fn by_columns_reads_column_major_images() {
    let image = dmatrix![1., 2., 3.; 4., 5., 6.];
    let row_major = DMatrix::from_column_slice(6, 1, image.transpose().as_slice());
    let column_major = DMatrix::from_column_slice(6, 1, image.as_slice());
    let expected = plotimages(&row_major, 2, 3).unwrap().to_svg().unwrap();
    assert_eq!(plotimages(&column_major, 2, 3).unwrap().by_columns().to_svg().unwrap(), expected);
    assert_ne!(plotimages(&column_major, 2, 3).unwrap().to_svg().unwrap(), expected);
}

#[test]
fn plotimages_rejects_wrong_shape_and_too_many_pixels() {
    assert_matches!(
        plotimages(&DMatrix::<f64>::zeros(3, 4), 2, 2),
        Err(Error::Plot(PlotError::ImageShapeMismatch { value_count: 3, height: 2, width: 2, .. }))
    );
    assert_matches!(
        plotimages(&DMatrix::<f64>::zeros(100, 401), 10, 10),
        Err(Error::Plot(PlotError::TooManyPixels {
            image_count: 401,
            pixels_per_image: 100,
            limit: 40_000,
            ..
        }))
    );
}

#[test]
fn plotweights_rejects_wrong_class_name_count() {
    for name_count in [2, 4] {
        let mut net = create_net(2, 3);
        net.class_names = vec!["name".to_owned(); name_count];
        assert_matches!(
            plotweights(&net, 1, 2),
            Err(Error::LengthMismatch { argument: "class_names", expected: 3, actual, .. }) if actual == name_count
        );
    }
}
