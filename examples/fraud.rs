//! Takes an imbalanced table to production: cross-validation, a threshold for 80% recall, and serving structs from
//! several threads. The payments are synthetic.

use newp::{Fit, Table, TableClassifier};
use serde::Serialize;

#[derive(Serialize)]
struct Payment {
    amount: f64,
    hour: u8,
    channel: &'static str,
    is_fraud: Option<bool>,
}

fn main() -> newp::Result<()> {
    let uniform = newp::rng(0).rand(4, 20_000);
    let history: Vec<_> = uniform
        .column_iter()
        .map(|random| {
            let amount = (7.0 * random[0]).exp().round();
            let hour = (24.0 * random[1]) as u8;
            let channel = ["shop", "web", "phone"][(3.0 * random[2]) as usize];
            let risk = if channel != "shop" && hour < 6 { amount / 2000.0 } else { amount / 100_000.0 };
            Payment { amount, hour, channel, is_fraud: Some(random[3] < risk) }
        })
        .collect();
    let table = Table::from_records(&history)?;

    let metrics = Fit::new().cross_validate(&table, "is_fraud", 5)?;
    let threshold = metrics.find_threshold(1, 0.8)?;
    println!("{}", metrics.with_threshold(1, threshold)?);

    let mut model = TableClassifier::fit(&table, "is_fraud")?;
    model.set_threshold("true", threshold)?;
    let model = TableClassifier::from_bytes(&model.to_bytes()?)?; // the threshold is saved too

    let requests = [(900.0, 3, "web"), (25.0, 14, "shop"), (900.0, 14, "phone")]
        .map(|(amount, hour, channel)| Payment { amount, hour, channel, is_fraud: None });
    std::thread::scope(|scope| {
        let threads = requests.each_ref().map(|payment| {
            scope.spawn(|| -> newp::Result<_> {
                let row = Table::from_records(std::slice::from_ref(payment))?;
                Ok((model.predict(&row)?[0], model.probabilities(&row)?[1]))
            })
        });
        for (Payment { amount, hour, channel, .. }, thread) in requests.iter().zip(threads) {
            let (is_fraud, probability) = thread.join().expect("a thread panicked")?;
            println!(
                "{amount} by {channel} at {hour}:00: fraud is {is_fraud}, with probability {probability:.3}"
            );
        }
        Ok(())
    })
}
