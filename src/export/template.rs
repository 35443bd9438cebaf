//! Renders sections of the templates `net.c.in` and `net.rs.in`.
//!
//! A line such as `=== layer` starts a section. A section has placeholders, such as `$name`. A line that starts
//! with conditions, such as `[softmax]` or `[!streamed]`, is included only if they all hold.

/// The values of the conditions and placeholders.
#[derive(Default)]
pub struct Bindings {
    true_conditions: Vec<&'static str>,
    /// Sorted from the longest placeholder to the shortest, because one may be a prefix of another.
    values: Vec<(&'static str, String)>,
}

impl Bindings {
    pub fn set_condition(&mut self, condition: &'static str, is_true: bool) {
        self.true_conditions.extend(is_true.then_some(condition));
    }

    pub fn set_value(&mut self, placeholder: &'static str, value: impl ToString) {
        self.values.retain(|&(other, _)| other != placeholder);
        let position = self.values.partition_point(|(other, _)| other.len() > placeholder.len());
        self.values.insert(position, (placeholder, value.to_string()));
    }

    /// Returns the selected lines of `section`, with its placeholders replaced.
    pub fn render(&self, template: &str, section: &str) -> String {
        let lines = template.lines().skip_while(|line| line.strip_prefix("=== ") != Some(section)).skip(1);
        let selected =
            lines.take_while(|line| !line.starts_with("=== ")).filter_map(|line| self.select_line(line));
        let text: String = selected.flat_map(|line| [line, "\n"]).collect();
        self.values.iter().fold(text, |text, (placeholder, value)| text.replace(placeholder, value))
    }

    /// Returns `line` without its conditions, if they hold.
    fn select_line<'a>(&self, mut line: &'a str) -> Option<&'a str> {
        while let Some((condition, rest)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let is_true = self.true_conditions.contains(&condition.trim_start_matches('!'));
            line = (is_true != condition.starts_with('!')).then_some(rest)?;
        }
        Some(line)
    }
}
