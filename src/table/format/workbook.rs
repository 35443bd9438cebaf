//! Chooses a sheet of a workbook, and loads its cells. `calamine` parses the Excel formats.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use calamine::{
    DataRef, Dimensions, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, XlsOptions, Xlsx, XlsxError,
    open_workbook,
};
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;
use zip::result::ZipResult;

use super::biff::{read_workbook_stream, scan_workbook};
use super::opendocument;
use super::record::{check_cell_count, compute_expansion_limit};
use super::worksheet::{SheetLayout, Worksheet, make_sheet_not_found_error, map_workbook_error};
use crate::error::{Error, Result, map_io_error};
use crate::kernel::with_background_worker;

type Archive = ZipArchive<BufReader<File>>;

/// The approximate time to decompress and scan one byte of an xlsx file.
const CYCLES_PER_XLSX_BYTE: u64 = 100;

pub fn is_workbook(path: &Path) -> bool {
    ["xlsx", "xlsm", "xlsb", "xls", "ods"].into_iter().any(|extension| has_extension(path, extension))
}

fn has_extension(path: &Path, expected: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(expected))
}

struct Workbook {
    reader: Sheets<BufReader<File>>,
    layouts: Vec<SheetLayout>,
    active_tab: Option<usize>,
}

impl Workbook {
    fn open(path: &Path) -> Result<Self> {
        let mut file = open_file(path)?;
        if let Some(stream) = read_workbook_stream(&mut file) {
            let layout = scan_workbook(&stream)?;
            let mut options = XlsOptions::default();
            options.max_cells = compute_expansion_limit(layout.stored_count).try_into().unwrap_or(usize::MAX);
            let result = Xls::new_with_options(file, options);
            if let Err(XlsError::CellLimitExceeded { requested, max }) = result {
                check_cell_count(requested as u64, max as u64)?;
            }
            let reader = Sheets::Xls(result.map_err(map_workbook_error(path))?);
            return Ok(Self { reader, layouts: layout.sheets, active_tab: layout.active_tab });
        }
        let active_tab = ZipArchive::new(file).ok().and_then(|mut archive| find_active_tab(&mut archive));
        let reader = if has_extension(path, "xlsb") {
            Sheets::Xlsb(open_workbook(path).map_err(map_workbook_error(path))?)
        } else {
            Sheets::Xlsx(open_workbook(path).map_err(|error| match error {
                XlsxError::Zip(error) => map_archive_error(path)(error),
                error => map_workbook_error(path)(error),
            })?)
        };
        Ok(Self { reader, layouts: Vec::new(), active_tab })
    }
}

