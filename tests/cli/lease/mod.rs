//! The commands that take leases, look at them or move them.

#[cfg(unix)]
mod alarms;
mod doctor;
mod fingerprint;
mod move_store;
mod nodes;
#[cfg(unix)]
mod owners;
