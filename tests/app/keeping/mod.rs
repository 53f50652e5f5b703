//! No run, note or file is lost.
