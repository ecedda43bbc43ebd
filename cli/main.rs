//! The `rimeid` command. Each subcommand has a file of its name in `commands`.

mod alarms;
mod args;
mod commands;
mod failure;
mod input;
mod output;
mod signals;
#[cfg(test)]
mod tests;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::{
    audit, convert, decode, doctor, fingerprint, generate, layout, move_store, nodes, range, serve,
    sql,
};
use crate::failure::{Failure, Outcome};

/// Unique, time-ordered IDs: generate, explain and check them
#[derive(Parser)]
#[command(
    name = "rimeid",
    bin_name = "rimeid",
    version,
    after_help = "\
Examples:
  rimeid gen -n 10
  rimeid decode --layout discord 175928847299117063
  rimeid range --from 2026-01-01 --to 2026-02-01
  rimeid audit orders.csv --column order_id

Exit status: 0 on success; 1 for a bad ID, duplicates or a failure; 2 for wrong usage."
)]
enum Command {
    Gen(generate::Args),
    Decode(decode::Args),
    Convert(convert::Args),
    Range(range::Args),
    Layout(layout::Args),
    Audit(audit::Args),
    Nodes(nodes::Args),
    Fingerprint(fingerprint::Args),
    Move(move_store::Args),
    Doctor(doctor::Args),
    Serve(serve::Args),
    Sql(sql::Args),
    /// Print a shell's completion script
    #[command(after_help = "\
Examples:
  rimeid completions bash > ~/.local/share/bash-completion/completions/rimeid
  rimeid completions fish > ~/.config/fish/completions/rimeid.fish")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let matches = without_env_values(Command::command()).try_get_matches();
    let outcome = match matches.and_then(|matches| Command::from_arg_matches(&matches)) {
        Ok(Command::Gen(args)) => generate::run(&args),
        Ok(Command::Decode(args)) => decode::run(&args),
        Ok(Command::Convert(args)) => convert::run(&args),
        Ok(Command::Range(args)) => range::run(&args),
        Ok(Command::Layout(args)) => layout::run(&args),
        Ok(Command::Audit(args)) => audit::run(&args),
        Ok(Command::Nodes(args)) => nodes::run(&args),
        Ok(Command::Fingerprint(args)) => fingerprint::run(&args),
        Ok(Command::Move(args)) => move_store::run(&args),
        Ok(Command::Doctor(args)) => doctor::run(&args),
        Ok(Command::Serve(args)) => serve::run(&args),
        Ok(Command::Sql(args)) => sql::run(&args),
        Ok(Command::Completions { shell }) => completions(shell),
        Err(error) if error.use_stderr() => Err(error.into()),
        Err(help) => help.print().map_err(Failure::from),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

/// Help would print each variable's value as it is, with any password or control character.
fn without_env_values(command: clap::Command) -> clap::Command {
    let hide =
        |arg: clap::Arg| if arg.get_env().is_some() { arg.hide_env_values(true) } else { arg };
    command.mut_args(hide).mut_subcommands(without_env_values)
}

fn completions(shell: clap_complete::Shell) -> Outcome {
    // Through a buffer, since clap_complete panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut with_presets(Command::command()), "rimeid", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

/// Only for completions: a parser that listed the presets would refuse a layout of fields.
fn with_presets(command: clap::Command) -> clap::Command {
    let names = || rimeid::Layout::PRESETS.iter().map(|(name, _)| *name).collect::<Vec<_>>();
    let offer =
        |arg: clap::Arg| if arg.get_id() == "layout" { arg.value_parser(names()) } else { arg };
    command.mut_args(offer).mut_subcommands(with_presets)
}
