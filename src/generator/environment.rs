//! A node id from the environment.

use std::env::{self, VarError};

use crate::error::Error;
use crate::layout::Layout;

/// The name of an environment variable, and what it holds.
pub(super) enum Variable {
    Number(String),
    PodName(String),
}

impl Variable {
    pub(super) fn node(&self, layout: &Layout) -> Result<u64, Error> {
        let (Self::Number(name) | Self::PodName(name)) = self;
        let refuse = |problem: &dyn std::fmt::Display| Error::setting(format!("${name}"), problem);
        let value = env::var(name).map_err(|error| match error {
            VarError::NotPresent => refuse(&"it is not set, and must give this process's node id"),
            VarError::NotUnicode(_) => refuse(&"it is not text"),
        })?;
        let (digits, shape) = match self {
            Self::Number(_) => (Some(value.trim()), "a whole number"),
            Self::PodName(_) => {
                (ordinal(value.trim()), "a StatefulSet's pod name, such as orders-7")
            }
        };
        let digits = digits.filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
        let node = digits.and_then(|digits| digits.parse().ok()).ok_or_else(|| {
            refuse(&format!("{:?} is not {shape}", value.chars().take(80).collect::<String>()))
        })?;
        layout.encode(0, node, 0).map(|_| node).map_err(|error| refuse(&error))
    }
}

/// The last part of the host name. A Deployment's pod ends in five random characters, which may all
/// be digits, so an ordinal has at most four.
fn ordinal(pod: &str) -> Option<&str> {
    let (_, ordinal) = pod.split('.').next()?.rsplit_once('-')?;
    (ordinal.len() <= 4).then_some(ordinal)
}