/// Loads the sheet named `requested`, or else the active one of an Excel file, or the first visible one. Also
/// returns the names of the other worksheets.
pub fn load_sheet(path: &Path, requested: Option<&str>) -> Result<(Worksheet, Vec<String>)> {
    if has_extension(path, "ods") {
        let mut archive = ZipArchive::new(open_file(path)?).map_err(map_archive_error(path))?;
        if find_element(&mut archive, "META-INF/manifest.xml", "encryption-data").is_some() {
            return Err(map_workbook_error(path)("it is encrypted with a password"));
        }
        let content = open_part(&mut archive, "content.xml")
            .map_err(|error| map_workbook_error(path)(format!("content.xml: {error}")))?;
        return opendocument::load_sheet(content, path, requested);
    }
    let Workbook { reader: mut workbook, layouts, active_tab } = Workbook::open(path)?;
    let sheets = workbook.sheets_metadata();
    let worksheets = || sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheet = match requested {
        Some(name) => worksheets().find(|sheet| sheet.name == name),
        None => {
            let active = active_tab.and_then(|index| sheets.get(index));
            let mut candidates = active.into_iter().chain(sheets);
            candidates
                .find(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
        }
    };
    let mut names: Vec<_> = worksheets().map(|sheet| sheet.name.clone()).collect();
    let Some(name) = sheet.map(|sheet| sheet.name.clone()) else {
        return Err(make_sheet_not_found_error(requested, names));
    };
    names.retain(|other| *other != name);
    let mut worksheet = Worksheet::default();
    let layout = sheets.iter().position(|sheet| sheet.name == name).and_then(|index| layouts.get(index));
    let mut merged_regions = load_cells(&mut workbook, &name, &mut worksheet, path)?;
    if let Some(layout) = layout {
        merged_regions.extend(&layout.merged_regions);
        layout.uncalculated.iter().try_for_each(|&position| worksheet.push_uncalculated(position))?;
    }
    Ok((worksheet.finish(&merged_regions)?, names))
}

/// Adds the cells of the sheet `name` to `worksheet`, and returns its merged regions.
fn load_cells(
    workbook: &mut Sheets<BufReader<File>>,
    name: &str,
    worksheet: &mut Worksheet,
    path: &Path,
) -> Result<Vec<Dimensions>> {
    match workbook {
        Sheets::Xlsx(xlsx) => {
            // The merged regions take a second pass over the sheet, which another thread makes with its own reader.
            let cycles =
                path.metadata().map_err(map_io_error(path))?.len().saturating_mul(CYCLES_PER_XLSX_BYTE);
            let find_regions = |()| open_workbook::<Xlsx<_>, _>(path)?.merge_cells_by_sheet_name(name);
            with_background_worker(cycles.try_into().unwrap_or(usize::MAX), find_regions, |worker| {
                let mut result = Ok(());
                let mut load = || result = load_xlsx_cells(xlsx, name, worksheet, path);
                let regions = if worker.has_thread() {
                    worker.run_concurrently((), load)
                } else {
                    load();
                    xlsx.merge_cells_by_sheet_name(name)
                };
                result.and(regions.map_err(map_workbook_error(path)))
            })
        }
        Sheets::Xlsb(xlsb) => {
            let mut cells = xlsb.worksheet_cells_reader(name).map_err(map_workbook_error(path))?;
            while let Some(cell) = cells.next_cell().map_err(map_workbook_error(path))? {
                worksheet.push(cell.get_position(), cell.get_value())?;
            }
            drop(cells);
            xlsb.merge_cells_by_sheet_name(name).map_err(map_workbook_error(path))
        }
        // `calamine` has no cell stream for xls.
        _ => {
            let mut range = workbook.worksheet_range(name).map_err(map_workbook_error(path))?;
            let (top, left) = range.start().unwrap_or_default();
            worksheet.reserve(range.used_cells().count())?;
            for row in 0..range.height() {
                for (column, data) in (left..).zip(&mut range[row]) {
                    worksheet.push_owned((top + row as u32, column), std::mem::take(data))?;
                }
            }
            match workbook {
                Sheets::Xls(xls) => xls.merge_cells_by_sheet_name(name).map_err(map_workbook_error(path)),
                _ => Ok(Vec::new()),
            }
        }
    }
}

fn load_xlsx_cells(
    xlsx: &mut Xlsx<BufReader<File>>,
    name: &str,
    worksheet: &mut Worksheet,
    path: &Path,
) -> Result<()> {
    let mut cells = xlsx.worksheet_cells_reader(name).map_err(map_workbook_error(path))?;
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(map_workbook_error(path))? {
        match cell.value {
            DataRef::Empty if cell.formula.is_some() => worksheet.push_uncalculated(cell.pos)?,
            value => worksheet.push(cell.pos, &value)?,
        }
    }
    Ok(())
}

fn open_file(path: &Path) -> Result<BufReader<File>> {
    Ok(BufReader::new(File::open(path).map_err(map_io_error(path))?))
}

fn map_archive_error<E: Display>(path: &Path) -> impl Fn(E) -> Error {
    |error| {
        map_workbook_error(path)(format!(
            "it is truncated, or is text or HTML with a workbook's extension ({error})"
        ))
    }
}

fn open_part(archive: &mut Archive, name: &str) -> ZipResult<quick_xml::Reader<impl BufRead>> {
    Ok(quick_xml::Reader::from_reader(BufReader::with_capacity(1 << 16, archive.by_name(name)?)))
}

/// Returns the first element with `local_name` in the XML file `part_name`.
fn find_element(archive: &mut Archive, part_name: &str, local_name: &str) -> Option<BytesStart<'static>> {
    let mut xml = open_part(archive, part_name).ok()?;
    let mut buffer = Vec::new();
    loop {
        match xml.read_event_into(&mut buffer).ok()? {
            Event::Start(element) | Event::Empty(element) if element.local_name().as_ref() == local_name => {
                return Some(element.into_owned());
            }
            Event::Eof => return None,
            _ => buffer.clear(),
        }
    }
}

/// Returns the `activeTab` attribute of an xlsx file, which `calamine` does not expose.
fn find_active_tab(archive: &mut Archive) -> Option<usize> {
    let view = find_element(archive, "xl/workbook.xml", "workbookView")?;
    view.try_get_attribute("activeTab").ok()??.value.parse().ok()
}
