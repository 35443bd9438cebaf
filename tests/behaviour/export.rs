//! `to_source`: compiles and runs the generated code, and compares its results bit for bit with the crate's.

use std::assert_matches;
use std::path::Path;
use std::process::Command;

use newp::export::Language;
use newp::nalgebra::DMatrix;
use newp::{Cascade, Error, ExportError, Fit, Model, Perceptron, TransferFcn, init};

use crate::common::{create_net, load_digits};

/// Class names that need escaping, or that look like template syntax.
const CLASS_NAMES: [&str; 3] =
    ["a \"b\" \\n */ ??/ %s\n#error \\", "猫 é\u{202e}7\u{1}1", "$name $arrays [single output] {0}"];

const C_WARNING_FLAGS: &str =
    "-std=c99 -pedantic -Wall -Wextra -Wconversion -Wshadow -Wmissing-prototypes -Werror";

/// Prints a net's class names. `@c` and `@C` are placeholders for its name in lower and upper case.
const C_NAMES_DRIVER: &str = "for (unsigned i = 0; i < sizeof @c_class_names / sizeof *@c_class_names; i++) puts(@c_class_names[i]);\n";

const RUST_NAMES_DRIVER: &str = "nets::@C_CLASS_NAMES.iter().for_each(|name| println!(\"{name}\"));\n";

/// For each sample in a file, prints its class and the bits of the `@COUNT` results of `@function`.
const C_DRIVER: &str = r#"{
    double x[@C_INPUTS], y[@C_@COUNT];
    FILE *file = fopen("@c.bin", "rb");
    while (fread(x, sizeof x, 1, file) == 1) {
        printf("%d", @c(x));
        for (int s = 0; s < @C_@COUNT && @c_@function(x, y) == 0; s++) {
            unsigned long long bits = 0x7ff8000000000000;
            if (y[s] == y[s]) memcpy(&bits, &y[s], sizeof bits);
            printf(" %llx", bits);
        }
        puts("");
    }
}
"#;

/// The Rust equivalent of [`C_DRIVER`].
const RUST_DRIVER: &str = r#"
    for bytes in std::fs::read("@c.bin").unwrap().chunks(8 * nets::@C_INPUTS) {
        let x = std::array::from_fn(|i| f64::from_ne_bytes(bytes[8 * i..][..8].try_into().unwrap()));
        print!("{}", nets::@c(&x) as isize);
        nets::@c_@function(&x).iter().flatten().for_each(|y| print!(" {:x}", y.to_bits()));
        println!();
    }
"#;

/// An exported function, and the constant with the number of its results.
#[derive(Clone, Copy)]
struct Function {
    suffix: &'static str,
    count_name: &'static str,
    result_count: usize,
}

/// The source code of several nets, and the expected output of the program that runs them.
#[derive(Default)]
struct Program {
    c_source: String,
    rust_source: String,
    c_main: String,
    rust_main: String,
    net_count: usize,
    expected: String,
}

impl Program {
    /// Exports nets that cover every template condition, and writes their samples to `directory`.
    fn new(directory: &Path) -> Self {
        let mut program = Self::default();
        let mut rng = newp::rng(3);
        let p = rng.rand(6, 40).map(|value| 4.0 * value - 2.0);
        let mut create_random_net = |input_count, neuron_count| {
            let mut net = create_net(input_count, neuron_count);
            net.init(init::rands, init::rands, &mut rng).unwrap();
            net
        };
        let mut single_neuron = create_random_net(6, 1);
        single_neuron.set_b(&DMatrix::<f64>::zeros(1, 1)).unwrap();
        program.add_net(directory, single_neuron, &p);
        let mut hidden = create_random_net(6, 20);
        hidden.transfer_fcn = TransferFcn::Hardlims;
        hidden.set_scaler(Some(newp::mapminmax(&p).unwrap())).unwrap();
        program.add_net(directory, Cascade::from_layers(hidden, create_random_net(20, 1)).unwrap(), &p);
        program.add_net(
            directory,
            Cascade::from_layers(create_net(6, 2), create_random_net(2, 3)).unwrap(),
            &p,
        );
        program.add_net(directory, create_net(6, 4), &p);

        let (pixels, labels) = load_digits();
        let p = pixels.columns(0, 300).map(|pixel| pixel.powi(3) / 7.0);
        let labels = &labels[..300];
        let test_samples = p.columns(0, 30).into();
        program.add_net(directory, Perceptron::fit(&p, labels).unwrap(), &test_samples);
        program.add_net(directory, Fit::new().hidden(100).cascade(&p, labels).unwrap(), &test_samples);
        let parities: Vec<_> = labels.iter().map(|label| label % 2).collect();
        let mut calibrated_neuron = create_random_net(64, 1);
        calibrated_neuron.calibrate(&p, &parities).unwrap();
        program.add_net(directory, calibrated_neuron, &test_samples);
        #[cfg(feature = "mat")]
        for case in crate::digests::network::load_network_cases() {
            program.add_network(directory, &case.net, &case.p);
        }
        program
    }

