//! No run, note or file is lost.

mod desk;
mod losses;
mod property;
mod recovery;
