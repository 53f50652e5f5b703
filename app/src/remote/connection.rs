//! One client's socket, as lines. It never blocks, and its buffers are bounded.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;

use mio::event::Event;
use mio::net::TcpStream;

use super::fault::Fault;
use super::wire::Outgoing;
use crate::formats::safe_json;
use crate::limits;

/// What a client may leave unread before it counts as no longer reading.
pub(super) const BACKLOG_BYTES: usize = 16 << 20;

/// What a client may send between two lines from us before it counts as flooding.
pub(super) const LINES_A_TURN: u64 = 100_000;
pub(super) const BYTES_A_TURN: usize = 64 << 20;

/// epoll and kqueue report any byte that comes after a short read. On Windows, mio watches a socket
/// again only once a read would block.
const SHORT_READ_DRAINS: bool = cfg!(unix);

pub(super) struct Connection {
    pub stream: TcpStream,
    /// Readiness is reported once, so it is kept until a read would block.
    may_have_input: bool,
    /// Its end has been reported, and only a read will reach it.
    is_closing: bool,
    input: Vec<u8>,
    /// Where the next line starts in `input`, and how far it is known to have no newline.
    taken: usize,
    searched: usize,
    has_closed: bool,
    output: Vec<u8>,
    lines_this_turn: u64,
    bytes_this_turn: usize,
}

impl Connection {
    pub fn new(stream: TcpStream) -> Self {
        Self {
            stream,
            may_have_input: true,
            is_closing: false,
            input: Vec::new(),
            taken: 0,
            searched: 0,
            has_closed: false,
            output: Vec::new(),
            lines_this_turn: 0,
            bytes_this_turn: 0,
        }
    }

    pub fn note_readiness(&mut self, event: &Event) {
        self.is_closing |= event.is_read_closed() || event.is_error();
        self.may_have_input |= event.is_readable() || self.is_closing;
        self.flush();
    }

    pub fn has_work(&self) -> bool {
        self.may_have_input || self.has_closed || self.searched < self.input.len()
    }

    /// Reads what has come, once. Returns whether there was any.
    fn fill(&mut self) -> bool {
        let mut buffer = [0; 8192];
        while self.may_have_input {
            match self.stream.read(&mut buffer) {
                Ok(read @ 1..) => {
                    self.input.drain(..self.taken);
                    self.searched -= std::mem::take(&mut self.taken);
                    self.input.extend_from_slice(&buffer[..read]);
                    self.may_have_input = read == buffer.len() || self.is_closing || !SHORT_READ_DRAINS;
                    return true;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.may_have_input = false,
                Ok(0) | Err(_) => (self.may_have_input, self.has_closed) = (false, true),
            }
        }
        false
    }

    /// The next whole line, if one has come. An error says why the client must go.
    pub fn next_line(&mut self) -> Result<Option<&[u8]>, Fault> {
        let end = loop {
            if let Some(newline) = self.input[self.searched..].iter().position(|byte| *byte == b'\n') {
                break self.searched + newline + 1;
            }
            self.searched = self.input.len();
            if self.searched - self.taken > limits::LINE_BYTES {
                break self.searched;
            }
            if !self.fill() {
                return if self.has_closed { Err(Fault::Closed) } else { Ok(None) };
            }
        };
        let line = std::mem::replace(&mut self.taken, end)..end;
        self.searched = end;
        self.lines_this_turn += 1;
        self.bytes_this_turn += line.len();
        if line.len() > limits::LINE_BYTES {
            return Err(Fault::LongLine);
        }
        if self.lines_this_turn > LINES_A_TURN || self.bytes_this_turn > BYTES_A_TURN {
            return Err(Fault::Flood);
        }
        Ok(Some(&self.input[line]))
    }

    /// Whether it has closed with nothing more said. What it did say stays, to be read later.
    pub fn has_left_silently(&mut self) -> bool {
        self.taken == self.input.len() && !self.fill() && self.has_closed
    }

    pub fn send(&mut self, line: &Outgoing<'_>) -> Result<(), Fault> {
        if self.output.len() > BACKLOG_BYTES {
            self.output = Vec::new();
            return Err(Fault::StoppedReading);
        }
        (self.lines_this_turn, self.bytes_this_turn) = (0, 0);
        safe_json::write(&mut self.output, line).map_err(Fault::Unwritable)?;
        self.output.push(b'\n');
        self.flush();
        Ok(())
    }

    /// A client that cannot be written to may still have said `leave`, so reading decides its fate.
    pub fn flush(&mut self) {
        while !self.output.is_empty() {
            match self.stream.write(&self.output) {
                Ok(written @ 1..) => drop(self.output.drain(..written)),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return,
                Ok(0) | Err(_) => self.output.clear(),
            }
        }
    }

    /// Winds down, and says whether the client has gone too. Closing with input unread would
    /// reset the connection, and the client could lose our last line.
    pub fn linger(&mut self) -> bool {
        self.flush();
        if self.output.is_empty() {
            let _already_closed = self.stream.shutdown(Shutdown::Write);
        }
        self.fill();
        (self.taken, self.searched) = (self.input.len(), self.input.len());
        self.has_closed
    }
}
