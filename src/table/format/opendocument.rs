//! Reads one sheet of an OpenDocument spreadsheet, in a single pass over `content.xml`.
//!
//! `calamine` is not used. It expands every sheet to a dense array, and omits the merged regions.

use std::io::BufRead;
use std::path::Path;

use calamine::Dimensions;
use hashbrown::{HashMap, HashSet};
use quick_xml::escape::unescape;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::record::{Field, check_cell_count, check_text_size, compute_expansion_limit};
use super::worksheet::{Worksheet, make_sheet_not_found_error, map_workbook_error};
use crate::error::{Result, check_limit};

/// Loads the sheet named `requested`, or else the first visible one. Also returns the names of the other sheets.
pub fn load_sheet(
    mut xml: Reader<impl BufRead>,
    path: &Path,
    requested: Option<&str>,
) -> Result<(Worksheet, Vec<String>)> {
    xml.config_mut().expand_empty_elements = true;
    let mut buffer = Vec::new();
    let mut style_name = None;
    let mut hidden_styles = HashSet::new();
    let mut worksheet = None;
    let mut other_names = Vec::new();
    loop {
        buffer.clear();
        let element = match xml.read_event_into(&mut buffer).map_err(map_workbook_error(path))? {
            Event::Start(element) => element,
            Event::Eof => break,
            _ => continue,
        };
        let get = |name| get_attribute(&element, name).map_err(map_workbook_error(path));
        match element.name().as_ref() {
            "style:style" => style_name = get("style:name")?,
            "style:table-properties" if get("table:display")?.as_deref() == Some("false") => {
                hidden_styles.extend(style_name.take());
            }
            "table:table" => {
                // A table without a name is the cache of an external link.
                let Some(name) = get("table:name")? else { continue };
                let is_hidden = get("table:style-name")?.is_some_and(|style| hidden_styles.contains(&style));
                if worksheet.is_none() && requested.map_or(!is_hidden, |requested| requested == name) {
                    worksheet = Some(read_table(&mut xml, path)?);
                } else {
                    other_names.push(name);
                }
            }
            _ => {}
        }
    }
    match worksheet {
        Some(worksheet) => Ok((worksheet, other_names)),
        None if other_names.is_empty() => Err(map_workbook_error(path)("content.xml has no sheet")),
        None => Err(make_sheet_not_found_error(requested, other_names)),
    }
}

/// Reads the rest of a `table:table` element.
fn read_table(xml: &mut Reader<impl BufRead>, path: &Path) -> Result<Worksheet> {
    let mut buffer = Vec::new();
    let mut sheet = SheetBuilder::default();
    let mut cell = Cell::default();
    let mut is_in_row = false;
    let mut is_in_text = false;
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer).map_err(map_workbook_error(path))? {
            Event::Start(element) => match element.name().as_ref() {
                "table:table-row" if !is_in_row => {
                    is_in_row = true;
                    sheet.start_row(
                        get_count(&element, "table:number-rows-repeated")
                            .map_err(map_workbook_error(path))?,
                    );
                }
                "table:table-cell" | "table:covered-table-cell" if is_in_row => {
                    cell.read_attributes(&element).map_err(map_workbook_error(path))?;
                }
                name @ ("table:table"
                | "table:table-row"
                | "table:table-cell"
                | "table:covered-table-cell") => {
                    return Err(map_workbook_error(path)(format!(
                        "a {name} element is nested incorrectly near row {}",
                        sheet.rows.end
                    )));
                }
                "text:p" | "text:h" if !cell.has_value_attribute => {
                    is_in_text = true;
                    // A formula whose result is the empty string has a paragraph, but no value type.
                    cell.is_uncalculated = false;
                    cell.text.push('\n'); // The text is trimmed, which removes the first of these.
                }
                "text:line-break" if is_in_text => cell.text.push('\n'),
                "text:tab" if is_in_text => cell.text.push('\t'),
                "text:s" if is_in_text => {
                    let count = get_count(&element, "text:c").map_err(map_workbook_error(path))?;
                    sheet.space_count += u64::from(count);
                    check_text_size(sheet.space_count, xml.buffer_position(), 0)?;
                    cell.text.extend(std::iter::repeat_n(' ', count as usize));
                }
                // Comments and drawings have paragraphs that are not part of the cell.
                name if name == "office:annotation" || name.starts_with("draw:") => {
                    xml.read_to_end_into(element.name(), &mut Vec::new())
                        .map_err(map_workbook_error(path))?;
                }
                _ => {}
            },
            Event::Text(text) if is_in_text => cell.text += &text.xml10_content(),
            Event::CData(text) if is_in_text => cell.text += &text.xml10_content(),
            Event::GeneralRef(name) if is_in_text => {
                cell.text += &unescape(&format!("&{};", &*name)).map_err(map_workbook_error(path))?;
            }
            Event::End(element) => match element.name().as_ref() {
                "text:p" | "text:h" => is_in_text = false,
                "table:table-row" => is_in_row = false,
                "table:table-cell" | "table:covered-table-cell" => sheet.add_cell(&cell)?,
                "table:table" => return sheet.worksheet.finish(&sheet.merged_regions),
                _ => {}
            },
            Event::Eof => return Err(map_workbook_error(path)("content.xml ends inside a sheet")),
            _ => {}
        }
    }
}

