//! A trace for other tools.

mod chrome;
mod csv;
mod jsonl;

pub use self::chrome::{is_chrome, write_chrome};
pub use self::csv::{is_csv, write_csv};
pub use self::jsonl::{JsonLines, is_json_lines, write_json_lines};
