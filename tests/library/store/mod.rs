//! The store of records, and the session formats.

mod formats;
mod in_place;
mod made_up;
mod packed;
mod runs;
mod several_runs;
mod traces;
