//! Feed-forward nets that MATLAB itself saved. They belong to their authors, and are not in this repository.

use std::assert_matches;

use newp::approx::assert_relative_eq;
use newp::mat::{MatFile, NetFeature};
use newp::nalgebra::DMatrix;
use newp::{Error, MatError, Network, Perceptron, load_ascii};

use super::{read_indices, resolve_path};

fn load_network(name: &str) -> newp::Result<Network> {
    Network::load(resolve_path(&format!("networks/{name}.mat")))
}

fn open_workspace(name: &str) -> MatFile {
    MatFile::open(resolve_path(&format!("networks/{name}.mat"))).unwrap()
}

#[test]
#[ignore = "needs NEWP_MAT_FILES"]
fn outputs_match_numpy() {
    for name in [
        "fitnet_workspace",
        "nested_in_struct",
        "newff_version_6",
        "no_processing",
        "patternnet",
        "removed_output_row",
        "three_layers",
    ] {
        let [p, expected] = ["p", "y"]
            .map(|suffix| load_ascii(resolve_path(&format!("networks/{name}.{suffix}.txt"))).unwrap());
        let outputs = load_network(name).unwrap().sim(&p).unwrap();
        assert_relative_eq!(outputs, expected, epsilon = 0.0, max_relative = 1e-10);
        assert_matches!(
            Perceptron::load(resolve_path(&format!("networks/{name}.mat"))),
            Err(Error::Mat(MatError::RequiresNetwork { .. }))
        );
    }
    assert_eq!(open_workspace("nested_in_struct").find_nets().unwrap(), ["net.Network"]);
}

#[test]
#[ignore = "needs NEWP_MAT_FILES"]
fn outputs_and_performance_match_matlab() {
    let file = open_workspace("removed_output_row");
    let outputs = file.network("net").unwrap().sim(&file.matrix("inputs").unwrap()).unwrap();
    assert_relative_eq!(outputs, file.matrix("outputs").unwrap(), max_relative = 1e-10);

    let file = open_workspace("fitnet_workspace");
    let [p, t] = ["Input_Training", "Output_Training"].map(|name| file.matrix(name).unwrap().transpose());
    let mut columns = read_indices(&file, "tr.trainInd");
    columns.retain(|&column| !p.column(column).iter().chain(&t.column(column)).any(|value| value.is_nan()));
    let errors =
        t.select_columns(&columns) - file.network("net").unwrap().sim(&p.select_columns(&columns)).unwrap();
    assert_relative_eq!(
        newp::mse(&errors).unwrap(),
        file.matrix("tr.best_perf").unwrap()[0],
        max_relative = 1e-10
    );
}

#[test]
#[ignore = "needs NEWP_MAT_FILES"]
fn input_ports_are_concatenated() {
    let file = open_workspace("many_input_ports");
    let mut weights = DMatrix::zeros(10, 256);
    for port in 0..256 {
        weights.set_column(port, &file.matrix(&format!("net.IW{{1,{}}}", port + 1)).unwrap().column(0));
    }
    let layer = Perceptron::from_weights(&weights, &file.matrix("net.b{1}").unwrap()).unwrap();
    let transfer = match file.text("net.layers{1}.transferFcn").unwrap().as_str() {
        "purelin" => newp::purelin,
        "logsig" => newp::logsig,
        "hardlim" => newp::hardlim,
        name => panic!("unexpected transfer function {name}"),
    };
    let p = newp::rng(0).rand(256, 50);
    assert_eq!(file.network("net").unwrap().sim(&p).unwrap(), layer.net_input(&p).unwrap().map(transfer));
}

#[test]
#[ignore = "needs NEWP_MAT_FILES"]
fn radial_basis_net_lists_its_unsupported_features() {
    let expected = [
        NetFeature::TransferFcn("radbas".into()),
        NetFeature::NetInputFcn("netprod".into()),
        NetFeature::WeightFcn("dist".into()),
    ];
    assert_matches!(
        load_network("radial_basis"),
        Err(Error::Mat(MatError::UnsupportedNet { features, .. })) if features == expected
    );
}

#[test]
#[ignore = "needs NEWP_MAT_FILES"]
fn single_layer_nets_give_the_outputs_of_a_perceptron() {
    for name in
        ["ocr_logsig", "ocr_purelin", "ocr_many_nets", "opaque_settings", "rands_start", "seven_segment"]
    {
        let file = super::open_workspace(name);
        let paths = file.find_nets().unwrap();
        assert!(!paths.is_empty(), "{name}");
        for path in paths {
            let net = file.perceptron(&path).unwrap();
            let p = newp::rng(0).rand(net.inputs(), 20);
            assert_eq!(file.network(&path).unwrap().sim(&p).unwrap(), net.sim(&p).unwrap(), "{name}: {path}");
        }
    }
}
