//! The confusion matrix, and the metrics that derive from it.

use std::fmt;

use nalgebra::DMatrix;

use crate::data::labels::check_labels;
use crate::error::{Error, Result, check_length, check_not_empty};

/// The maximum number of classes. Their counts take 2 GiB.
const MAX_CLASSES: usize = 1 << 14;

/// A confusion matrix: the number of samples with each pair of true and predicted class. It prints as a table.
///
/// # Examples
///
/// ```
/// let confusion = newp::Confusion::new(&[0, 0, 1, 1], &[0, 1, 1, 1])?.with_names(&["cat", "dog"])?;
/// assert_eq!(confusion.accuracy(), 0.75);
/// println!("{confusion}");
/// # Ok::<(), newp::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "confusionmat")]
pub struct Confusion {
    counts: DMatrix<usize>,
    names: Vec<String>,
}

impl Confusion {
    /// Counts the pairs of labels. The classes range from 0 to the highest label.
    ///
    /// # Errors
    ///
    /// If the lists are empty or differ in length, there are over 16,384 classes, or the matrix cannot be allocated.
    ///
    /// # Examples
    ///
    /// ```
    /// assert_eq!(newp::Confusion::new(&[0, 2], &[0, 1])?.counts().shape(), (3, 3));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn new(true_labels: &[usize], predicted: &[usize]) -> Result<Self> {
        check_length("predicted", predicted.len(), true_labels.len())?;
        check_not_empty("samples", true_labels.len())?;
        check_labels(true_labels, MAX_CLASSES)?;
        check_labels(predicted, MAX_CLASSES)?;
        let class_count = true_labels.iter().chain(predicted).max().map_or(0, |max_label| max_label + 1);
        let mut counts = allocate_counts(class_count)?;
        for (&true_label, &predicted) in true_labels.iter().zip(predicted) {
            counts[(true_label, predicted)] += 1;
        }
        Ok(Self { counts, names: Vec::from_fn(class_count, |class| class.to_string()) })
    }

    /// Names the classes, adding any that did not occur. With no names, they are named by their indices.
    ///
    /// # Errors
    ///
    /// If a class that occurred has no name.
    ///
    /// # Examples
    ///
    /// ```
    /// let confusion = newp::Confusion::new(&[0], &[0])?.with_names(&["ham", "spam"])?;
    /// assert_eq!(confusion.names()[1], "spam");
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn with_names(self, names: &[impl AsRef<str>]) -> Result<Self> {
        let class_count = names.len();
        if class_count == 0 {
            return Ok(self);
        }
        if class_count > MAX_CLASSES {
            return Err(Error::TooLarge { name: "counts", shape: (class_count, class_count) });
        }
        check_length("names", class_count, class_count.max(self.names.len()))?;
        let names = names.iter().map(|name| name.as_ref().to_owned()).collect();
        if class_count == self.names.len() {
            return Ok(Self { names, ..self });
        }
        let mut counts = allocate_counts(class_count)?;
        counts.view_mut((0, 0), self.counts.shape()).copy_from(&self.counts);
        Ok(Self { counts, names })
    }

    /// The counts: true classes in rows, predicted ones in columns.
    pub fn counts(&self) -> &DMatrix<usize> {
        &self.counts
    }

    /// A name for each class.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The fraction of samples that were classified correctly.
    ///
    /// # Examples
    ///
    /// ```
    /// assert_eq!(newp::Confusion::new(&[0, 1], &[1, 1])?.accuracy(), 0.5);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn accuracy(&self) -> f64 {
        self.counts.diagonal().sum() as f64 / self.counts.sum() as f64
    }

    /// The fraction of the predictions of `class` that are correct; `None` if there are none.
    ///
    /// # Examples
    ///
    /// ```
    /// let confusion = newp::Confusion::new(&[0, 1], &[1, 1])?;
    /// assert_eq!((confusion.precision(0), confusion.precision(1)), (None, Some(0.5)));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn precision(&self, class: usize) -> Option<f64> {
        let correct_count = *self.counts.get((class, class))?;
        divide_counts(correct_count, self.counts.column(class).sum())
    }

    /// The fraction of the samples of `class` that were classified correctly; `None` if it has none.
    ///
    /// # Examples
    ///
    /// ```
    /// let confusion = newp::Confusion::new(&[0, 1], &[1, 1])?;
    /// assert_eq!((confusion.recall(0), confusion.recall(1)), (Some(0.0), Some(1.0)));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn recall(&self, class: usize) -> Option<f64> {
        let correct_count = *self.counts.get((class, class))?;
        divide_counts(correct_count, self.counts.row(class).sum())
    }

    /// The harmonic mean of a class's precision and recall; `None` if it neither occurs nor is predicted.
    ///
    /// # Examples
    ///
    /// ```
    /// let confusion = newp::Confusion::new(&[0, 0, 0, 1], &[0, 1, 1, 1])?;
    /// assert_eq!((confusion.f1(0), confusion.f1(2)), (Some(0.5), None));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn f1(&self, class: usize) -> Option<f64> {
        let correct_count = *self.counts.get((class, class))?;
        divide_counts(2 * correct_count, self.counts.row(class).sum() + self.counts.column(class).sum())
    }

    /// The mean [`f1`](Self::f1) of the classes that have one.
    ///
    /// # Examples
    ///
    /// ```
    /// assert_eq!(newp::Confusion::new(&[0, 0, 0, 1], &[0, 0, 0, 0])?.macro_f1(), 3.0 / 7.0);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn macro_f1(&self) -> f64 {
        self.average_over_classes(Self::f1)
    }

    /// The mean [`recall`](Self::recall) of the classes that occur. Unlike accuracy, it is low for a model
    /// that always predicts the most frequent class.
    ///
    /// # Examples
    ///
    /// ```
    /// assert_eq!(newp::Confusion::new(&[0, 0, 0, 1], &[0, 0, 0, 0])?.balanced_accuracy(), 0.5);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn balanced_accuracy(&self) -> f64 {
        self.average_over_classes(Self::recall)
    }

    fn average_over_classes(&self, score: fn(&Self, usize) -> Option<f64>) -> f64 {
        let scores: Vec<_> = (0..self.names.len()).filter_map(|class| score(self, class)).collect();
        scores.iter().sum::<f64>() / scores.len() as f64
    }
}

