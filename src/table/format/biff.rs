//! The BIFF records of an xls file ([MS-XLS]), for what `calamine` does not check or expose.
//!
//! `calamine` copies a shared string into each of its cells when it opens the file, so their size is checked here
//! first. Malformed records end the scan, and `calamine` reports them.

use std::io::{Read, Seek};

use super::record::check_text_size;
use super::worksheet::SheetLayout;
use crate::error::Result;

const FORMULA: usize = 0x06;
const EOF: usize = 0x0a;
const CONTINUE: usize = 0x3c;
const WINDOW_1: usize = 0x3d;
const BOUND_SHEET: usize = 0x85;
const MUL_RK: usize = 0xbd;
const R_STRING: usize = 0xd6;
const SST: usize = 0xfc;
const LABEL_SST: usize = 0xfd;
const RECALC_ID: usize = 0x1c1;
const NUMBER: usize = 0x203;
const BOOL_ERR: usize = 0x205;
const RK: usize = 0x27e;
const BOF: usize = 0x809;

#[derive(Default)]
pub struct WorkbookLayout {
    pub sheets: Vec<SheetLayout>,
    pub active_tab: Option<usize>,
    /// The number of cells with a value, in all sheets.
    pub stored_count: u64,
}

/// Returns the records of `file`, if it is an xls file.
pub fn read_workbook_stream(file: impl Read + Seek) -> Option<Vec<u8>> {
    let mut file = cfb::CompoundFile::open(file).ok()?;
    let mut stream = Vec::new();
    file.open_stream("Workbook").or_else(|_| file.open_stream("Book")).ok()?.read_to_end(&mut stream).ok()?;
    Some(stream)
}

pub fn scan_workbook(stream: &[u8]) -> Result<WorkbookLayout> {
    let mut layout = WorkbookLayout::default();
    let mut sheet_offsets = Vec::new();
    let mut string_lengths = Vec::new();
    let mut is_calculated = false;
    let mut globals = split_records(stream);
    while let Some((kind, data)) = globals.next().filter(|&(kind, _)| kind != EOF) {
        match kind {
            WINDOW_1 => layout.active_tab = read_integer(data, 10, 2),
            BOUND_SHEET => sheet_offsets.extend(read_integer(data, 0, 4)),
            RECALC_ID => is_calculated = true,
            SST => {
                let rest = globals.clone().map_while(|(kind, data)| (kind == CONTINUE).then_some(data));
                let mut table = StringTable { data: data.get(8..).unwrap_or_default(), rest };
                string_lengths = std::iter::from_fn(|| table.skip_string()).collect();
            }
            _ => {}
        }
    }
    // It includes the records themselves, because many sheets can have one offset.
    let mut expanded_size = 0;
    for offset in sheet_offsets {
        let mut sheet = SheetLayout::default();
        // A chart is a nested substream.
        let mut depth = 0;
        for (index, (kind, data)) in split_records(stream.get(offset..).unwrap_or_default()).enumerate() {
            expanded_size += 4 + data.len() as u64;
            match kind {
                BOF if index > 0 => depth += 1,
                EOF if depth == 0 => break,
                EOF => depth -= 1,
                MUL_RK => layout.stored_count += data.len() as u64 / 6,
                FORMULA | R_STRING | LABEL_SST | NUMBER..=BOOL_ERR | RK => layout.stored_count += 1,
                _ => {}
            }
            match (kind, data) {
                (LABEL_SST, _) => {
                    let length = read_integer(data, 6, 4).and_then(|index| string_lengths.get(index));
                    expanded_size += length.map_or(0, |&length| length as u64);
                }
                // The stored result is the empty string.
                (FORMULA, &[r0, r1, c0, c1, _, _, 3, _, _, _, _, _, 0xff, 0xff, ..]) => sheet
                    .uncalculated
                    .push((u16::from_le_bytes([r0, r1]).into(), u16::from_le_bytes([c0, c1]).into())),
                (FORMULA, _) => is_calculated = true,
                _ => {}
            }
        }
        check_text_size(expanded_size, stream.len() as u64, 0)?;
        layout.sheets.push(sheet);
    }
    // A formula must store a result, so a writer that cannot calculate stores the empty string. That is a real result
    // only if the file names its calculation engine, or has some other result.
    if is_calculated {
        layout.sheets.clear();
    }
    Ok(layout)
}

/// Returns the type and the data of each record.
fn split_records(mut stream: &[u8]) -> impl Iterator<Item = (usize, &[u8])> + Clone {
    std::iter::from_fn(move || {
        let record = stream.split_off(..4 + read_integer(stream, 2, 2)?)?;
        Some((read_integer(record, 0, 2)?, &record[4..]))
    })
}

/// Reads a little-endian integer of `size` bytes.
fn read_integer(data: &[u8], offset: usize, size: usize) -> Option<usize> {
    Some(data.get(offset..offset + size)?.iter().rfold(0, |value, &byte| value << 8 | usize::from(byte)))
}

/// The unread part of the shared string table, which spans `Continue` records.
struct StringTable<'a, I> {
    data: &'a [u8],
    rest: I,
}

impl<'a, I: Iterator<Item = &'a [u8]>> StringTable<'a, I> {
    /// Skips an `XLUnicodeRichExtendedString`, and returns its number of characters.
    fn skip_string(&mut self) -> Option<usize> {
        if self.data.is_empty() {
            self.data = self.rest.next()?;
            if self.data.is_empty() {
                return Some(0);
            }
        }
        let length = self.take_integer(2)?;
        let flags = self.take_integer(1)?;
        let run_count = if flags & 8 == 0 { 0 } else { self.take_integer(2)? };
        let extension_size = if flags & 4 == 0 { 0 } else { self.take_integer(4)? };
        let mut character_size = 1 + (flags & 1);
        let mut remaining = length;
        while self.data.split_off(..remaining * character_size).is_none() {
            remaining -= self.data.len() / character_size;
            // Each record restates the size of a character.
            self.data = self.rest.next()?;
            character_size = 1 + (self.take_integer(1)? & 1);
        }
        remaining = extension_size.checked_add(4 * run_count)?;
        while self.data.split_off(..remaining).is_none() {
            remaining -= self.data.len();
            self.data = self.rest.next()?;
        }
        Some(length)
    }

    fn take_integer(&mut self, size: usize) -> Option<usize> {
        read_integer(self.data.split_off(..size)?, 0, size)
    }
}
