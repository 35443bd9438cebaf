//! Classifies text with feature hashing, as sparse samples of 2¹⁸ inputs.
//!
//! The argument is a file in which each line has a label, a tab and a text. The default is a small built-in
//! data set.

mod common;

use std::collections::BTreeSet;
use std::process::ExitCode;

use newp::nalgebra_sparse::{CooMatrix, CscMatrix};
use newp::plot::plotconfusion;
use newp::{Confusion, Perceptron, dividestratified};

const INPUT_COUNT: usize = 1 << 18;

/// Hashes a word to an input index with FNV-1a. The standard library's hash can change between releases, which
/// would silently invalidate a saved net.
fn hash_word(word: &str) -> usize {
    let hash = word.bytes().fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    (hash % INPUT_COUNT as u64) as usize
}

/// Encodes each text as a binary bag of words, normalized to a unit-length column.
fn encode_texts<'a>(texts: impl ExactSizeIterator<Item = &'a str>) -> CscMatrix<f64> {
    let mut p = CooMatrix::new(INPUT_COUNT, texts.len());
    for (column, text) in texts.map(str::to_lowercase).enumerate() {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let inputs: BTreeSet<_> = words.map(hash_word).collect();
        inputs.iter().for_each(|&input| p.push(input, column, (inputs.len() as f64).sqrt().recip()));
    }
    CscMatrix::from(&p)
}

fn main() -> ExitCode {
    common::report_result(run())
}

fn run() -> common::Result {
    let path = std::env::args_os().nth(1).map_or_else(|| common::get_data_path("messages.tsv"), Into::into);
    let contents = std::fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut messages = Vec::new();
    for (line, line_number) in
        contents.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(line, _)| !line.trim().is_empty())
    {
        let (label, text) = line
            .split_once('\t')
            .ok_or_else(|| format!("line {line_number} has no tab between a label and a text"))?;
        messages.push((label.trim(), text));
    }
    let class_names = Vec::from_iter(BTreeSet::from_iter(messages.iter().map(|&(label, _)| label)));

    let labels: Vec<_> =
        messages.iter().map(|(label, _)| class_names.partition_point(|class| class < label)).collect();

    let split = dividestratified(&labels, 0.75, 0.0, 0.25, &mut newp::rng(0))?;
    let select_samples = |indices: &[usize]| {
        let p = encode_texts(indices.iter().map(|&index| messages[index].1));
        (p, indices.iter().map(|&index| labels[index]).collect::<Vec<_>>())
    };
    let (train_p, train_labels) = select_samples(&split.train);
    let (test_p, test_labels) = select_samples(&split.test);

    let net = Perceptron::fit(&train_p, &train_labels)?;
    let confusion = Confusion::new(&test_labels, &net.classify(&test_p)?)?.with_names(&class_names)?;
    println!("{confusion}");
    plotconfusion(&confusion).save(common::prepare_output("text_confusion.svg")?)?;
    Ok(())
}