/// A cell element, which may stand for several equal cells.
#[derive(Default)]
struct Cell {
    repeat_count: u32,
    /// The size of the merged region that starts at the cell.
    row_span: u32,
    column_span: u32,
    /// Whether the cell is inside a merged region.
    is_covered: bool,
    number: Option<f64>,
    /// Any other value. A date or a duration is in ISO 8601 format.
    text: String,
    /// Whether an attribute gave the value, so that the paragraphs only repeat it in a display format.
    has_value_attribute: bool,
    is_uncalculated: bool,
}

impl Cell {
    /// Replaces all fields, and reuses the allocation of `text`.
    fn read_attributes(&mut self, element: &BytesStart) -> Result<(), Box<dyn std::error::Error>> {
        self.text.clear();
        let text = std::mem::take(&mut self.text);
        let is_covered = element.name().as_ref() == "table:covered-table-cell";
        *self = Self { repeat_count: 1, row_span: 1, column_span: 1, is_covered, text, ..Self::default() };
        let mut has_formula = false;
        let mut has_type = false;
        let mut is_error = false;
        for attribute in element.attributes().with_checks(false) {
            let attribute @ Attribute { key, value } = &attribute?;
            match key.as_ref() {
                "table:number-columns-repeated" => self.repeat_count = parse_count(attribute)?,
                "table:number-rows-spanned" => self.row_span = parse_count(attribute)?,
                "table:number-columns-spanned" => self.column_span = parse_count(attribute)?,
                "table:formula" => has_formula = true,
                "office:value-type" | "calcext:value-type" => {
                    has_type = true;
                    is_error |= value == "error";
                }
                _ if self.has_value_attribute => {}
                "office:value" => {
                    let number = fast_float2::parse(value.as_bytes());
                    self.number =
                        Some(number.map_err(|_| format!("office:value `{value}` is not a number"))?);
                    self.has_value_attribute = true;
                }
                "office:string-value"
                | "office:date-value"
                | "office:time-value"
                | "office:boolean-value" => {
                    self.text += &attribute.normalized_value(XmlVersion::Implicit1_0)?;
                    self.has_value_attribute = true;
                }
                _ => {}
            }
        }
        self.is_uncalculated = has_formula && !has_type && !self.has_value_attribute;
        // The value of an error is a placeholder, and its paragraph has the error code.
        if is_error && self.text.is_empty() {
            self.number = None;
            self.has_value_attribute = false;
        }
        Ok(())
    }
}

