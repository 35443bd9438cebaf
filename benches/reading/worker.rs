//! This crate's side of the reading comparison: `worker FILE`.
//!
//! It prints the seconds, their spread, the peak memory in bytes, and a checksum. A table parses dates on demand,
//! so the time includes parsing each column whose name starts with `date`, as it does for the peers.

#[path = "../common/mod.rs"]
mod common;

use std::error::Error;

use newp::Table;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: worker FILE")?;
    drop(read_with_dates(&path)?);
    let peak_bytes = common::read_peak_memory().ok_or("cannot read VmHWM from /proc/self/status")?;
    let checksum = sum_columns(&Table::read_csv(&path)?)?;
    let timing = common::timer::measure(|| read_with_dates(&path));
    println!("{} {} {peak_bytes} {checksum}", timing.min, timing.spread());
    Ok(())
}

fn read_with_dates(path: &str) -> newp::Result<Table> {
    let table = Table::read_csv(path)?;
    for name in table.names().into_iter().filter(|name| name.starts_with("date")) {
        std::hint::black_box(table.timestamps(name)?);
    }
    Ok(table)
}

fn sum_columns(table: &Table) -> newp::Result<f64> {
    let mut sum = 0.0;
    for name in table.names() {
        if name.starts_with("number") {
            sum += table.numbers(name)?.into_iter().flatten().sum::<f64>();
        } else if name.starts_with("date") {
            sum += table.timestamps(name)?.into_iter().flatten().sum::<f64>() / 1e9;
        }
    }
    Ok(sum)
}
