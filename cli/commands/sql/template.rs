//! Text with `{name}` where a value goes.

use std::collections::HashMap;
use std::fmt::Display;

/// The values that templates may name. Unlike with `format!`, each template names only some.
#[derive(Clone, Default)]
pub struct Values(HashMap<&'static str, String>);

impl Values {
    pub fn with(mut self, name: &'static str, value: impl Display) -> Self {
        self.0.insert(name, value.to_string());
        self
    }

    /// A value is not searched for names in its turn, so it may hold a user's braces.
    pub fn fill(&self, template: &str) -> String {
        let (mut filled, mut rest) = (String::new(), template.trim_end());
        while let Some((before, after)) = rest.split_once('{') {
            let (name, after) = after.split_once('}').expect("a template closes its braces");
            filled.extend([before, &self.0[name]]);
            rest = after;
        }
        filled + rest
    }
}
