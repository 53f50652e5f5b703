//! What the command prints, where we are asked to keep it.
//!
//! It goes to files and not to pipes: a program never waits for us to read a file, and is not ended by a signal when it
//! writes to one after we have gone.

use std::io::{self, Write};
use std::path::PathBuf;

use super::Tail;
use crate::secrets::Masker;

/// Of each of the two streams, and of both together.
const BYTES_KEPT: usize = 1 << 20;

pub struct Output {
    /// Standard output, and standard error.
    tails: [Tail; 2],
    is_echoed: bool,
    each: [String; 2],
    both: String,
}

fn keep(kept: &mut String, text: &str) {
    *kept += text;
    if kept.len() > 2 * BYTES_KEPT {
        kept.drain(..kept.ceil_char_boundary(kept.len() - BYTES_KEPT));
    }
}

impl Output {
    pub fn new(paths: [PathBuf; 2], is_echoed: bool) -> Self {
        Self { tails: paths.map(Tail::new), is_echoed, each: Default::default(), both: String::new() }
    }

    /// The lines that have come. At the end, also those that have no line break yet.
    pub fn read(&mut self, is_end: bool, masker: &Masker) -> io::Result<String> {
        let mut text = String::new();
        let consoles: [Box<dyn Write>; 2] = [Box::new(io::stdout()), Box::new(io::stderr())];
        for ((tail, kept), mut console) in self.tails.iter_mut().zip(&mut self.each).zip(consoles) {
            let mut bytes = Vec::new();
            tail.read(|lines| bytes.extend_from_slice(lines))?;
            while is_end && tail.is_behind() && bytes.len() < 64 * BYTES_KEPT {
                tail.read(|lines| bytes.extend_from_slice(lines))?;
            }
            bytes.extend(if is_end { tail.rest() } else { Vec::new() });
            if self.is_echoed {
                // As for the program itself, a console that has gone is no error.
                let _ = console.write_all(&bytes);
            }
            let new = masker.text(&String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(BYTES_KEPT)..]));
            keep(kept, &new);
            text += &new;
        }
        keep(&mut self.both, &text);
        Ok(text)
    }

    /// The last part of each, and of both as they came.
    pub fn into_kept(self) -> ([String; 2], String) {
        (self.each, self.both)
    }
}
