//! The binary at a terminal.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use nix::pty::openpty;

use crate::lab::binary;

#[test]
fn lines_that_were_typed_ahead_all_run() {
    let terminal = openpty(None, None).unwrap();
    let end = || terminal.slave.try_clone().unwrap();
    let mut keyboard = File::from(terminal.master);
    keyboard.write_all(b"SET SESSION worker_count = 7;\nSELECT count(*) FROM nation;\n").unwrap();
    let mut shell = binary();
    shell.args(["--history-file", "", "--output-format", "TSV"]).env("TERM", "xterm");
    let mut shell = shell.stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();

    // If a line is lost, the prompt waits for ever.
    let (sender, receiver) = mpsc::channel();
    let mut screen = BufReader::new(keyboard).lines().map_while(Result::ok);
    thread::spawn(move || sender.send(screen.find(|line| line.contains("7 workers"))));
    let summary = receiver.recv_timeout(Duration::from_secs(60));
    shell.kill().unwrap();
    shell.wait().unwrap();
    assert!(summary.is_ok_and(|line| line.is_some_and(|line| line.contains("Query FINISHED"))));
}