fn allocate_counts(class_count: usize) -> Result<DMatrix<usize>> {
    Ok(DMatrix::from_vec(
        class_count,
        class_count,
        crate::memory::try_zeros("counts", class_count, class_count)?,
    ))
}

fn divide_counts(numerator: usize, denominator: usize) -> Option<f64> {
    (denominator > 0).then(|| numerator as f64 / denominator as f64)
}

impl fmt::Display for Confusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const HEADER_LABEL: &str = "true \\ predicted";
        let format_fraction =
            |fraction: Option<f64>| fraction.map_or("-".to_owned(), |fraction| format!("{fraction:.3}"));
        let name_widths = || self.names.iter().map(|name| name.chars().count());
        let label_width = name_widths().fold(HEADER_LABEL.len(), usize::max);
        let min_cell_width = self.counts.max().to_string().len().max("0.000".len());
        // Padded by hand, because a format width above 65,535 panics.
        let write_row = |f: &mut fmt::Formatter, label: &str, cells: &mut dyn Iterator<Item = String>| {
            let padding = |text: &str, width: usize| " ".repeat(width.saturating_sub(text.chars().count()));
            write!(f, "{label}{}", padding(label, label_width))?;
            for (cell, width) in cells.zip(name_widths().chain(["recall".len()])) {
                write!(f, "  {}{cell}", padding(&cell, width.max(min_cell_width)))?;
            }
            writeln!(f)
        };

        write_row(f, HEADER_LABEL, &mut self.names.iter().cloned().chain(["recall".to_owned()]))?;
        for (class, name) in self.names.iter().enumerate() {
            let counts = self.counts.row(class);
            write_row(
                f,
                name,
                &mut counts.iter().map(usize::to_string).chain([format_fraction(self.recall(class))]),
            )?;
        }
        write_row(
            f,
            "precision",
            &mut (0..self.names.len()).map(|class| format_fraction(self.precision(class))),
        )?;
        write!(f, "accuracy {:.4} on {} samples", self.accuracy(), self.counts.sum())
    }
}
