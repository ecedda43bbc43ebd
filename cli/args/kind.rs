//! The kinds of ID that the command issues.

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Kind {
    Snowflake,
    Uuid7,
    Uuid4,
    Ulid,
    Ticket,
}

impl Kind {
    /// Whether it has 128 bits, and not 64.
    #[cfg(feature = "serve")]
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Uuid7 | Self::Uuid4 | Self::Ulid)
    }
}