    fn add_net(&mut self, directory: &Path, mut net: impl Model, p: &DMatrix<f64>) {
        let names = CLASS_NAMES.iter().cycle().take(net.classes());
        net.output_layer_mut().class_names = names.clone().map(|&name| name.to_owned()).collect();
        let samples = self.add_source(directory, create_boundary_samples(&net, p), |language, name| {
            net.to_source(language, name)
        });
        self.expected.extend(names.flat_map(|name| [name, "\n"]));
        self.add_driver(C_NAMES_DRIVER, RUST_NAMES_DRIVER);

        let classify = |x: &[f64]| net.classify_one(x);
        let function = Function {
            suffix: "net_input",
            count_name: "OUTPUTS",
            result_count: net.output_layer().neurons(),
        };
        self.add_calls(function, &samples, classify, |x, y| net.net_input_one(x, y));
        if net.probabilities(p).is_ok() {
            let function =
                Function { suffix: "probabilities", count_name: "CLASSES", result_count: net.classes() };
            self.add_calls(function, &samples, classify, |x, y| net.probabilities_one(x, y));
        }
    }

    #[cfg(feature = "mat")]
    fn add_network(&mut self, directory: &Path, net: &newp::Network, p: &DMatrix<f64>) {
        // The scales reach every branch of `exp`.
        let scaled = [1.0, 1e-9, 0.1, 30.0, 200.0, 700.0].map(|scale| p * scale);
        let samples =
            scaled.iter().flat_map(|p| p.as_slice().chunks(p.nrows())).map(<[f64]>::to_vec).collect();
        let samples = self.add_source(directory, samples, |language, name| net.to_source(language, name));
        let function = Function { suffix: "sim", count_name: "OUTPUTS", result_count: net.outputs() };
        self.add_calls(function, &samples, |x| net.classify_one(x), |x, y| net.sim_one(x, y));
    }

    /// Adds the source code of the next net. Writes and returns its `samples`, with extreme and invalid ones.
    fn add_source(
        &mut self,
        directory: &Path,
        mut samples: Vec<Vec<f64>>,
        export: impl Fn(Language, &str) -> newp::Result<String>,
    ) -> Vec<Vec<f64>> {
        self.net_count += 1;
        let name = format!("net{}", self.net_count);
        self.c_source += &export(Language::C, &name).unwrap();
        self.rust_source += &export(Language::Rust, &name).unwrap();
        let input_count = samples[0].len();
        samples.extend(
            [f64::NAN, f64::INFINITY, f64::MAX, -1e300, 5e-324, -0.0].map(|value| vec![value; input_count]),
        );
        for nan_input in 0..input_count.min(9) {
            samples.push(Vec::from_fn(input_count, |input| if input == nan_input { f64::NAN } else { 1.0 }));
        }
        let bytes: Vec<_> = samples.concat().into_iter().flat_map(f64::to_ne_bytes).collect();
        std::fs::write(directory.join(format!("{name}.bin")), bytes).unwrap();
        samples
    }

