//! Whether the members' command lines let the cluster lose a write.

use std::time::Duration;

use super::failure::Failure;
use super::flags::{self, Flags};
use super::gateway::{Gateway, Member};
use crate::store::remote::failover;
use crate::store::{Durability, StoreError};

/// The switches that lose writes, and how.
const RISKS: [(&str, &str); 2] = [
    ("unsafe-no-fsync", "a power cut loses writes"),
    ("force-new-cluster", "its next start leaves the other members and their writes behind"),
];

/// Asks every member that the URL names, since each has flags of its own. `store` goes in front of
/// what is found. It is an error if none answers.
pub(super) fn read(
    gateway: &Gateway,
    timeout: Duration,
    store: &str,
) -> Result<Durability, StoreError> {
    let (mut risks, mut unverified, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    let count = gateway.url.endpoints.len();
    for member in gateway.members(timeout) {
        let who = if count > 1 { member.endpoint } else { "it" };
        match flags_of(&member) {
            Ok(Some(flags)) => {
                let on = RISKS.iter().filter(|(name, _)| flags.is_on(name));
                risks.extend(on.map(|(name, harm)| format!("{who} runs with --{name}, so {harm}")));
            }
            Ok(None) => {
                unverified.push(format!("{who} has a --config-file or hides /{}", flags::PAGE))
            }
            Err(failure) => {
                unverified.push(format!("{who} gives no answer"));
                errors.push(gateway.failover.blame(who, failure.into_error()));
            }
        }
    }
    if errors.len() == count {
        Err(failover::of_all(&errors))
    } else if !risks.is_empty() {
        Ok(Durability::AtRisk(format!("{store}: {}", risks.join("; "))))
    } else if !unverified.is_empty() {
        let unverified = unverified.join("; ");
        Ok(Durability::Unknown(format!(
            "{store}: --unsafe-no-fsync is not shown to be off: {unverified}"
        )))
    } else {
        Ok(Durability::Sound)
    }
}

fn flags_of(member: &Member<'_>) -> Result<Option<Flags>, Failure> {
    let (status, page) = member.get(flags::PAGE)?;
    // That is how a proxy says that it cannot reach the member. A page that it keeps back is a 4xx.
    if status.is_server_error() {
        return Err(Failure::from_answer(status, &page.body));
    }
    Ok(Flags::from_page(&page.body))
}
