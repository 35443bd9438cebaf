//! Standard output, standard error and output files.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use newp::batch::Predictor;
use same_file::Handle;

use crate::failure::{Result, fail};
use crate::input::is_standard_input;

/// Prints a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn print_diagnostic(message: impl Display) {
    _ = writeln!(std::io::stderr(), "{message}");
}

pub fn print_line(text: impl Display) -> Result {
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

/// Calls `write` on standard output, or on a temporary file that replaces `path` if the call succeeds.
pub fn write_output(path: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> Result) -> Result {
    let Some(path) = path.filter(|&path| path != "-") else {
        let mut stdout = std::io::stdout().lock();
        write(&mut stdout)?;
        return Ok(stdout.flush()?);
    };
    let mut file = newp::open_atomically(path)?;
    write(&mut file)?;
    Ok(file.commit()?)
}

/// Fails if standard output or one of `outputs`, each with its flag, is one of `inputs` by any path or link. Also
/// fails if an output cannot be written or two have the same path, so that no work is lost.
pub fn check_outputs(inputs: &[&Path], outputs: &[(&str, Option<&Path>)]) -> Result {
    // Opening a named pipe would block, or consume its contents.
    let open_file = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let is_regular = |handle: &Handle| handle.as_file().metadata().is_ok_and(|metadata| metadata.is_file());
    let open_input = |path: &&Path| {
        if is_standard_input(path) { Handle::stdin().ok().filter(is_regular) } else { open_file(path) }
    };
    let inputs: Vec<_> = inputs.iter().filter_map(open_input).collect();
    if Handle::stdout().is_ok_and(|handle| inputs.contains(&handle)) {
        return fail("standard output is redirected to an input file: choose another file");
    }
    let mut flags_by_path = HashMap::new();
    for (flag, path) in
        outputs.iter().filter_map(|&(flag, path)| Some((flag, path.filter(|&path| path != "-")?)))
    {
        if open_file(path).is_some_and(|handle| inputs.contains(&handle)) {
            return fail(format!(
                "{flag} {} is an input of this command: choose another path",
                path.display()
            ));
        }
        newp::open_atomically(path).map_err(crate::failure::name_flag(flag))?;
        if let Some(other_flag) = flags_by_path.insert(canonicalize_output(path)?, flag) {
            return fail(format!(
                "{other_flag} and {flag} both write {}: choose different paths",
                path.display()
            ));
        }
    }
    Ok(())
}

/// Returns the canonical path of a file that may not exist yet. `path` must not be a cycle of symbolic links.
fn canonicalize_output(path: &Path) -> std::io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    while let Ok(target) = path.read_link() {
        path.set_file_name(target);
    }
    Ok(path.with_file_name("").canonicalize()?.join(path.file_name().unwrap_or_default()))
}

/// Creates a progress bar, which is drawn only if standard error is a terminal, and is cleared when it is dropped.
pub fn create_progress_bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is a valid literal");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}

pub fn warn_of_unseen_categories(predictor: &Predictor) {
    for unseen in predictor.unseen_categories() {
        let examples = Vec::from_iter(unseen.examples.iter().map(|value| format!("{value:?}"))).join(", ");
        print_diagnostic(format_args!(
            "warning: column {:?} has an unseen category in {} row(s), such as {examples}",
            unseen.column, unseen.row_count
        ));
    }
}
