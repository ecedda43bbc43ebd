//! The options that several subcommands take.

use std::fmt::Display;
use std::time::{Duration, SystemTime};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use rimeid::{Config, Encoding, Layout, LayoutError};

use crate::args::time::{self, Form, Time};
use crate::failure::{Failure, Outcome};
use crate::output;

/// Options that override settings of the environment. Variables are read by [`Config`] and not by
/// clap, so that they mean the same to the command as to a service.
pub trait Flags {
    fn apply(&self, config: &mut Config) -> Outcome;
}

/// The environment's settings, with these flags in place of their variables.
pub fn config(flags: &[&dyn Flags]) -> Outcome<Config> {
    let mut config = Config::from_env();
    for flags in flags {
        flags.apply(&mut config)?;
    }
    Ok(config)
}

/// Overrides a setting, if its flag was given.
pub fn set(config: &mut Config, flag: &str, value: Option<impl Display>) -> Outcome {
    if let Some(value) = value {
        config.set(flag, &value.to_string())?;
    }
    Ok(())
}

/// As [`set`], for a length of time.
pub fn set_length(config: &mut Config, flag: &str, length: Option<Duration>) -> Outcome {
    set(config, flag, length.map(|length| format!("{length:?}")))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Layout")]
pub struct LayoutOptions {
    /// A preset (default, twitter, discord, instagram, sonyflake, mastodon, tsid, js53), or fields
    /// from the high bit down: time:41,datacenter:5,worker:5,sequence:12 [env: RIMEID_LAYOUT]
    /// [default: default]
    #[arg(long)]
    layout: Option<Layout>,
    /// Another epoch: Unix milliseconds, a date or an RFC 3339 time [env: RIMEID_EPOCH]
    #[arg(long, value_name = "TIME")]
    epoch: Option<Time>,
    /// Another tick length: 1ms, 10ms, 1s, ... [env: RIMEID_TICK]
    #[arg(long, value_name = "LENGTH", value_parser = tick)]
    tick: Option<Duration>,
}

impl Flags for LayoutOptions {
    fn apply(&self, config: &mut Config) -> Outcome {
        set(config, "--layout", self.layout)?;
        set(config, "--epoch", self.epoch.map(whole_ms).transpose()?)?;
        set_length(config, "--tick", self.tick)?;
        if let (Some(origin), Some(Ok(time))) =
            (config.origin("epoch"), config.get("epoch").map(str::parse))
        {
            warn_of_1970(origin, self.epoch.unwrap_or(time));
        }
        for (name, has_flag) in [("epoch", self.epoch.is_some()), ("tick", self.tick.is_some())] {
            if let (Some(_), Some(variable), false) = (self.layout, config.origin(name), has_flag) {
                output::note(format!("{variable} is set, and replaces the {name} of --layout"));
            }
        }
        Ok(())
    }
}

impl LayoutOptions {
    pub fn layout(&self) -> Outcome<Layout> {
        Ok(config(&[self])?.layout()?)
    }

    /// The tick and the epoch that were asked for, whatever the layout.
    pub fn tick_and_epoch_ms(&self) -> Outcome<(Option<Duration>, Option<u64>)> {
        let mut config = config(&[self])?;
        config.set("layout", SMALLEST)?;
        let layout = config.layout()?;
        let tick = config.origin("tick").map(|_| layout.tick());
        Ok((tick, config.origin("epoch").map(|_| layout.epoch_ms())))
    }
}

/// A layout that is small enough to take any tick.
const SMALLEST: &str = "time:1,sequence:1";

fn whole_ms(epoch: Time) -> Outcome<u128> {
    if epoch.form == Form::Relative {
        return Err(Failure::usage("--epoch must be the same in every run; give a date"));
    }
    match u128::try_from(epoch.at.as_nanosecond()) {
        Ok(nanos) if nanos % 1_000_000 == 0 => Ok(nanos / 1_000_000),
        _ => Err(Failure::usage(LayoutError::BadEpoch)),
    }
}

/// The time that was given for `option`, with a word on how it was read.
pub fn moment(option: &str, time: Time) -> Outcome<SystemTime> {
    if time.form == Form::Zoneless {
        output::note(format!("{option} names no zone, and is taken as UTC: {}", time.at));
    } else if time.form == Form::UnixMs
        && let Some(advice) = time::advice(&time.at.as_millisecond().to_string())
    {
        let at = time.at;
        return Err(Failure::usage(format!("{option}: as Unix milliseconds this is {at}{advice}")));
    }
    warn_of_1970(option, time);
    time.at.try_into().map_err(|why| Failure::usage(format!("{option}: {why}")))
}

/// A small number was likely meant as seconds, a year or a date.
fn warn_of_1970(option: &str, Time { at, form }: Time) {
    if form == Form::UnixMs && (1..100_000_000_000).contains(&at.as_millisecond()) {
        let advice = time::advice(&at.as_millisecond().to_string()).unwrap_or_default();
        output::warn(format!("{option} is read as Unix milliseconds, which makes it {at}{advice}"));
    }
}

/// Reads a tick as a layout's text does.
fn tick(text: &str) -> Result<Duration, LayoutError> {
    if text.contains(',') {
        return Err(LayoutError::BadTick);
    }
    Ok(format!("{SMALLEST},tick={text}").parse::<Layout>()?.tick())
}

#[derive(clap::Args)]
pub struct ClockOption {
    /// Where Snowflake IDs get their time: tsc, anchored, coarse or system [env: RIMEID_CLOCK]
    /// [default: tsc]
    #[arg(long, value_name = "NAME")]
    clock: Option<String>,
    /// What to do when that clock goes back: fail, wait:LENGTH, carry-on:LENGTH or spare
    /// [env: RIMEID_ROLLBACK] [default: wait:100ms]
    #[arg(long, value_name = "POLICY")]
    rollback: Option<String>,
}

impl Flags for ClockOption {
    fn apply(&self, config: &mut Config) -> Outcome {
        set(config, "--rollback", self.rollback.as_ref())?;
        set(config, "--clock", self.clock.as_ref())
    }
}

#[derive(clap::Args)]
pub struct SpreadOption {
    /// Scatter the sequence numbers at low traffic, for data that is sharded by `id % N`
    #[arg(long)]
    spread: bool,
}

impl SpreadOption {
    pub fn get(&self) -> bool {
        self.spread
    }
}

#[derive(clap::Args)]
pub struct EncodingOption {
    /// The text form of 64-bit IDs [default: decimal]
    #[arg(long, ignore_case = true, value_name = "FORM")]
    #[arg(value_parser = PossibleValuesParser::new(["decimal", "hex", "base32", "base62"])
        .try_map(|name| name.parse::<Encoding>()))]
    encoding: Option<Encoding>,
}

impl EncodingOption {
    pub fn get(&self) -> Encoding {
        self.encoding.unwrap_or_default()
    }

    /// For a kind of ID that has only one text form.
    pub fn refuse(&self) -> Outcome {
        match self.encoding {
            Some(_) => Err(Failure::usage("--encoding is for 64-bit IDs; this kind has one form")),
            None => Ok(()),
        }
    }
}
