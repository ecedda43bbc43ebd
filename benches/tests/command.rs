//! The harness's command, as a user runs it.

use std::process::Command;

/// What a brief run prints if it succeeds, or else its error. No tool is on its `PATH`.
fn run(arguments: &[&str]) -> Result<String, String> {
    let out = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_rimeid-bench"));
    command.arg("--brief").arg("--out").arg(out.path()).args(arguments).env("PATH", out.path());
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn an_exact_name_picks_one_generator() {
    assert_eq!(run(&["--list", "--exact", "--only", "rimeid"]).unwrap(), "rimeid\n");
    assert!(run(&["--list", "--only", "rimeid"]).unwrap().contains("rimeid sharded\n"));
}

#[test]
fn bad_input_gets_a_clear_error() {
    let cases: [(&[&str], &str); 5] = [
        (&["--languages", "cobol"], "no generator is in \"cobol\""),
        (&["--only", "rimeid", "--only", "nobody"], "no generator's name holds \"nobody\""),
        (&["--gaps", "2"], "a gap is a time from 100ns to 1s"),
        (&["--gaps", "0ms"], "a gap is a time from 100ns to 1s"),
        (&["--gaps", "1us", "--between", "asleep"], "cannot sleep for under 50 µs"),
    ];
    for (arguments, expected) in cases {
        let error = run(arguments).unwrap_err();
        assert!(error.contains(expected), "{arguments:?} gave {error}");
    }
}

#[test]
fn a_row_says_why_it_has_no_figures() {
    let parts = "latency,instructions,system-calls,cost";
    let tables =
        run(&["--parts", parts, "--gaps", "1us", "--exact", "--only", "sonyflake"]).unwrap();
    let rows: Vec<_> = tables.lines().filter(|line| line.starts_with("| sonyflake")).collect();
    let reasons = [
        "holds only 256 IDs in 10ms",
        "valgrind is not installed",
        "strace is not installed",
        "its sequence cannot be widened",
    ];
    assert_eq!(rows.len(), reasons.len(), "{tables}");
    rows.iter().zip(reasons).for_each(|(row, reason)| assert!(row.contains(reason), "{row}"));
}
