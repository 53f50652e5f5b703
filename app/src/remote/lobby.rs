//! The sockets: who has connected, and which of them have something to say.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use mio::net::TcpListener;
use mio::{Events, Interest, Poll, Token};

use super::connection::Connection;
use super::wire::Outgoing;

const LISTENER: Token = Token(0);

/// Below the usual limit of 1,024 open files.
const CONNECTIONS: usize = 900;

/// How long a client that is on its way out gets to read our last line.
const LINGER: Duration = Duration::from_millis(500);

pub(super) struct Client {
    pub connection: Connection,
    /// From its join: its name, and whether it answers asks.
    pub joined_as: Option<(String, bool)>,
}

pub(super) struct Lobby {
    poll: Poll,
    events: Events,
    listener: Option<TcpListener>,
    last_token: usize,
    pub clients: BTreeMap<Token, Client>,
    leaving: BTreeMap<Token, (Connection, Instant)>,
}

impl Lobby {
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let (poll, mut listener) = (Poll::new()?, TcpListener::bind(address)?);
        poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
        Ok(Self {
            poll,
            events: Events::with_capacity(1024),
            listener: Some(listener),
            last_token: 0,
            clients: BTreeMap::new(),
            leaving: BTreeMap::new(),
        })
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.listener.as_ref()?.local_addr().ok()
    }

    /// Waits up to `wait` for any socket to be ready.
    pub fn poll(&mut self, wait: Duration) {
        // The system counts this wait in whole milliseconds, so a shorter one is slept in slices.
        let whole_millis = Duration::from_millis(wait.as_millis() as u64);
        // A signal may cut it short, which the next turn makes good.
        let _interrupted = self.poll.poll(&mut self.events, Some(whole_millis));
        if self.events.is_empty() && whole_millis.is_zero() && !wait.is_zero() {
            std::thread::sleep(wait.min(Duration::from_micros(100)) / 2);
        }
        let mut has_callers = false;
        for event in &self.events {
            has_callers |= event.token() == LISTENER;
            let staying = self.clients.get_mut(&event.token()).map(|client| &mut client.connection);
            if let Some(connection) =
                staying.or_else(|| self.leaving.get_mut(&event.token()).map(|leaving| &mut leaving.0))
            {
                connection.may_have_input |= event.is_readable() || event.is_read_closed() || event.is_error();
                connection.flush();
            }
        }
        if has_callers {
            self.accept();
        }
        self.leaving.retain(|_, (connection, since)| !connection.linger() && since.elapsed() < LINGER);
    }

    fn accept(&mut self) {
        while let Some((mut stream, _)) = self.listener.as_ref().and_then(|listener| listener.accept().ok()) {
            self.last_token += 1;
            let token = Token(self.last_token);
            if stream
                .set_nodelay(true)
                .and_then(|()| {
                    self.poll.registry().register(&mut stream, token, Interest::READABLE | Interest::WRITABLE)
                })
                .is_ok()
            {
                self.clients.insert(token, Client { connection: Connection::new(stream), joined_as: None });
            }
            if self.clients.len() > CONNECTIONS {
                // The one that has been there longest without joining, which may be this one.
                let idler = self
                    .clients
                    .iter()
                    .find(|(_, client)| client.joined_as.is_none())
                    .map_or(token, |(token, _)| *token);
                self.dismiss(
                    idler,
                    Some(&Outgoing::Error { message: &format!("at most {CONNECTIONS} programs may be connected") }),
                );
                self.leaving.remove(&idler);
            }
        }
    }

    pub fn dismiss(&mut self, token: Token, last_line: Option<&Outgoing<'_>>) {
        if let Some(Client { mut connection, .. }) = self.clients.remove(&token) {
            last_line.map(|line| connection.send(line));
            if !connection.linger() {
                self.leaving.insert(token, (connection, Instant::now()));
            }
        }
    }

    /// Says a last line to everyone, and stops listening.
    pub fn close(&mut self, last_line: &Outgoing<'_>) {
        self.listener = None;
        while let Some(token) = self.clients.keys().next().copied() {
            self.dismiss(token, Some(last_line));
        }
        while !self.leaving.is_empty() {
            self.poll(Duration::from_millis(5));
        }
    }
}