    /// Calls a function of the latest net on each sample. `classify` and `compute` give the expected results.
    fn add_calls(
        &mut self,
        Function { suffix, count_name, result_count }: Function,
        samples: &[Vec<f64>],
        classify: impl Fn(&[f64]) -> newp::Result<usize>,
        compute: impl Fn(&[f64], &mut [f64]) -> newp::Result<()>,
    ) {
        let [c_driver, rust_driver] = [C_DRIVER, RUST_DRIVER]
            .map(|driver| driver.replace("@function", suffix).replace("@COUNT", count_name));
        self.add_driver(&c_driver, &rust_driver);
        for x in samples {
            let mut results = vec![0.0; result_count];
            self.expected += &classify(x).map_or(-1, |class| class as isize).to_string();
            if compute(x, &mut results).is_ok() {
                self.expected.extend(results.iter().map(|result| format!(" {:x}", result.to_bits())));
            }
            self.expected.push('\n');
        }
    }

    fn add_driver(&mut self, c_driver: &str, rust_driver: &str) {
        for (main, driver) in [(&mut self.c_main, c_driver), (&mut self.rust_main, rust_driver)] {
            *main += &driver
                .replace("@C", &format!("NET{}", self.net_count))
                .replace("@c", &format!("net{}", self.net_count));
        }
    }

    /// Compiles `source` with options that encourage fused multiply-add, runs it, and returns its output.
    fn compile_and_run_c(&self, directory: &Path, compiler: &str, source: &str) -> String {
        let main = format!("#include <stdio.h>\n#include <string.h>\nint main(void) {{ {} }}\n", self.c_main);
        std::fs::write(directory.join("main.c"), format!("{source}{main}")).unwrap();
        run_shell(
            directory,
            &format!("{compiler} {C_WARNING_FLAGS} -O3 -march=native -ffp-contract=fast main.c -o main"),
        )
        .unwrap();
        run_shell(directory, "./main").unwrap()
    }
}

/// Returns the samples in `p`. For each adjacent pair with different classes, adds the two points on either
/// side of the decision boundary, found by bisection.
fn create_boundary_samples(net: &impl Model, p: &DMatrix<f64>) -> Vec<Vec<f64>> {
    let mut samples: Vec<Vec<f64>> = p.as_slice().chunks(p.nrows()).map(<[f64]>::to_vec).collect();
    let classify = |x: &Vec<f64>| net.classify_one(x).unwrap();
    for pair in samples.clone().windows(2).filter(|pair| classify(&pair[0]) != classify(&pair[1])) {
        let mut endpoints = [pair[0].clone(), pair[1].clone()];
        for _ in 0..70 {
            let midpoint = endpoints[0].iter().zip(&endpoints[1]).map(|(a, b)| a.midpoint(*b)).collect();
            let side = usize::from(classify(&midpoint) != classify(&endpoints[0]));
            endpoints[side] = midpoint;
        }
        samples.extend(endpoints);
    }
    samples
}

/// Runs a shell command. Returns its standard output, or its standard error if it fails.
fn run_shell(directory: &Path, command: &str) -> Result<String, String> {
    let output = Command::new("sh").args(["-c", command]).current_dir(directory).output().unwrap();
    let decode = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(decode(output.stdout)) } else { Err(decode(output.stderr)) }
}

#[test]
fn c_and_rust_match_the_crate_bit_for_bit() {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    let program = Program::new(directory);
    assert!(program.expected.lines().count() > 400 && program.expected.contains("\n-1\n"));
    assert_eq!(program.compile_and_run_c(directory, "cc", &program.c_source), program.expected);
    for (option, message) in [("-Ofast", "fast-math"), ("-D_M_FP_FAST", "/fp:fast")] {
        assert!(
            run_shell(directory, &format!("cc {option} -c main.c")).unwrap_err().contains(message),
            "{option}"
        );
    }
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("fma") {
        // Without `volatile` the results differ, which shows that the test detects fused multiply-add.
        assert_ne!(
            program.compile_and_run_c(directory, "cc", &program.c_source.replace("volatile", "")),
            program.expected
        );
    }

    let main = format!("fn main() {{ {} }}", program.rust_main);
    std::fs::write(directory.join("nets.rs"), format!("#![no_std]\n{}", program.rust_source)).unwrap();
    std::fs::write(directory.join("main.rs"), main).unwrap();
    let rustc = "rustc --edition 2021 -D warnings -C opt-level=3 -C target-cpu=native";
    run_shell(
        directory,
        &format!("{rustc} --crate-type lib nets.rs && {rustc} --extern nets=libnets.rlib main.rs"),
    )
    .unwrap();
    assert_eq!(run_shell(directory, "./main").unwrap(), program.expected);
}

