//! Contenders that are programs, and the faults, as a user runs them.

use std::fs;
use std::process::Command;

use serde_json::Value;

struct Report {
    succeeded: bool,
    errors: String,
    results: Value,
}

impl Report {
    /// Runs the harness with a `contenders.toml` that holds `manifest`, beside `main.sh` with `script`.
    fn of(manifest: &str, script: &str, arguments: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        let own = "language = 'Shell'\nrun = ['sh', '{source}/main.sh', '{build}']";
        let manifest = format!("{own}\n{manifest}\n[[contender]]\nname = 'mine'\n");
        fs::write(path("contenders.toml"), manifest).unwrap();
        fs::write(path("main.sh"), script).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_rimeid-bench"));
        command.arg("--programs").arg(path("contenders.toml")).arg("--out").arg(path("out"));
        let output = command.args(arguments.split(' ')).output().unwrap();
        let results = fs::read(path("out/results.json")).unwrap_or_default();
        Self {
            succeeded: output.status.success(),
            errors: String::from_utf8(output.stderr).unwrap(),
            results: serde_json::from_slice(&results).unwrap_or_default(),
        }
    }

    /// The row `name` of the first table.
    fn row(&self, name: &str) -> &Value {
        let rows = self.results["tables"][0]["rows"].as_array().expect(&self.errors);
        rows.iter().find(|row| row["name"] == name).unwrap()
    }

    fn assert_failed(&self, why: &str) {
        assert!(!self.succeeded && self.errors.contains(why), "{}", self.errors);
    }
}

const MINE: &str = "Shell: mine";
const PACED: &str = "--brief --languages shell --parts latency --gaps 10ms --between work";

#[test]
fn a_program_is_built_and_its_times_are_reported() {
    let script = r#"[ "$2 $3 $4 $5 $BENCH_NODE" = "mine paced work 10000000 1" ] || exit 1
        for id in $(seq "$6"); do echo "$(cat "$1/time") id-$id"; done"#;
    let report = Report::of(r#"build = 'echo 42 >"$BENCH_BUILD/time"'"#, script, PACED);
    assert!(report.succeeded, "{}", report.errors);
    assert_eq!(report.row(MINE)["cells"][0], 42.0);
}

#[test]
fn a_program_whose_tools_are_missing_is_skipped() {
    let report = Report::of("needs = ['sh', 'no-such-tool']\nbuild = 'false'", "", PACED);
    assert!(report.succeeded, "{}", report.errors);
    assert_eq!(report.row(MINE)["note"], "skipped: no-such-tool is not installed");
}

#[test]
fn a_program_that_misbehaves_fails_the_run() {
    let repeats = r#"for _ in $(seq "$6"); do echo 42 same; done"#;
    Report::of("", repeats, PACED).assert_failed("IDs repeated while being timed: Shell: mine");
    Report::of("", "echo no luck >&2; exit 3", PACED).assert_failed("3): no luck");
    Report::of("", "echo 42 7", PACED).assert_failed("printed 1 lines in place of");
    Report::of("build = 'false'", "", PACED).assert_failed("the build for Shell failed: see ");
    Report::of("bild = 'true'", "", PACED).assert_failed("unknown field `bild`");
    let faults = "--brief --languages shell --parts faults --faults workers";
    Report::of("", "", faults).assert_failed("Shell: mine: its process printed nothing");
}

#[test]
fn a_program_meets_the_faults() {
    let arguments = "--languages shell --parts faults --faults forked,workers,store-down";
    let report = Report::of("", "echo $$ a b; exec sleep 600", arguments);
    let cells = &report.row(MINE)["cells"];
    assert_eq!([&cells[0], &cells[2]], ["no fork", "no store"]);
    assert_eq!((&cells[1]["duplicates"], &cells[1]["lasting"]), (&6.into(), &true.into()));
}

#[test]
#[ignore = "needs libfaketime"]
fn rimeid_repeats_nothing_on_one_machine() {
    let faults = "rebuilt,forked,restarted,workers,step-back";
    let arguments = format!("--parts faults --faults {faults} --exact --only rimeid");
    let report = Report::of("", "", &arguments);
    for harm in report.row("rimeid")["cells"].as_array().unwrap() {
        assert!(harm["duplicates"] == 0 && harm["crashed"] == false, "{harm}");
    }
}
