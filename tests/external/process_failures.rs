//! Behavior when the process is killed, or reaches a limit on file size, memory or threads.
//!
//! Each test runs itself again in a child process, which is the one that is killed or limited.

use std::assert_matches;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use newp::mat::{MatFile, MatWriter};
use newp::nalgebra::DMatrix;
use newp::{Cascade, Error, FileError, Perceptron, TableError, init};

/// The environment variable that marks the child process. Its value is the path that the child uses.
const CHILD_PATH_VARIABLE: &str = "NEWP_CHILD";

fn get_child_path() -> Option<OsString> {
    std::env::var_os(CHILD_PATH_VARIABLE)
}

/// Creates a command that runs the shell commands `setup`, and then the test `test_name` as a child.
fn create_child_command(setup: &str, test_name: &str, path: &Path) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{setup}; exec \"$0\" \"$@\"")]).arg(std::env::current_exe().unwrap());
    command.args(["--exact", &format!("process_failures::{test_name}"), "--ignored", "--nocapture"]);
    command.env(CHILD_PATH_VARIABLE, path);
    command
}

/// Runs a test as a child, and asserts that it ran and passed.
#[track_caller]
fn assert_child_passes(setup: &str, test_name: &str, path: &Path) {
    let stdout = crate::capture_stdout(&mut create_child_command(setup, test_name, path));
    assert!(stdout.contains("test result: ok. 1 passed"), "{stdout}");
}

fn create_random_net(seed: u32) -> Perceptron {
    let mut net = Perceptron::new_p(&[[0.0, 1.0]; 500], 10).unwrap();
    net.init(init::rands, init::rands, &mut newp::rng(seed)).unwrap();
    net
}

#[test]
#[ignore = "starts 200 processes"]
fn killed_save_leaves_the_old_or_the_new_net() {
    let nets = [create_random_net(1), create_random_net(2)];
    if let Some(path) = get_child_path() {
        // Compress in advance, so that the signal arrives during a write.
        let writers = nets.each_ref().map(|net| MatWriter::new().perceptron("net", net).unwrap());
        println!("saving");
        writers.iter().cycle().take(100_000).for_each(|writer| writer.save(&path).unwrap());
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("net.mat");
    nets[0].save(&path).unwrap();
    let mut load_counts = [0; 2];
    for iteration in 0..200 {
        let mut command = create_child_command(":", "killed_save_leaves_the_old_or_the_new_net", &path);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("saving")));
        std::thread::sleep(Duration::from_micros(iteration * 131));
        child.kill().unwrap();
        child.wait().unwrap();
        let loaded = Perceptron::load(&path).unwrap();
        load_counts[nets.iter().position(|net| *net == loaded).unwrap()] += 1;
    }
    assert!(load_counts.iter().all(|&count| count > 0), "{load_counts:?}");
}

#[test]
#[ignore = "starts a process"]
fn failed_write_leaves_the_old_net_and_no_temporary_file() {
    if let Some(child_path) = get_child_path() {
        assert_matches!(
            create_random_net(2).save(&child_path),
            Err(Error::Io { path, cause, .. }) if path == child_path && cause.kind() == ErrorKind::FileTooLarge
        );
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("net.mat");
    create_random_net(1).save(&path).unwrap();
    assert_child_passes(
        "trap '' XFSZ; ulimit -f 8",
        "failed_write_leaves_the_old_net_and_no_temporary_file",
        &path,
    );
    assert_eq!(Perceptron::load(&path).unwrap(), create_random_net(1));
    assert_eq!(directory.path().read_dir().unwrap().count(), 1);
}

/// Returns the name in an `Error::TooLarge`. Does not print the value on failure, since it may be huge.
#[track_caller]
fn unwrap_too_large<T>(result: newp::Result<T>) -> &'static str {
    match result.err() {
        Some(Error::TooLarge { name, .. }) => name,
        other => panic!("expected Error::TooLarge, but got {other:?}"),
    }
}