#[test]
#[ignore = "needs clang, clippy and gcc-arm-none-eabi"]
fn clang_matches_clippy_passes_and_cortex_m_build_has_no_fma() {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    let program = Program::new(directory);
    assert_eq!(program.compile_and_run_c(directory, "clang", &program.c_source), program.expected);
    let unsafe_clang = "clang -fassociative-math -fno-signed-zeros -fno-trapping-math -freciprocal-math";
    // Reassociation requires -fno-signed-zeros, which may turn a result of 0.0 into -0.0.
    let output = program.compile_and_run_c(directory, unsafe_clang, &program.c_source);
    assert_eq!(output.replace(" 8000000000000000", " 0"), program.expected);
    std::fs::write(directory.join("nets.rs"), &program.rust_source).unwrap();
    run_shell(directory, "clippy-driver --edition 2024 -D warnings --crate-type lib nets.rs").unwrap();

    std::fs::write(directory.join("nets.c"), &program.c_source).unwrap();
    let error = run_shell(directory, "arm-none-eabi-gcc -fsingle-precision-constant -c nets.c").unwrap_err();
    assert!(error.contains("compile_without_fsingle_precision_constant"));
    for cpu in ["cortex-m0", "cortex-m7 -mfloat-abi=hard -mfpu=fpv5-d16"] {
        // Links only libgcc, which provides software floating point.
        let options = "-mthumb -O2 -ffp-contract=fast -ffreestanding -nostdlib -e net1";
        run_shell(
            directory,
            &format!("arm-none-eabi-gcc {C_WARNING_FLAGS} {options} -mcpu={cpu} nets.c -lgcc -o nets"),
        )
        .unwrap();
        let disassembly = run_shell(directory, "arm-none-eabi-objdump -d nets").unwrap();
        assert!(
            disassembly.contains("<net5>")
                && !["vfma", "vfms", "vfnm"].iter().any(|fused| disassembly.contains(fused))
        );
    }
}

#[test]
fn invalid_function_names_are_rejected() {
    let net = create_net(2, 1);
    for invalid_name in ["", "2nd", "a(); int b"] {
        assert_matches!(
            net.to_source(Language::C, invalid_name),
            Err(Error::Export(ExportError::InvalidIdentifier { name, .. })) if name == invalid_name
        );
    }
    for (language, reserved_name, expected) in [
        (Language::C, "double", "C"),
        (Language::C, "xor", "C"),
        (Language::C, "fabs", "the C standard library"),
        (Language::C, "log2f", "the C standard library"),
        (Language::C, "strlen", "the C standard library"),
        (Language::C, "tanh", "the C standard library"),
        (Language::Rust, "match", "Rust"),
    ] {
        assert_matches!(
            net.to_source(language, reserved_name),
            Err(Error::Export(ExportError::ReservedName { name, reserved_by, .. }))
                if name == reserved_name && reserved_by == expected
        );
    }
    assert_matches!(
        net.to_source(Language::Rust, "myNet"),
        Err(Error::Export(ExportError::NotSnakeCase { name, .. })) if name == "myNet"
    );
}

#[test]
fn source_does_not_depend_on_the_thread_count() {
    let mut rng = newp::rng(0);
    let net = Perceptron::from_weights(&rng.randn(9, 23), &rng.randn(9, 1)).unwrap();
    // With a thread count, the weights are formatted in blocks of five rows.
    let config = newp::KernelConfig { thread_count: Some(3), ..newp::KernelConfig::AUTOMATIC };
    let export = || net.to_source(Language::C, "net").unwrap();
    assert_eq!(config.install(export), export());
}
