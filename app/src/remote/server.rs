//! The master clock's side of the wire.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use mio::Token;

use super::lobby::Lobby;
use super::wire::{self, Outgoing};
use super::{Attendance, ListenOptions, Notice};
use crate::engine::{Engine, Input, RemoteOp, Setup};
use crate::scenario::Scenario;
use crate::time::{Span, WallTime};
use crate::trace::Lane;
use crate::words::excerpt;

/// Someone at work for this long is named. There is no heartbeat, since people sit at breakpoints.
const NAMED_AFTER: Span = Span::millis(5_000);

/// So that one talkative client does not keep the others waiting.
const LINES_A_ROUND: usize = 64;
const STEPS_A_LINE: usize = 4096;

pub struct Server {
    lobby: Lobby,
    /// Who must join before the run starts; `None` once it has.
    expected: Option<Vec<String>>,
    tokens: BTreeMap<String, Token>,
    stall_after: Option<Span>,
    /// Who has been named as silent, and since when it has been.
    silent: Vec<(Lane, WallTime, String)>,
    notices: Vec<Notice>,
}

impl Server {
    /// `setup` is what [`ListenOptions::admit`] gave.
    pub fn bind(options: &ListenOptions, scenario: &Scenario, setup: &Setup) -> Result<Self> {
        let address = options.loopback_address()?;
        Ok(Self {
            lobby: Lobby::bind(address).with_context(|| format!("cannot listen on {address}"))?,
            expected: Some([scenario.remotes(), setup.guests.clone()].concat()),
            tokens: BTreeMap::new(),
            stall_after: options.stall_after,
            silent: Vec::new(),
            notices: Vec::new(),
        })
    }

    pub fn attendance(&self) -> Attendance {
        Attendance {
            address: self.lobby.address(),
            joined: self.tokens.keys().cloned().collect(),
            awaited: self.expected.iter().flatten().filter(|name| !self.tokens.contains_key(*name)).cloned().collect(),
            silent: self.silent.iter().map(|silent| silent.2.clone()).collect(),
        }
    }

    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    fn notice(&mut self, is_trouble: bool, text: String) {
        self.notices.push(Notice { text, is_trouble });
    }

    /// Lets programs join until all that are expected, and at least one, are there. Returns whether
    /// the run may go.
    pub fn gather(&mut self, engine: &mut Engine, wait: Duration) -> bool {
        if self.expected.is_none() {
            return true;
        }
        self.lobby.poll(wait);
        for token in self.lobby.clients.keys().copied().collect::<Vec<_>>() {
            let Some(client) = self.lobby.clients.get_mut(&token) else { continue };
            if client.joined_as.is_none() {
                self.hear(token, engine, &|| WallTime::ZERO);
            } else if client.connection.has_left_silently() {
                self.dismiss(token, engine, WallTime::ZERO, "it went away before the run started");
            }
        }
        let is_complete = |expected: &mut Vec<String>| {
            !self.tokens.is_empty() && expected.iter().all(|name| self.tokens.contains_key(name))
        };
        let Some(expected) = self.expected.take_if(is_complete) else { return false };
        let mut present: Vec<(String, bool)> =
            self.lobby.clients.values().filter_map(|client| client.joined_as.clone()).collect();
        present.sort_by_key(|(name, _)| expected.iter().position(|expected| expected == name).unwrap_or(usize::MAX));
        for (name, answers) in present {
            self.apply(engine, WallTime::ZERO, name, RemoteOp::Join { answers });
        }
        true
    }

    /// Waits up to `wait` for lines, and plays them into the engine; just one if `stepping`.
    pub fn exchange(&mut self, engine: &mut Engine, wait: Duration, stepping: bool, now: &dyn Fn() -> WallTime) {
        let has_work = self.lobby.clients.values().any(|client| client.connection.has_work());
        self.lobby.poll(if has_work { Duration::ZERO } else { wait });
        let ready: Vec<Token> = self
            .lobby
            .clients
            .iter()
            .filter(|(_, client)| client.connection.has_work())
            .map(|(token, _)| *token)
            .collect();
        for token in ready {
            for _ in 0..LINES_A_ROUND {
                if engine.outcome().is_some() || !self.hear(token, engine, now) {
                    break;
                }
                if stepping {
                    return;
                }
                catch_up(engine, now());
                self.deliver(engine);
            }
        }
        self.watch_for_silence(engine, now());
    }

