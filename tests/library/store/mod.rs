//! The store of records, and the session formats.