/// Expands the repetitions of rows and cells into a [`Worksheet`].
#[derive(Default)]
struct SheetBuilder {
    worksheet: Worksheet,
    merged_regions: Vec<Dimensions>,
    /// The index of the last region that starts in each column, until a value follows it.
    last_region_by_column: HashMap<u32, usize>,
    /// The rows that the current row element stands for.
    rows: std::ops::Range<u32>,
    next_column: u32,
    /// The number of nonempty cell elements, and of the cells that they stand for.
    stored_count: u64,
    expanded_count: u64,
    /// The number of spaces that `text:s` elements stand for.
    space_count: u64,
}

impl SheetBuilder {
    fn start_row(&mut self, repeat_count: u32) {
        self.rows = self.rows.end..self.rows.end.saturating_add(repeat_count);
        self.next_column = 0;
    }

    fn add_cell(&mut self, cell: &Cell) -> Result<()> {
        let columns = self.next_column..self.next_column.saturating_add(cell.repeat_count);
        self.next_column = columns.end;
        let field = match cell.number {
            _ if cell.is_uncalculated => Field::Uncalculated,
            Some(number) => Field::Number(number),
            None if cell.text.trim().is_empty() => return Ok(()),
            None => self.worksheet.store_text(&cell.text)?,
        };
        if !cell.is_covered {
            self.update_merged_regions((self.rows.start, columns.start), cell);
        }
        // The indices saturate, so a cell at the largest index may be further away.
        check_limit(
            "the index of a row or column",
            self.rows.end.max(columns.end) as usize,
            u32::MAX as usize - 1,
        )?;
        self.stored_count += 1;
        self.expanded_count =
            self.expanded_count.saturating_add(self.rows.len() as u64 * u64::from(cell.repeat_count));
        check_cell_count(self.expanded_count, compute_expansion_limit(self.stored_count))?;
        for row in self.rows.clone() {
            columns.clone().try_for_each(|column| self.worksheet.push_field((row, column), field.clone()))?;
        }
        Ok(())
    }

    /// Adds the region of `cell`, and ends any region in its row or column before it. pandas writes spans that are
    /// too long, and so reach the next value.
    fn update_merged_regions(&mut self, (row, column): (u32, u32), cell: &Cell) {
        if let Some(region) = self.merged_regions.last_mut().filter(|region| region.start.0 == row) {
            region.end.1 = region.end.1.min(column.saturating_sub(1));
        }
        if let Some(index) = self.last_region_by_column.remove(&column) {
            let region = &mut self.merged_regions[index];
            region.end.0 = region.end.0.min(row.saturating_sub(1));
        }
        if cell.row_span > 1 || cell.column_span > 1 {
            let end = (row.saturating_add(cell.row_span - 1), column.saturating_add(cell.column_span - 1));
            self.last_region_by_column.insert(column, self.merged_regions.len());
            self.merged_regions.push(Dimensions::new((row, column), end));
        }
    }
}

fn get_attribute(element: &BytesStart, name: &str) -> quick_xml::Result<Option<String>> {
    let attribute = element.try_get_attribute(name)?;
    attribute
        .map(|attribute| Ok(attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned()))
        .transpose()
}

/// Returns the value of an attribute that counts repetitions, whose default is 1.
fn get_count(element: &BytesStart, name: &str) -> Result<u32, Box<dyn std::error::Error>> {
    Ok(element.try_get_attribute(name)?.map_or(Ok(1), |attribute| parse_count(&attribute))?)
}

/// The result saturates, and is at least 1.
fn parse_count(Attribute { key, value }: &Attribute) -> Result<u32, String> {
    let name: &str = key.as_ref();
    let count: u64 = value.parse().map_err(|_| format!("{name} `{value}` is not a count"))?;
    Ok(count.clamp(1, u32::MAX.into()) as u32)
}