#[test]
#[ignore = "starts a process"]
fn oversized_products_of_arguments_return_too_large() {
    if get_child_path().is_none() {
        let test_name = "oversized_products_of_arguments_return_too_large";
        return assert_child_passes("ulimit -v 1000000; ulimit -t 5", test_name, Path::new("."));
    }
    let hidden = Perceptron::new_p(&[[0.0, 1.0]], 100_000).unwrap();
    let output = Perceptron::new_p(&vec![[0.0, 1.0]; 100_000], 1).unwrap();
    let mut cascade = Cascade::from_layers(hidden.clone(), output).unwrap();
    let p = DMatrix::<u8>::zeros(1, 10_000_000);
    assert_eq!(unwrap_too_large(Perceptron::new_p(&[[0.0, 1.0]; 2], 80_000_000)), "weights");
    assert_eq!(unwrap_too_large(hidden.sim(&p)), "outputs");
    unwrap_too_large(cascade.train(&p, &p));
    unwrap_too_large(newp::ind2vec(&[0; 1000], 1 << 30));
}

#[test]
#[ignore = "starts a process"]
fn oversized_working_copies_return_errors() {
    if get_child_path().is_none() {
        let test_name = "oversized_working_copies_return_errors";
        return assert_child_passes("ulimit -v 1500000; ulimit -t 20", test_name, Path::new("."));
    }
    assert_matches!(
        newp::Confusion::new(&[0, 16_383], &[0, 0]).err(),
        Some(Error::TooLarge { name: "counts", shape: (16_384, 16_384), .. })
    );
    let wide_row = std::io::repeat(b',').take(60 << 20).chain(&b"1"[..]);
    assert_matches!(
        newp::CsvReader::new().read_from(wide_row).err(),
        Some(Error::Table(TableError::File { cause: FileError::TooManyColumns { line: 1, .. }, .. }))
    );
    // The 800 MB of weights fit in memory once, but not twice.
    let mut net = Perceptron::new_p(&vec![[0.0, 1.0]; 10_000], 10_000).unwrap();
    let p = newp::rng(0).rand(10_000, 1);
    let t = net.targets(&[1]).unwrap();
    assert_eq!(unwrap_too_large(net.train(&p, &t)), "weights");
    assert_eq!(unwrap_too_large(net.adapt(&p, &t)), "weights");
    assert_eq!(unwrap_too_large(net.to_bytes()), "weights");
    assert_eq!(unwrap_too_large(net.init(init::rands, init::rands, &mut newp::rng(0))), "weights");
    net.train_param.average = true;
    assert_eq!(unwrap_too_large(newp::Online::new(net).learn(&p, &t)), "weights");
}

/// Writes a MAT-file whose variable `x` is a row of `len` bytes that all equal `byte`. `len` must be a
/// multiple of 8.
fn write_byte_row(path: &Path, class: u32, len: u32, byte: u8) {
    // The array's tag, flags, dimensions and name, and the tag of its `UINT8` data.
    let header = [14, 48 + len, 6, 8, class, 0, 5, 8, 1, len, 0x1_0001, u32::from(b'x'), 2, len];
    let mut file = std::fs::File::create(path).unwrap();
    file.write_all(&MatWriter::new().into_bytes()).unwrap();
    file.write_all(header.map(u32::to_le_bytes).as_flattened()).unwrap();
    std::io::copy(&mut std::io::repeat(byte).take(len.into()), &mut file).unwrap();
}

