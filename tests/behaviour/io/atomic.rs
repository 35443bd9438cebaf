//! Atomic replacement of a file by `save`.

use std::assert_matches;
use std::io::ErrorKind;

use newp::{Error, Perceptron};

use crate::common::{create_customized_net, create_net};

#[test]
fn saving_an_invalid_net_keeps_the_existing_file() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("net.mat");
    let mut net = create_customized_net();
    net.save(&path).unwrap();
    net.input_names.pop();
    assert_matches!(
        net.save(&path),
        Err(Error::LengthMismatch { argument: "input_names", expected: 3, actual: 2, .. })
    );
    assert_eq!(Perceptron::load(&path).unwrap(), create_customized_net());
}

#[test]
fn io_errors_report_the_path() {
    let directory = tempfile::tempdir().unwrap();
    assert_matches!(
        create_customized_net().save(directory.path()),
        Err(Error::Io { path, cause, .. })
            if path == directory.path() && cause.to_string() == "the path is not a regular file"
    );
    let missing_path = directory.path().join("missing.mat");
    assert_matches!(
        Perceptron::load(&missing_path),
        Err(Error::Io { path, cause, .. }) if path == missing_path && cause.kind() == ErrorKind::NotFound
    );
}

#[test]
#[cfg(unix)]
fn save_replaces_the_target_of_a_symlink() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("net.mat");
    let link = directory.path().join("latest.mat");
    create_net(1, 1).save(&path).unwrap();
    std::os::unix::fs::symlink(&path, &link).unwrap();
    create_net(2, 2).save(&link).unwrap();
    assert_eq!(Perceptron::load(&path).unwrap(), create_net(2, 2));
}

#[test]
#[cfg(unix)]
fn save_creates_the_target_of_a_dangling_symlink() {
    let directory = tempfile::tempdir().unwrap();
    let first_link = directory.path().join("latest.mat");
    let second_link = directory.path().join("next.mat");
    let regular_file = directory.path().join("regular.mat");
    std::fs::create_dir(directory.path().join("runs")).unwrap();
    std::os::unix::fs::symlink("next.mat", &first_link).unwrap();
    std::os::unix::fs::symlink("runs/net.mat", &second_link).unwrap();
    create_net(2, 2).save(&first_link).unwrap();
    create_net(2, 2).save(&regular_file).unwrap();
    assert!(first_link.is_symlink() && second_link.is_symlink());
    assert_eq!(Perceptron::load(directory.path().join("runs/net.mat")).unwrap(), create_net(2, 2));
    assert_eq!(first_link.metadata().unwrap().permissions(), regular_file.metadata().unwrap().permissions());
}

#[test]
fn save_does_not_replace_a_read_only_file() {
    let directory = tempfile::tempdir().unwrap();
    let file_path = directory.path().join("net.mat");
    create_net(1, 1).save(&file_path).unwrap();
    let mut permissions = file_path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&file_path, permissions).unwrap();
    assert_matches!(
        create_net(2, 2).save(&file_path),
        Err(Error::Io { path, cause, .. }) if path == file_path
            && cause.kind() == ErrorKind::PermissionDenied
            && cause.to_string() == "the file is read-only: make it writable, or save under another name"
    );
    assert_eq!(Perceptron::load(&file_path).unwrap(), create_net(1, 1));
}

#[test]
#[cfg(unix)]
fn overlong_file_name_reports_the_maximum_length() {
    let directory = tempfile::tempdir().unwrap();
    // The message starts with the operating system's own text.
    assert_matches!(
        create_net(1, 1).save(directory.path().join("x".repeat(250))),
        Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::InvalidFilename
            && cause.to_string().ends_with(": use a valid file name of at most 247 bytes")
    );
    create_net(1, 1).save(directory.path().join("x".repeat(247))).unwrap();
    assert_eq!(directory.path().read_dir().unwrap().count(), 1);
}
