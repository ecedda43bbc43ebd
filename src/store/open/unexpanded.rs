//! Paths that a shell would have changed.
//!
//! One line of settings may reach some processes through a shell, and others through systemd, Docker
//! or a `.env` file, which pass it on as it is. They would then be on two stores, and repeat IDs.

use std::path::Path;

/// What a shell would have taken out of `location`, unless there is a folder of that very name.
pub(super) fn left_in(location: &str) -> Option<&'static str> {
    let is_variable = |name: &str| {
        name.strip_prefix('$').is_some_and(|name| name.starts_with(char::is_alphabetic))
            || name.len() > 2 && name.starts_with('%') && name.ends_with('%')
            || name.contains("${")
            || name.contains("$(")
    };
    let left = if location.starts_with('~') {
        "a ~ that was not expanded"
    } else if location.split(['/', '\\']).any(is_variable) {
        "a variable that was not expanded"
    } else if location.starts_with(['"', '\'']) {
        "quotes around it"
    } else if location.trim() != location {
        "a space or a line break at its edge"
    } else {
        return None;
    };
    (!Path::new(location).is_dir()).then_some(left)
}
