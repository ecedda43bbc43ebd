//! What can round an ID, by making a floating-point number of it.

/// Above this, a double no longer holds every integer.
pub const SAFE: u64 = 1 << 53;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Spreadsheet,
    JavaScript,
    /// They are still written as floats.
    Float,
}

impl Rounding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Spreadsheet => "spreadsheet",
            Self::JavaScript => "javascript",
            Self::Float => "float",
        }
    }

    pub fn warning(self) -> String {
        let by = match self {
            Self::Spreadsheet => "a spreadsheet, which keeps 15 digits",
            Self::JavaScript => "JavaScript, whose numbers keep 53 bits",
            Self::Float => "becoming floats, as a data frame's column does if a cell is empty",
        };
        format!("these IDs look rounded by {by}; export them again, as text")
    }
}

pub fn is_double(id: u64) -> bool {
    id as f64 as u128 == u128::from(id)
}

pub fn may_be_a_rounded_double(id: u64) -> bool {
    id >= SAFE && is_double(id)
}
