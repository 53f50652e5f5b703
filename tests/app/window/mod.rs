//! The window's real controls, and what they bring about.

mod attached;
mod changing;
mod editing;
mod files;
mod functions;
mod panels;
mod playing;
mod programs;
mod runs;
mod shell;
mod timeline;
