//! The checks of the `RIMEID_*` variables. No value is ever shown.

use std::env;

use rimeid::Config;

use super::Finding;
use super::Grade::{Fail, Fine, Warn};
use crate::args::files;
use crate::input::sanitize;

/// The masking key, if there is one.
pub fn key() -> Option<Finding> {
    env::var_os("RIMEID_KEY")?;
    Some(match files::keys() {
        Ok(_) => ("RIMEID_KEY is well formed".into(), Fine),
        Err(error) => {
            (error.to_string(), Fail("Masked IDs cannot be read or written. Correct it."))
        }
    })
}

/// Variables that nothing reads, if there are any. A misspelt one leaves its setting at the default.
pub fn unknown_variables() -> Option<Finding> {
    let others =
        ["RIMEID_IDLE_TIMEOUT", "RIMEID_KEY", "RIMEID_LISTEN", "RIMEID_MACHINE", "RIMEID_VMCLOCK"]
            .map(String::from);
    let known: Vec<_> = Config::variables().chain(others).collect();
    let mut unknown = Vec::new();
    for (name, _) in env::vars_os() {
        let (name, upper) = (name.to_string_lossy(), name.to_string_lossy().to_ascii_uppercase());
        // Only Windows ignores the case of a variable's name.
        let is_known = known.iter().any(|known| *known == name || cfg!(windows) && *known == upper);
        if upper.starts_with("RIMEID_") && !is_known && !is_from_kubernetes(&name) {
            unknown.push(sanitize(&name, 60));
        }
    }
    unknown.sort();
    let advice = "Check the spelling; `rimeid doctor --help` shows each option's variable.";
    (!unknown.is_empty()).then(|| (format!("not known: {}", unknown.join(", ")), Warn(advice)))
}

/// A pod gets `NAME_SERVICE_HOST`, `NAME_SERVICE_PORT...` and `NAME_PORT...` for each service.
fn is_from_kubernetes(variable: &str) -> bool {
    variable.match_indices('_').any(|(at, _)| {
        let (service, rest) = variable.split_at(at);
        (rest.starts_with("_SERVICE_") || rest.starts_with("_PORT"))
            && (service == "RIMEID" || env::var_os(format!("{service}_SERVICE_HOST")).is_some())
    })
}
