//! Real programs over loopback TCP, turned into engine inputs.
//!
//! One thread polls every socket. A pause simply stops reading them, and TCP holds what comes in.

mod connection;
mod fault;
mod lobby;
mod server;
mod users;
pub mod wire;

use std::net::SocketAddr;

use anyhow::{Result, bail};

pub use server::Server;

use crate::engine::{Caps, Setup};
use crate::scenario::{ClockMode, Scenario};
use crate::time::Span;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7376";

/// Of messages for one program that has not joined.
const UNCLAIMED_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct ListenOptions {
    pub address: String,
    /// The run starts once these have joined, and the scenario's own remote participants.
    pub wait_for: Vec<String>,
    pub stall_after: Option<Span>,
    /// Whether other users of this machine may join.
    pub any_user: bool,
}

/// Who is there, for the window.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attendance {
    /// `None` once it no longer listens.
    pub address: Option<SocketAddr>,
    pub joined: Vec<String>,
    pub awaited: Vec<String>,
    /// Those that have kept the run waiting for a long time.
    pub silent: Vec<String>,
}

pub struct Notice {
    pub text: String,
    pub is_trouble: bool,
}

impl ListenOptions {
    /// `setup` for a run with these programs in it. An owner that nothing else names is expected too.
    pub fn admit(&self, scenario: &Scenario, setup: &Setup) -> Result<Setup> {
        let owner = match setup.settings(scenario).clock {
            ClockMode::Owned(owner) if scenario.names.find_lane(&owner).is_none() => Some(owner),
            _ => None,
        };
        let mut guests = Vec::new();
        for name in self.wait_for.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).chain(owner)
        {
            match scenario.names.find_lane(&name) {
                None if !guests.contains(&name) => guests.push(name),
                Some(_) if !scenario.remotes().contains(&name) => {
                    bail!("`{name}` is a scripted participant; mark it `remote: true` to wait for it")
                }
                _ => {}
            }
        }
        let caps = Caps { unclaimed_bytes: Some(UNCLAIMED_BYTES), ..setup.caps };
        Ok(Setup { listening: true, guests, caps, ..setup.clone() })
    }

    /// Takes `PORT`, `:PORT` or `HOST:PORT`. No name is looked up but `localhost`.
    fn loopback_address(&self) -> Result<SocketAddr> {
        let text = self.address.trim();
        let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
        let host = if host.is_empty() || host.eq_ignore_ascii_case("localhost") {
            "127.0.0.1"
        } else {
            host.trim_matches(['[', ']'])
        };
        match (host.parse::<std::net::IpAddr>(), port.parse::<u16>()) {
            (Ok(ip), Ok(port)) if ip.is_loopback() => Ok(SocketAddr::new(ip, port)),
            (_, Err(_)) => bail!("`{text}` is not an address to listen on; write it like {DEFAULT_ADDRESS}"),
            _ => bail!(
                "Clockscope listens on loopback only, since the wire has no passwords; other machines can reach it through an SSH tunnel"
            ),
        }
    }
}
