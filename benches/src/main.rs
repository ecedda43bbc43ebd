//! The harness's command.

fn main() -> std::process::ExitCode {
    rimeid_bench::run(&rimeid_bench::entries())
}