#[test]
#[ignore = "starts a process"]
fn oversized_files_return_too_large() {
    if let Some(directory) = get_child_path() {
        let directory = Path::new(&directory);
        let open_file = |name| MatFile::open(directory.join(name)).unwrap();
        assert_eq!(unwrap_too_large(newp::load_ascii(directory.join("long.txt"))), "text");
        assert_eq!(unwrap_too_large(newp::load_ascii(directory.join("numbers.txt"))), "values");
        assert_eq!(unwrap_too_large(open_file("numbers.mat").matrix("x")), "values");
        assert_eq!(unwrap_too_large(open_file("nonzero.mat").sparse("x")), "values");
        assert_eq!(unwrap_too_large(open_file("text.mat").texts("x")), "text");
        assert_eq!(unwrap_too_large(newp::load_ascii(directory.join("text.mat"))), "text");
        return;
    }
    const CHAR_CLASS: u32 = 4;
    const UINT8_CLASS: u32 = 9;
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    std::fs::File::create(directory.join("long.txt")).unwrap().set_len(1 << 30).unwrap();
    // Each number takes 8 bytes in memory.
    std::fs::write(directory.join("numbers.txt"), "1 ".repeat(40 << 20)).unwrap();
    write_byte_row(&directory.join("numbers.mat"), UINT8_CLASS, 48 << 20, 1);
    // This matrix fits in memory as dense, but not as sparse.
    write_byte_row(&directory.join("nonzero.mat"), UINT8_CLASS, 12 << 20, 1);
    // Each invalid UTF-8 byte becomes a replacement character of 3 bytes.
    write_byte_row(&directory.join("text.mat"), CHAR_CLASS, 80 << 20, 0xff);
    assert_child_passes("ulimit -v 330000", "oversized_files_return_too_large", directory);
}

#[test]
#[ignore = "starts a process"]
fn training_succeeds_when_no_thread_can_be_spawned() {
    let train_and_summarize = || {
        let p = newp::rng(0).rand(500, 4000);
        let mut net = create_random_net(1);
        net.train_param.epochs = 2;
        net.train(&p, &net.targets(&[3, 7].repeat(2000)).unwrap()).unwrap();
        format!("sum {}", net.net_input(&p).unwrap().sum())
    };
    if get_child_path().is_some() {
        assert_matches!(std::thread::Builder::new().spawn(|| ()), Err(error) if error.kind() == ErrorKind::WouldBlock);
        println!("{}", train_and_summarize());
        return;
    }
    // The stack size exceeds the memory limit, so every spawn fails. The test runs on the main thread.
    let test_name = "training_succeeds_when_no_thread_can_be_spawned";
    let mut command = create_child_command("ulimit -v 1500000", test_name, Path::new("."));
    let stdout = crate::capture_stdout(command.arg("--test-threads=1").env("RUST_MIN_STACK", "4000000000"));
    assert!(stdout.contains(&train_and_summarize()), "{stdout}");
}

/// Runs `test_name` in a child process, in which `child` replaces the test body.
fn run_in_child(test_name: &str, child: impl FnOnce()) {
    if get_child_path().is_some() {
        child();
        return println!("child finished");
    }
    let stdout = crate::capture_stdout(&mut create_child_command(":", test_name, Path::new(".")));
    assert!(stdout.contains("child finished"), "{stdout}");
}

/// Classifies a batch that is large enough for several threads.
fn classify_large_batch() {
    assert_eq!(create_random_net(1).classify(&newp::rng(0).rand(500, 4000)).unwrap().len(), 4000);
}

#[test]
#[ignore = "starts a process"]
fn parallel_call_does_not_start_the_global_rayon_pool() {
    run_in_child("parallel_call_does_not_start_the_global_rayon_pool", || {
        classify_large_batch();
        rayon::ThreadPoolBuilder::new().build_global().unwrap();
    });
}

#[test]
#[ignore = "starts a process"]
fn parallel_call_succeeds_after_build_global_failed() {
    run_in_child("parallel_call_succeeds_after_build_global_failed", || {
        let builder = rayon::ThreadPoolBuilder::new().spawn_handler(|_| Err(ErrorKind::WouldBlock.into()));
        builder.build_global().unwrap_err();
        classify_large_batch();
    });
}
