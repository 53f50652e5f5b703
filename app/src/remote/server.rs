//! The master clock's side of the wire.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use mio::Token;

use super::fault::Fault;
use super::lobby::{Lobby, Member};
use super::wire::{self, Outgoing, Said};
use super::{Attendance, ListenOptions, Notice};
use crate::engine::{Engine, Input, Refusal, RemoteOp, Setup};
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
    silent: Vec<Silent>,
    /// How many of the engine's overflowed names have been told of.
    overflows_told: usize,
}

/// One that has been named for holding the clock.
struct Silent {
    lane: Lane,
    since: WallTime,
    name: String,
}

impl Server {
    /// `setup` is what [`ListenOptions::admit`] gave.
    pub fn bind(options: &ListenOptions, scenario: &Scenario, setup: &Setup) -> Result<Self> {
        let address = options.loopback_address()?;
        Ok(Self {
            lobby: Lobby::bind(address, options.any_user).with_context(|| format!("cannot listen on {address}"))?,
            expected: Some([scenario.remotes(), setup.guests.clone()].concat()),
            tokens: BTreeMap::new(),
            stall_after: options.stall_after,
            silent: Vec::new(),
            overflows_told: 0,
        })
    }

    pub fn attendance(&self) -> Attendance {
        Attendance {
            address: self.lobby.address(),
            joined: self.tokens.keys().cloned().collect(),
            awaited: self.expected.iter().flatten().filter(|name| !self.tokens.contains_key(*name)).cloned().collect(),
            silent: self.silent.iter().map(|silent| silent.name.clone()).collect(),
        }
    }

    /// Whether any program has been part of the run.
    pub fn has_started(&self) -> bool {
        self.expected.is_none()
    }

    /// Whether lines have come that the engine has not had.
    pub fn has_unread_lines(&mut self) -> bool {
        self.lobby.poll(Duration::ZERO);
        self.has_started() && self.lobby.has_work()
    }

    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.lobby.notices)
    }

    fn notice(&mut self, is_trouble: bool, text: String) {
        self.lobby.notices.push(Notice { text, is_trouble });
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
                self.dismiss(token, engine, WallTime::ZERO, &Fault::LeftEarly);
            }
        }
        let is_complete = |expected: &mut Vec<String>| {
            !self.tokens.is_empty() && expected.iter().all(|name| self.tokens.contains_key(name))
        };
        let Some(expected) = self.expected.take_if(is_complete) else { return false };
        let mut present: Vec<Member> =
            self.lobby.clients.values().filter_map(|client| client.joined_as.clone()).collect();
        present.sort_by_key(|member| expected.iter().position(|name| *name == member.name).unwrap_or(usize::MAX));
        for Member { name, answers } in present {
            self.apply(engine, WallTime::ZERO, name, RemoteOp::Join { answers });
        }
        true
    }

    /// Waits up to `wait` for lines, and plays them into the engine; just one if `stepping`.
    pub fn exchange(&mut self, engine: &mut Engine, wait: Duration, stepping: bool, now: &dyn Fn() -> WallTime) {
        self.lobby.poll(if self.lobby.has_work() { Duration::ZERO } else { wait });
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
        self.tell_of_overflows(engine);
    }

    fn tell_of_overflows(&mut self, engine: &Engine) {
        for lane in &engine.overflowed()[self.overflows_told..] {
            let name = engine.names().lane(*lane);
            self.notice(
                true,
                format!("{name} has not joined, and no more messages can be kept for it; they are being dropped"),
            );
            self.overflows_told += 1;
        }
    }

    /// Takes one line from a client. Returns whether there was one, or the client's end.
    fn hear(&mut self, token: Token, engine: &mut Engine, now: &dyn Fn() -> WallTime) -> bool {
        let Some(client) = self.lobby.clients.get_mut(&token) else { return false };
        let said = match client.connection.next_line() {
            Ok(None) => return false,
            Ok(Some(line)) if line.trim_ascii().is_empty() => return true,
            Ok(Some(line)) => wire::read(line),
            Err(why) => Err(why),
        };
        let (known_as, wall) = (client.joined_as.as_ref().map(|joined| joined.name.clone()), now());
        if self.expected.is_none() {
            catch_up(engine, wall);
        }
        if engine.outcome().is_some() {
            return false;
        }
        let taken = said.and_then(|said| match (known_as, said) {
            (None, Said::Join { name, answers }) => self.join(token, engine, wall, Member { name, answers }),
            (None, Said::Op(_)) => Err(Fault::NoJoin),
            (Some(_), Said::Join { .. }) => Err(Fault::JoinedTwice),
            (Some(name), Said::Op(op)) => {
                if op == RemoteOp::Leave {
                    self.tokens.remove(&name);
                    self.lobby.dismiss(token, None);
                    self.notice(false, format!("{name} left"));
                }
                match engine.apply(wall, Input::Remote(name, op)) {
                    // Everyone is about to be told.
                    Ok(()) | Err(Refusal::Ended) => Ok(()),
                    Err(refusal) => Err(refusal.into()),
                }
            }
        });
        if let Err(fault) = taken {
            self.dismiss(token, engine, wall, &fault);
        }
        true
    }

    fn join(&mut self, token: Token, engine: &mut Engine, wall: WallTime, member: Member) -> Result<(), Fault> {
        let Member { name, answers } = member.clone();
        if self.tokens.contains_key(&name) {
            return Err(Refusal::NameInUse(excerpt(&name)).into());
        }
        engine.check_join(&name)?;
        if let Some(client) = self.lobby.clients.get_mut(&token) {
            client.joined_as = Some(member);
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

    fn dismiss(&mut self, token: Token, engine: &mut Engine, wall: WallTime, fault: &Fault) {
        let why = fault.to_string();
        let name = self.lobby.clients.get(&token).and_then(|client| client.joined_as.clone()).map(|joined| joined.name);
        self.lobby.dismiss(token, Some(&Outgoing::Error { message: &why }));
        match name {
            Some(name) => {
                self.tokens.remove(&name);
                self.notice(true, format!("{name} died: {why}"));
                self.apply(engine, wall, name, RemoteOp::Died(why));
            }
            None => self.notice(true, format!("A connection was turned away: {why}")),
        }
    }

    /// Sends the programs what the engine has for them.
    pub fn deliver(&mut self, engine: &mut Engine) {
        for (lane, delivery) in engine.take_deliveries() {
            let Some(&token) = self.tokens.get(engine.names().lane(lane)) else { continue };
            if let Some(client) = self.lobby.clients.get_mut(&token)
                && let Err(fault) = client.connection.send(&Outgoing::from(&delivery))
            {
                self.dismiss(token, engine, engine.wall(), &fault);
            }
        }
    }

    fn watch_for_silence(&mut self, engine: &mut Engine, now: WallTime) {
        let at_work: Vec<(Lane, WallTime)> = engine.remotes_at_work().collect();
        self.silent.retain(|silent| at_work.binary_search(&(silent.lane, silent.since)).is_ok());
        for &(lane, since) in at_work.iter().filter(|(_, since)| now - *since >= NAMED_AFTER) {
            if self.silent.iter().all(|silent| silent.lane != lane) {
                let name = engine.names().lane(lane).to_owned();
                self.notice(false, format!("{name} has been holding the clock for {NAMED_AFTER}, at {}", engine.sim()));
                self.silent.push(Silent { lane, since, name });
            }
        }
        if let Some(limit) = self.stall_after
            && at_work.iter().any(|(_, since)| now - *since >= limit)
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
