//! Fleets of leased generators whose store is lost, restored or moved.

mod forgetting;
mod operations;
mod outages;
