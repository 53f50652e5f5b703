use std::fmt;

use ron::error::{Error, SpannedError};

use clockscope_trace::limits;
use clockscope_trace::words::{excerpt, unknown};

/// A mistake in a scenario, and where it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct ScenarioError {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    /// What is wrong, with the nearest valid name if one is misspelt.
    pub message: String,
}

impl fmt::Display for ScenarioError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}: {}", self.line, self.column, self.message)
    }
}

pub(super) fn error_at(source: &str, offset: usize, message: impl Into<String>) -> ScenarioError {
    let before = source.get(..offset).unwrap_or_default();
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    ScenarioError {
        line: before.matches('\n').count() + 1,
        column: before[line_start..].chars().count() + 1,
        message: message.into(),
    }
}

/// Restates one of ron's errors for someone who has never seen RON.
pub(super) fn syntax_error(source: &str, error: SpannedError) -> ScenarioError {
    const UNCLOSED: &str = "the file ends before all its brackets are closed";
    let end = error.span.end;
    let rest_of_line: String = source.lines().nth(end.line - 1).unwrap_or("").chars().skip(end.col - 1).collect();
    let here = excerpt(rest_of_line.trim());
    // ron stops just after a name that it does not know.
    let mut column = end.col;
    let mut misspelt = |what, found: &str, valid: &[&str]| {
        column = end.col.saturating_sub(found.chars().count()).max(1);
        unknown(what, found, valid.iter().copied())
    };
    let invisible =
        rest_of_line.chars().next().filter(|c| !c.is_ascii_whitespace() && (c.is_whitespace() || c.is_control()));
    let message = match &error.code {
        _ if let Some(invisible) = invisible => {
            format!(
                "there is an invisible character here, U+{:04X}; type a plain space in its place",
                u32::from(invisible)
            )
        }
        Error::NoSuchStructField { expected, found, .. } => misspelt("field", found, expected),
        Error::NoSuchEnumVariant { expected, found, outer } => {
            let what = match outer.as_deref() {
                Some("Action") => "action",
                Some("Clock") => "clock mode",
                Some("Expect") => "expectation",
                Some("Role") => "role",
                _ => "name",
            };
            misspelt(what, found, expected)
        }
        Error::ExpectedDifferentStructName { expected, found } => {
            format!("expected `{expected}(` but found `{}`; a title or a comment needs // before it", excerpt(found))
        }
        Error::MissingStructField { field, .. } => format!("`{field}` is missing from what ends here"),
        Error::DuplicateStructField { field, .. } => format!("`{field}` is given twice"),
        Error::ExpectedString => {
            format!("names and durations go in straight double quotes, like \"50ms\"; found `{here}`")
        }
        Error::ExpectedIdentifier => format!(
            "expected a name without quotes before `{here}`, as in `clock: Fast` or `Send(to: \"a\", message: \"m\")`"
        ),
        Error::ExpectedAttribute => "a comment starts with //, not with #".to_owned(),
        Error::ExpectedComma if here.is_empty() => UNCLOSED.to_owned(),
        Error::ExpectedComma => format!("expected a comma or a closing bracket before `{here}`"),
        Error::ExpectedStructLike => "expected `(` here; even with no options, write it like RealTime()".to_owned(),
        Error::ExpectedNamedStructLike("Scenario") => {
            "a scenario starts with `Scenario(`; a title or a comment needs // before it".to_owned()
        }
        Error::Eof => UNCLOSED.to_owned(),
        Error::ExceededRecursionLimit => format!("actions nest deeper than the limit of {}", limits::NESTING),
        other => excerpt(&other.to_string()),
    };
    ScenarioError { line: end.line, column, message }
}
