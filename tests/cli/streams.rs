//! Pipes, terminals and output files.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use crate::common::Directory;

const COMMANDS: [&str; 5] = [
    "fit iris.csv --label species --output iris.mat",
    "predict penguins.mat penguins.csv",
    "evaluate penguins.mat penguins.csv",
    "inspect penguins.csv",
    "export patternnet.mat --format c",
];

#[test]
fn closed_pipe_is_not_an_error() {
    let directory = Directory::new();
    for arguments in COMMANDS {
        let (_, writer) = std::io::pipe().unwrap();
        let output = directory.create_command(arguments).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments}: {output:?}");
    }
    assert!(directory.join("iris.mat").exists());
    let (_, writer) = std::io::pipe().unwrap();
    assert_eq!(
        directory.create_command("inspect absent.csv").stderr(writer).status().unwrap().code(),
        Some(1)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn full_disk_is_an_error() {
    let directory = Directory::new();
    for arguments in COMMANDS {
        let device = fs::File::options().write(true).open("/dev/full").unwrap();
        assert_eq!(
            directory.create_command(arguments).stdout(device).output().unwrap().status.code(),
            Some(1)
        );
    }
}

/// The input never ends, so this terminates only if `predict` streams and stops when its reader does.
#[test]
#[cfg(target_os = "linux")]
fn predict_streams_in_constant_memory() {
    let directory = Directory::new();
    directory.save_linear_net(2);
    let mut command = directory.create_command("predict sum.mat - --id id");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let writer = std::thread::spawn(move || {
        stdin.write_all(b"id,x,y\n").unwrap();
        let block = "customer,1,2\n".repeat(1000);
        while stdin.write_all(block.as_bytes()).is_ok() {}
    });
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let [early_kilobytes, late_kilobytes] = [300_000, 2_000_000].map(|row_count| {
        assert_eq!(lines.nth(row_count).unwrap().unwrap(), "customer,3");
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim_suffix("kB").trim().parse::<usize>().unwrap()
    });
    drop(lines);
    assert!(child.wait().unwrap().success());
    writer.join().unwrap();
    // The later rows are 26 MB of input, and 22 MB of output.
    assert!(late_kilobytes < early_kilobytes + 10_000, "{early_kilobytes} kB, then {late_kilobytes} kB");
}

#[test]
#[cfg(unix)]
fn progress_goes_only_to_a_terminal() {
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

    let directory = Directory::new();
    for (arguments, expected) in [(COMMANDS[0], "fitting"), (COMMANDS[1], "predicted")] {
        assert_eq!(directory.run(arguments).stderr, "");
        let controller = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&controller).and_then(|()| unlockpt(&controller)).unwrap();
        let path = ptsname(&controller, Vec::new()).unwrap().into_string().unwrap();
        let terminal = fs::File::options().write(true).open(path).unwrap();
        let mut child = directory
            .create_command(arguments)
            .env("TERM", "xterm")
            .stdout(Stdio::null())
            .stderr(terminal)
            .spawn()
            .unwrap();
        let mut bytes = Vec::new();
        // Linux reports the end of a terminal's output as an error.
        _ = fs::File::from(controller).read_to_end(&mut bytes);
        assert!(child.wait().unwrap().success());
        assert!(String::from_utf8_lossy(&bytes).contains(expected), "{arguments}");
    }
}

#[test]
#[cfg(unix)]
fn no_command_overwrites_its_input() {
    let directory = Directory::new();
    let read_inputs = || ["penguins.csv", "penguins.mat"].map(|name| fs::read(directory.join(name)).unwrap());
    let expected = read_inputs();
    std::os::unix::fs::symlink("penguins.csv", directory.join("symbolic.svg")).unwrap();
    fs::hard_link(directory.join("penguins.mat"), directory.join("hard.mat")).unwrap();
    for arguments in [
        "fit penguins.csv --label species --output ./penguins.csv",
        "fit symbolic.svg --label species --output penguins.csv",
        "predict penguins.mat penguins.csv --output symbolic.svg",
        "predict penguins.mat penguins.csv --output hard.mat",
        "evaluate penguins.mat penguins.csv --plot-roc symbolic.svg",
        "export penguins.mat --net-only --format c --output hard.mat",
    ] {
        directory.assert_error(arguments, "is an input of this command");
    }
    let open_table =
        || fs::File::options().read(true).append(true).open(directory.join("penguins.csv")).unwrap();
    let redirected_input =
        directory.create_command("predict penguins.mat - -o penguins.csv").stdin(open_table()).output();
    let redirected_output =
        directory.create_command("predict penguins.mat penguins.csv").stdout(open_table()).output();
    assert_eq!(
        [redirected_input, redirected_output].map(|output| output.unwrap().status.code()),
        [Some(1); 2]
    );
    assert!(read_inputs() == expected);
}

#[test]
fn output_file_is_replaced_only_on_success() {
    let directory = Directory::new();
    directory.save_linear_net(2);
    directory.write("good.csv", "x,y\n1,2\n");
    directory.write("bad.csv", format!("x,y\n{}1,oops\n", "1,2\n".repeat(70_000)));
    assert_eq!(directory.run("predict sum.mat good.csv --output out.csv").stdout, "");
    directory.assert_error("predict sum.mat bad.csv --output out.csv", "bad.csv: line 70002, column 2 (y)");
    assert_eq!(directory.read("out.csv"), "output 1\n3\n");
    directory
        .assert_error("fit iris.csv --label species --output absent/model.mat", "--output: absent/model.mat");
}

#[test]
fn outputs_with_the_same_path_are_an_error() {
    let directory = Directory::new();
    fs::create_dir(directory.join("plots")).unwrap();
    let evaluate = "evaluate penguins.mat penguins.csv --plot-roc a.svg --plot-confusion";
    for path in ["a.svg", "./a.svg", "plots/../a.svg"] {
        directory
            .assert_error(&format!("{evaluate} {path}"), "--plot-confusion and --plot-roc both write a.svg");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("a.svg", directory.join("link.svg")).unwrap();
        directory.assert_error(&format!("{evaluate} link.svg"), "--plot-confusion and --plot-roc");
    }
    directory.assert_error(
        "fit iris.csv --label species --folds 2 --output a.svg --plot-roc a.svg",
        "--output and --plot-roc",
    );
    assert!(!directory.join("a.svg").exists());
    directory.run(&format!("{evaluate} plots/a.svg"));
}
