//! The sockets: who has connected, and which of them have something to say.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token};

use super::Notice;
use super::connection::Connection;
use super::users::{SameUser, Unwelcome};
use super::wire::Outgoing;

const LISTENER: Token = Token(0);

/// Below the usual limit of 1,024 open files.
const CONNECTIONS: usize = 900;

/// How long a client that is on its way out gets to read our last line.
const LINGER: Duration = Duration::from_millis(500);

/// How long a client has to join before it must make way, when no more can be taken in.
const TIME_TO_JOIN: Duration = Duration::from_secs(1);

pub(super) struct Client {
    pub connection: Connection,
    pub joined_as: Option<Member>,
    came: Instant,
}

#[derive(Clone)]
pub(super) struct Member {
    pub name: String,
    /// Whether it answers asks itself.
    pub answers: bool,
}

struct Leaver {
    connection: Connection,
    since: Instant,
}

pub(super) struct Lobby {
    poll: Poll,
    events: Events,
    listener: Option<TcpListener>,
    /// `None` if anyone may connect.
    same_user: Option<SameUser>,
    /// Callers are waiting whom the system would not let us take. It does not tell us of them again.
    is_full: bool,
    last_token: usize,
    pub clients: BTreeMap<Token, Client>,
    leaving: BTreeMap<Token, Leaver>,
    pub notices: Vec<Notice>,
}

impl Lobby {
    pub fn bind(address: SocketAddr, any_user: bool) -> io::Result<Self> {
        let (poll, mut listener) = (Poll::new()?, TcpListener::bind(address)?);
        poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
        let same_user = if any_user { None } else { SameUser::of(listener.local_addr()?) };
        let mut notices = Vec::new();
        if !any_user && same_user.is_none() {
            let text =
                "On this system Clockscope cannot tell whose program connects, so any user of this machine can join";
            notices.push(Notice { text: text.to_owned(), is_trouble: false });
        }
        Ok(Self {
            poll,
            events: Events::with_capacity(1024),
            listener: Some(listener),
            same_user,
            is_full: false,
            last_token: 0,
            clients: BTreeMap::new(),
            leaving: BTreeMap::new(),
            notices,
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
        let mut has_callers = self.is_full;
        for event in &self.events {
            has_callers |= event.token() == LISTENER;
            if let Some(client) = self.clients.get_mut(&event.token()) {
                client.connection.note_readiness(event);
            } else if let Some(leaver) = self.leaving.get_mut(&event.token()) {
                leaver.connection.note_readiness(event);
            }
        }
        self.leaving.retain(|_, leaver| !leaver.connection.linger() && leaver.since.elapsed() < LINGER);
        if has_callers {
            self.accept();
        }
    }

    fn accept(&mut self) {
        while let Some(listener) = &self.listener {
            let error = match listener.accept() {
                Ok((stream, caller)) => {
                    self.admit(stream, caller);
                    continue;
                }
                Err(error) => error,
            };
            match error.kind() {
                ErrorKind::WouldBlock => {
                    if std::mem::take(&mut self.is_full) {
                        self.notices.push(Notice { text: "Taking connections again".to_owned(), is_trouble: false });
                    }
                    return;
                }
                ErrorKind::Interrupted | ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset => {}
                _ if self.make_room(&error) => {}
                _ => return,
            }
        }
    }

    /// Says once that no one can be taken in. Returns whether someone made way.
    fn make_room(&mut self, error: &io::Error) -> bool {
        if !std::mem::replace(&mut self.is_full, true) {
            let text = format!(
                "Cannot take another connection, with {} open: {error}. Callers wait until one closes; `ulimit -n` raises the limit",
                self.clients.len()
            );
            self.notices.push(Notice { text, is_trouble: true });
        }
        match self.oldest_idler() {
            Some(idler) if self.clients[&idler].came.elapsed() >= TIME_TO_JOIN => {
                self.evict(idler, "it did not join, and others were waiting to connect");
                true
            }
            _ => false,
        }
    }

    fn admit(&mut self, mut stream: TcpStream, caller: SocketAddr) {
        self.last_token += 1;
        let token = Token(self.last_token);
        let interest = Interest::READABLE | Interest::WRITABLE;
        if let Err(error) =
            stream.set_nodelay(true).and_then(|()| self.poll.registry().register(&mut stream, token, interest))
        {
            self.notices.push(Notice { text: format!("A connection was turned away: {error}"), is_trouble: true });
            return;
        }
        let client = Client { connection: Connection::new(stream), joined_as: None, came: Instant::now() };
        self.clients.insert(token, client);
        if let Err(why) = self.check_user(caller) {
            let message = why.to_string();
            self.dismiss(token, Some(&Outgoing::Error { message: &message }));
            self.notices.push(Notice { text: format!("A connection was turned away: {message}"), is_trouble: true });
        } else if self.clients.len() > CONNECTIONS {
            let idler = self.oldest_idler().unwrap_or(token);
            self.evict(idler, &format!("at most {CONNECTIONS} programs may be connected"));
        }
    }

    fn check_user(&self, caller: SocketAddr) -> Result<(), Unwelcome> {
        let Some(same_user) = &self.same_user else { return Ok(()) };
        same_user.check(self.address().ok_or(Unwelcome::Unknown)?, caller)
    }

    /// The one that has been there longest without joining.
    fn oldest_idler(&self) -> Option<Token> {
        self.clients.iter().find(|(_, client)| client.joined_as.is_none()).map(|(token, _)| *token)
    }

    /// Frees its socket at once.
    fn evict(&mut self, token: Token, message: &str) {
        self.dismiss(token, Some(&Outgoing::Error { message }));
        self.leaving.remove(&token);
    }

    pub fn has_work(&self) -> bool {
        self.clients.values().any(|client| client.connection.has_work())
    }

    pub fn dismiss(&mut self, token: Token, last_line: Option<&Outgoing<'_>>) {
        if let Some(Client { mut connection, .. }) = self.clients.remove(&token) {
            if let Some(line) = last_line {
                let _not_reading = connection.send(line);
            }
            if !connection.linger() {
                self.leaving.insert(token, Leaver { connection, since: Instant::now() });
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
