//! The store of records, and the session formats.

mod formats;
mod made_up;
mod packed;
mod several_runs;
mod traces;
