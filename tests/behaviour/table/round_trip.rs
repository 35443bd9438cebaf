//! Random typed tables, written in each dialect and read back.

use newp::rand::RngExt;
use newp::{CsvReader, Table, Twister};

use super::{fit_model, read_table};

const NAMES: [&str; 6] = ["number", "amount", "day", "member", "note", "y"];

struct Row {
    number: Option<f64>,
    cents: i64,
    /// The day of March 2024, and the minute of that day.
    day: u32,
    minute: u32,
    is_member: bool,
    note: Option<String>,
}

/// The first row leaves no doubt about the decimal mark or the order of day and month.
fn make_rows(rng: &mut Twister, row_count: usize) -> Vec<Row> {
    let pieces = ["ab", "é", "日本", " ", ",", ";", "\t", "|", "\"", "'", "\n", "\r\n", "#", "%", "\\", "{"];
    let make_row = |_| Row {
        number: rng
            .random_bool(0.9)
            .then(|| (rng.random::<f64>() - 0.5) * 10f64.powi(rng.random_range(-6..12))),
        cents: rng.random_range(-500_000..500_000_000),
        day: rng.random_range(1..=31),
        minute: rng.random_range(0..1440),
        is_member: rng.random(),
        note: rng.random_bool(0.9).then(|| {
            let inner: String =
                (0..rng.random_range(0..4)).map(|_| pieces[rng.random_range(0..pieces.len())]).collect();
            format!("n{inner}x")
        }),
    };
    let mut rows = Vec::from_fn(row_count, make_row);
    rows[0].number = Some(0.5);
    rows[0].day = 25;
    rows
}

#[derive(Clone, Copy, Debug)]
enum Locale {
    Plain,
    American,
    German,
}

impl Row {
    fn format_cells(&self, locale: Locale) -> [String; 6] {
        let Self { day, cents, .. } = self;
        let time = format!("{:02}:{:02}:00", self.minute / 60, self.minute % 60);
        let number = self.number.map(|number| number.to_string()).unwrap_or_default();
        let digits = (cents.abs() / 100).to_string();
        let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
        let fraction = cents.abs() % 100;
        let sign = if *cents < 0 { "-" } else { "" };
        let (number, amount, date, booleans) = match locale {
            Locale::Plain => (
                number,
                (*cents as f64 / 100.0).to_string(),
                format!("2024-03-{day:02}T{time}"),
                ["false", "true"],
            ),
            Locale::American => {
                let amount = format!("${}.{fraction:02}", groups.join(","));
                (
                    number,
                    if *cents < 0 { format!("({amount})") } else { amount },
                    format!("3/{day}/24 {time}"),
                    ["No", "Yes"],
                )
            }
            Locale::German => {
                let amount = format!("{sign}{},{fraction:02} €", groups.join("."));
                (number.replace('.', ","), amount, format!("{day:02}.03.2024 {time}"), ["FALSE", "TRUE"])
            }
        };
        let member = booleans[usize::from(self.is_member)].to_owned();
        [number, amount, date, member, self.note.clone().unwrap_or_default(), self.get_label().to_owned()]
    }

    fn get_label(&self) -> &'static str {
        if self.day > 15 { "late" } else { "early" }
    }
}

