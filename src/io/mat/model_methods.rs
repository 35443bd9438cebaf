//! `save`, `load`, `to_bytes` and `from_bytes` for the models.

use std::path::Path;

use super::reader::MatFile;
use super::writer::MatWriter;
use crate::error::Result;
use crate::model::{Cascade, Network, Perceptron};

/// The name of the variable that `save` writes.
const VARIABLE_NAME: &str = "net";

impl Perceptron {
    /// Saves the net as the variable `net` of a MAT-file, with its exact weights, settings and names.
    ///
    /// The write is atomic: after an error or a crash, an existing file at `path` is unchanged.
    ///
    /// # Errors
    ///
    /// - The errors of [`to_bytes`](Self::to_bytes).
    /// - [`Error::Io`](crate::Error::Io) if the file is read-only or cannot be written.
    ///
    /// # Examples
    ///
    /// ```
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("net.mat");
    /// let net = newp::Perceptron::new_p(&[[0.0, 1.0]; 2], 1)?;
    /// net.save(&path)?;
    /// assert_eq!(newp::Perceptron::load(&path)?, net);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        MatWriter::new().perceptron(VARIABLE_NAME, self)?.save(path)
    }

    /// Loads the only net in a MAT-file: a struct that [`save`](Self::save) wrote, or a `network` object
    /// that MATLAB saved. The variable may have any name. If no variable is a net, structs and
    /// cell arrays are searched.
    ///
    /// # Errors
    ///
    /// - [`MatError::NoNet`](crate::MatError::NoNet) or [`MatError::MultipleNets`](crate::MatError::MultipleNets)
    ///   unless the file contains exactly one net.
    /// - [`MatError::NetOfTableClassifier`](crate::MatError::NetOfTableClassifier) if a `TableClassifier` saved it.
    /// - The errors of [`MatFile::open`] and [`MatFile::perceptron`].
    ///
    /// # Examples
    ///
    /// ```no_run
    /// let net = newp::Perceptron::load("net.mat")?;
    /// println!("{net}");
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let file = MatFile::open(path)?;
        file.perceptron(&file.find_single_net()?)
    }

    /// Returns the bytes that [`save`](Self::save) writes.
    ///
    /// # Errors
    ///
    /// If a setting is invalid, the net exceeds a [limit of the format](crate::mat#limits), or an
    /// allocation fails.
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Perceptron::new_p(&[[0.0, 1.0]; 2], 1)?;
    /// assert!(net.to_bytes()?.starts_with(b"MATLAB 5.0 MAT-file"));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(MatWriter::new().perceptron(VARIABLE_NAME, self)?.into_bytes())
    }

    /// Loads the only net in the bytes of a MAT-file, such as the result of `include_bytes!`.
    ///
    /// # Errors
    ///
    /// The errors of [`load`](Self::load), except I/O errors.
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Perceptron::new_p(&[[0.0, 1.0]; 2], 1)?;
    /// assert_eq!(newp::Perceptron::from_bytes(&net.to_bytes()?)?, net);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let file = MatFile::from_slice(bytes)?;
        file.perceptron(&file.find_single_net()?)
    }
}

impl Cascade {
    /// Saves both layers atomically as the variable `net` of a MAT-file.
    ///
    /// # Errors
    ///
    /// The errors of [`Perceptron::save`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        MatWriter::new().cascade(VARIABLE_NAME, self)?.save(path)
    }

    /// Loads the only net in a MAT-file.
    ///
    /// # Errors
    ///
    /// The errors of [`Perceptron::load`], except that the net must have two layers.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let file = MatFile::open(path)?;
        file.cascade(&file.find_single_net()?)
    }

    /// Returns the bytes that [`save`](Self::save) writes.
    ///
    /// # Errors
    ///
    /// The errors of [`Perceptron::to_bytes`].
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(MatWriter::new().cascade(VARIABLE_NAME, self)?.into_bytes())
    }

    /// Loads the only net in the bytes of a MAT-file.
    ///
    /// # Errors
    ///
    /// The errors of [`load`](Self::load), except I/O errors.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let file = MatFile::from_slice(bytes)?;
        file.cascade(&file.find_single_net()?)
    }
}

impl Network {
    /// Loads the only net in a MAT-file. It may have any name, and may be inside a struct or a cell array.
    ///
    /// # Errors
    ///
    /// - [`MatError::NoNet`](crate::MatError::NoNet) or [`MatError::MultipleNets`](crate::MatError::MultipleNets)
    ///   unless the file contains exactly one net.
    /// - The errors of [`MatFile::open`] and [`MatFile::network`].
    ///
    /// # Examples
    ///
    /// ```
    /// assert_eq!(newp::Network::load("examples/data/patternnet.mat")?.inputs(), 4);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let file = MatFile::open(path)?;
        file.network(&file.find_single_net()?)
    }

    /// Loads the only net in the bytes of a MAT-file, such as the result of `include_bytes!`.
    ///
    /// # Errors
    ///
    /// The errors of [`load`](Self::load), except I/O errors.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let file = MatFile::from_slice(bytes)?;
        file.network(&file.find_single_net()?)
    }
}
