//! [`Figure`]: the title and the SVG output that all plots share.

use std::path::Path;

use plotters::prelude::*;

use super::canvas::{Area, DrawError, DrawResult, Size, center_text, draw_text};
use crate::error::{PlotError, Result};
use crate::io::atomic::write_atomically;

/// The height in pixels that is reserved for the title.
const TITLE_HEIGHT: i32 = 56;

/// A titled figure. `Kind` is [`Scatter`](super::Scatter), [`Curves`](super::Curves),
/// [`FitCurves`](super::FitCurves), [`Counts`](super::Counts), [`Roc`](super::Roc) or [`Images`](super::Images).
#[derive(Clone, Debug)]
#[must_use = "nothing is drawn until `save` or `to_svg` is called"]
pub struct Figure<Kind> {
    pub(super) title: String,
    pub(super) content: Kind,
}

/// The content of a figure. The trait is not exported, so other crates cannot implement it.
pub trait Draw {
    /// Returns the size of the content, which excludes the title.
    fn compute_size(&self) -> Size;

    /// Draws the content. SVG elements that plotters cannot generate are appended to `background`, which is
    /// rendered behind everything in `area`.
    fn draw(&self, area: &Area, background: &mut String) -> DrawResult;
}

impl<Kind: Draw> Figure<Kind> {
    /// Replaces the title.
    ///
    /// # Examples
    ///
    /// ```
    /// # use newp::nalgebra::{self, dmatrix};
    /// let figure = newp::plot::plotpv(&dmatrix![1., 2.], &dmatrix![0., 1.])?;
    /// assert!(figure.title("a < b").to_svg()?.contains("a &lt; b"));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Renders the figure as an SVG document.
    ///
    /// # Errors
    ///
    /// Returns an error if a net overflows within the axis limits, the number of class names does not match
    /// the targets, or a confusion matrix has more than 100 classes.
    pub fn to_svg(&self) -> Result<String> {
        let mut svg = String::new();
        let mut background = String::new();
        self.render(&mut svg, &mut background).map_err(|DrawError(error)| error)?;
        if !background.is_empty() {
            // Inserts the background after the first element, which is the white fill.
            let group = format!("/>\n<g transform=\"translate(0 {TITLE_HEIGHT})\">\n{background}</g>\n");
            svg = svg.replacen("/>\n", &group, 1);
        }
        // Anti-aliasing would leave visible seams between adjacent cells.
        Ok(svg.replace("<rect ", "<rect shape-rendering=\"crispEdges\" "))
    }

    fn render(&self, svg: &mut String, background: &mut String) -> DrawResult {
        let Size { width, height } = self.content.compute_size();
        let root =
            SVGBackend::with_string(svg, (width as u32, (height + TITLE_HEIGHT) as u32)).into_drawing_area();
        root.fill(&WHITE)?;
        let (title_area, content_area) = root.split_vertically(TITLE_HEIGHT);
        let font_size = (1.9 * f64::from(width) / self.title.chars().count() as f64).min(26.0);
        draw_text(&title_area, &self.title, (width / 2, 32), center_text(font_size))?;
        self.content.draw(&content_area, background)?;
        Ok(root.present()?)
    }

    /// Writes the figure to an SVG file. The write is atomic: on failure, an existing file is unchanged.
    ///
    /// # Errors
    ///
    /// Returns an error if [`to_svg`](Self::to_svg) fails, `path` has an extension other than `.svg`, or the
    /// file cannot be written.
    ///
    /// # Examples
    ///
    /// ```
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("samples.svg");
    /// # use newp::nalgebra::{self, dmatrix};
    /// newp::plot::plotpv(&dmatrix![1., 2.], &dmatrix![0., 1.])?.save(&path)?;
    /// assert!(path.exists());
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "saveas")]
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        // A numeric suffix, as in `margin_0.5`, is not a file format.
        if let Some(extension) = path.extension().and_then(|extension| extension.to_str())
            && extension.starts_with(char::is_alphabetic)
            && !extension.eq_ignore_ascii_case("svg")
        {
            return Err(PlotError::UnsupportedExtension { extension: extension.to_owned() }.into());
        }
        write_atomically(path, self.to_svg()?.as_bytes())
    }

    /// Displays the figure in an evcxr notebook, which calls this method on the last value of a cell.
    pub fn evcxr_display(&self) {
        match self.to_svg() {
            // The SVG is printed on one line, so that a title cannot be parsed as the end marker.
            Ok(svg) => {
                println!("EVCXR_BEGIN_CONTENT image/svg+xml\n{}\nEVCXR_END_CONTENT", svg.replace('\n', " "))
            }
            Err(error) => println!("{error}"),
        }
    }
}