fn write_delimited(rows: &[Row], locale: Locale, builder: &csv::WriterBuilder) -> String {
    let mut writer = builder.from_writer(Vec::new());
    writer.write_record(NAMES).unwrap();
    rows.iter().for_each(|row| writer.write_record(row.format_cells(locale)).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

fn write_arff(rows: &[Row]) -> String {
    let types = ["numeric", "real", "date", "{true,false}", "string", "{late,early}"];
    let attributes: String =
        NAMES.iter().zip(types).map(|(name, type_name)| format!("@attribute {name} {type_name}\n")).collect();
    let escape = |cell: String| {
        cell.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n").replace('\r', "\\r")
    };
    let quote = |cell: String| if cell.is_empty() { "?".to_owned() } else { format!("'{}'", escape(cell)) };
    let data: String =
        rows.iter().map(|row| row.format_cells(Locale::Plain).map(quote).join(",") + "\n").collect();
    format!("@relation r\n{attributes}@data\n{data}")
}

#[cfg(feature = "excel")]
fn read_as_workbook(rows: &[Row]) -> Table {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let date_format = rust_xlsxwriter::Format::new().set_num_format("yyyy-mm-dd hh:mm");
    let sheet = workbook.add_worksheet().write_row(0, 0, NAMES).unwrap();
    for (row, index) in rows.iter().zip(1..) {
        // 45351 is 2024-02-29.
        let serial = f64::from(45_351 + row.day) + f64::from(row.minute) / 1440.0;
        sheet.write(index, 0, row.number).unwrap().write(index, 1, row.cents as f64 / 100.0).unwrap();
        sheet
            .write_with_format(index, 2, serial, &date_format)
            .unwrap()
            .write(index, 3, row.is_member)
            .unwrap();
        sheet.write(index, 4, row.note.as_deref()).unwrap().write(index, 5, row.get_label()).unwrap();
    }
    super::workbook::read_workbook(&mut workbook).unwrap()
}

/// Returns each dialect's description and the table that is read from it.
fn read_in_each_dialect(rows: &[Row], rng: &mut Twister) -> Vec<(String, Table)> {
    let mut tables = vec![("ARFF".to_owned(), read_table(&write_arff(rows)))];
    #[cfg(feature = "excel")]
    tables.push(("xlsx".to_owned(), read_as_workbook(rows)));
    for locale in [Locale::Plain, Locale::American, Locale::German] {
        for separator in *b",;\t|" {
            let terminators =
                [csv::Terminator::CRLF, csv::Terminator::Any(b'\n'), csv::Terminator::Any(b'\r')];
            let style = if rng.random() { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
            let mut builder = csv::WriterBuilder::new();
            builder.delimiter(separator).terminator(terminators[rng.random_range(0..3)]).quote_style(style);
            let text = write_delimited(rows, locale, &builder);
            let bytes = match rng.random_range(0..3) {
                0 => text.clone().into_bytes(),
                1 => format!("\u{feff}{text}").into_bytes(),
                _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            };
            let table = CsvReader::new()
                .read_table_from(&bytes[..])
                .unwrap_or_else(|error| panic!("{error} in\n{text}"));
            tables.push((text, table));
        }
    }
    tables
}

#[test]
fn random_tables_are_read_back_equal() {
    for seed in 0..40 {
        let rng = &mut newp::rng(seed);
        let rows = make_rows(rng, 1 + seed as usize % 20);
        let numbers: Vec<_> = rows.iter().map(|row| row.number).collect();
        let amounts: Vec<_> = rows.iter().map(|row| Some(row.cents as f64 / 100.0)).collect();
        let instants: Vec<_> = rows
            .iter()
            .map(|row| Some(1_709_164_800.0 + f64::from(86_400 * row.day + 60 * row.minute)))
            .collect();
        let notes: Vec<_> = rows.iter().map(|row| row.note.as_deref()).collect();
        for (dialect, table) in read_in_each_dialect(&rows, rng) {
            assert_eq!(table.names(), NAMES, "seed {seed}: {dialect}");
            assert_eq!(table.numbers("number").unwrap(), numbers, "seed {seed}: {dialect}");
            assert_eq!(table.numbers("amount").unwrap(), amounts, "seed {seed}: {dialect}");
            assert_eq!(table.timestamps("day").unwrap(), instants, "seed {seed}: {dialect}");
            assert_eq!(table.text("note").unwrap(), notes, "seed {seed}: {dialect}");
        }
    }
}

#[test]
fn every_dialect_gives_the_same_model() {
    let rng = &mut newp::rng(1);
    let tables = read_in_each_dialect(&make_rows(rng, 80), rng);
    let expected = fit_model(&tables[0].1, "y").unwrap();
    for (dialect, table) in &tables {
        assert!(fit_model(table, "y").unwrap() == expected, "{dialect}");
        assert_eq!(
            expected.probabilities(table).unwrap(),
            expected.probabilities(&tables[0].1).unwrap(),
            "{dialect}"
        );
    }
}

#[test]
fn random_digits_keep_their_text_and_their_correctly_rounded_value() {
    let rng = &mut newp::rng(2);
    let cells = Vec::from_fn(20_000, |_| {
        let mut digits: String = (0..rng.random_range(1..26)).map(|_| rng.random_range('0'..='9')).collect();
        digits.insert(rng.random_range(0..=digits.len()), '.');
        format!("{}{}", if rng.random() { "-" } else { "" }, digits.trim_end_matches('.'))
    });
    let table = Table::new().with_text("x", &cells).unwrap();
    for ((cell, text), number) in cells.iter().zip(table.text("x").unwrap()).zip(table.numbers("x").unwrap())
    {
        assert_eq!(text, Some(cell.as_str()));
        assert_eq!(number.map(f64::to_bits), cell.parse().ok().map(f64::to_bits), "{cell}");
    }
}