    /// Takes one line from a client. Returns whether there was one, or the client's end.
    fn hear(&mut self, token: Token, engine: &mut Engine, now: &dyn Fn() -> WallTime) -> bool {
        let Some(client) = self.lobby.clients.get_mut(&token) else { return false };
        let said = match client.connection.next_line() {
            Ok(None) => return false,
            Ok(Some(line)) if line.trim_ascii().is_empty() => return true,
            Ok(Some(line)) => wire::parse(line),
            Err(why) => Err(why),
        };
        let (known_as, wall) = (client.joined_as.as_ref().map(|joined| joined.0.clone()), now());
        if self.expected.is_none() {
            catch_up(engine, wall);
        }
        if engine.outcome().is_some() {
            return false;
        }
        let taken = said.and_then(|said| match (known_as, said) {
            (None, (RemoteOp::Join { answers }, Some(name))) => self.join(token, engine, wall, name, answers),
            (None, _) => Err("the first line must be a join".to_owned()),
            (Some(_), (RemoteOp::Join { .. }, _)) => Err("it joined twice".to_owned()),
            (Some(name), (RemoteOp::Leave, _)) => {
                self.tokens.remove(&name);
                self.lobby.dismiss(token, None);
                self.notice(false, format!("{name} left"));
                engine.apply(wall, Input::Remote(name, RemoteOp::Leave))
            }
            (Some(name), (op, _)) => engine.apply(wall, Input::Remote(name, op)),
        });
        if let Err(why) = taken {
            self.dismiss(token, engine, wall, &why);
        }
        true
    }

    fn join(
        &mut self,
        token: Token,
        engine: &mut Engine,
        wall: WallTime,
        name: String,
        answers: bool,
    ) -> Result<(), String> {
        if self.tokens.contains_key(&name) {
            return Err(format!("the name `{}` is in use", excerpt(&name)));
        }
        engine.check_join(&name)?;
        if let Some(client) = self.lobby.clients.get_mut(&token) {
            client.joined_as = Some((name.clone(), answers));
        }
        self.tokens.insert(name.clone(), token);
        self.notice(false, format!("{name} joined"));
        if self.expected.is_none() {
            self.apply(engine, wall, name, RemoteOp::Join { answers });
        }
        Ok(())
    }

    /// For what only an ended run refuses, or one that has not started and so has no need of it.
    fn apply(&self, engine: &mut Engine, wall: WallTime, name: String, op: RemoteOp) {
        let _refused = engine.apply(wall, Input::Remote(name, op));
    }

    fn dismiss(&mut self, token: Token, engine: &mut Engine, wall: WallTime, why: &str) {
        let name = self.lobby.clients.get(&token).and_then(|client| client.joined_as.clone()).map(|joined| joined.0);
        self.lobby.dismiss(token, Some(&Outgoing::Error { message: why }));
        match name {
            Some(name) => {
                self.tokens.remove(&name);
                self.notice(true, format!("{name} died: {why}"));
                self.apply(engine, wall, name, RemoteOp::Died(why.to_owned()));
            }
            None => self.notice(true, format!("A connection was turned away: {why}")),
        }
    }

    /// Sends the programs what the engine has for them.
    pub fn deliver(&mut self, engine: &mut Engine) {
        for (lane, delivery) in engine.take_deliveries() {
            let Some(&token) = self.tokens.get(engine.names().lane(lane)) else { continue };
            if let Some(Err(why)) =
                self.lobby.clients.get_mut(&token).map(|client| client.connection.send(&Outgoing::from(&delivery)))
            {
                self.dismiss(token, engine, engine.wall(), &why);
            }
        }
    }

    fn watch_for_silence(&mut self, engine: &mut Engine, now: WallTime) {
        let at_work: Vec<(Lane, WallTime)> = engine.remotes_at_work().collect();
        self.silent.retain(|(lane, since, _)| at_work.contains(&(*lane, *since)));
        for &(lane, since) in at_work.iter().filter(|(_, since)| now - *since >= NAMED_AFTER) {
            if self.silent.iter().all(|silent| silent.0 != lane) {
                let name = engine.names().lane(lane).to_owned();
                self.notice(false, format!("{name} has been holding the clock for {NAMED_AFTER}, at {}", engine.sim()));
                self.silent.push((lane, since, name));
            }
        }
        if let Some(limit) = self.stall_after.filter(|limit| at_work.iter().any(|(_, since)| now - *since >= *limit))
            && catch_up(engine, now)
        {
            let _ended_already = engine.apply(now, Input::GiveUp(limit));
        }
    }

    /// Tells everyone that the run is over.
    pub fn close(&mut self, engine: &Engine) {
        self.tokens.clear();
        self.silent.clear();
        self.lobby.close(&Outgoing::End { outcome: engine.outcome().unwrap_or_default() });
    }
}

/// Takes the steps that are due by `wall`. Returns whether that was all of them.
fn catch_up(engine: &mut Engine, wall: WallTime) -> bool {
    !(0..STEPS_A_LINE).all(|_| engine.due().is_some_and(|due| due.wall <= wall) && engine.step())
}
