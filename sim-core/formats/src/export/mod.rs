//! A trace for other tools.

mod chrome;
mod csv;
mod jsonl;

pub use self::chrome::write_chrome;
pub use self::csv::write_csv;
pub use self::jsonl::{JsonLines, write_json_lines};
