//! Which of a process's lanes are there, and which are at work, from its lines as they pass.
//!
//! The probes begin every line with its `ev` and `who`, so this need not parse one.

use std::collections::HashMap;

#[derive(Default)]
pub struct Roster {
    /// By name, as JSON.
    lanes: HashMap<String, Seat>,
    pub has_had_lanes: bool,
    /// Once the run keeps to real time: how fast, and the latest time granted since.
    pace: Option<Pace>,
}

struct Pace {
    speed: f64,
    time: f64,
}

struct Seat {
    name: String,
    is_at_work: bool,
    /// While it works inside a call: whose, as JSON.
    caller: String,
    asked: Option<f64>,
}

/// The JSON string that `text` starts with, and what follows it.
fn split_string(text: &str) -> (&str, &str) {
    let mut is_escaped = true;
    let end = text.bytes().position(|byte| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    });
    text.split_at(end.map_or(0, |end| end + 1))
}

fn number_after(key: &str, line: &str) -> Option<f64> {
    line.split_once(key)?.1.split([',', '}']).next()?.parse().ok()
}

impl Roster {
    pub fn note(&mut self, line: &str) {
        let (kind, rest) = split_string(line.strip_prefix(r#"{"ev":"#).unwrap_or_default());
        let (who, rest) = split_string(rest.strip_prefix(r#","who":"#).unwrap_or_default());
        match (kind.trim_matches('"'), self.lanes.get_mut(who)) {
            ("join", _) => {
                let name = serde_json::from_str(who).unwrap_or_default();
                self.lanes.insert(who.to_owned(), Seat { name, is_at_work: true, caller: String::new(), asked: None });
                self.has_had_lanes = true;
            }
            ("leave", _) => drop(self.lanes.remove(who)),
            ("pace", _) => {
                let time = number_after(r#""t":"#, line).unwrap_or(0.0);
                self.pace = number_after(r#""speed":"#, line).map(|speed| Pace { speed, time });
            }
            ("grant", Some(seat)) => {
                seat.is_at_work = true;
                if let Some(pace) = &mut self.pace {
                    pace.time = number_after(r#""t":"#, rest).unwrap_or(pace.time);
                }
            }
            ("request", Some(seat)) => {
                seat.is_at_work = false;
                if self.pace.is_some() {
                    seat.asked = number_after(r#""t":"#, rest);
                }
            }
            ("call", Some(seat)) => {
                seat.is_at_work = true;
                split_string(rest.strip_prefix(r#","from":"#).unwrap_or_default()).0.clone_into(&mut seat.caller);
            }
            ("return" | "actr", Some(seat)) => seat.is_at_work = false,
            _ => {}
        }
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = self.lanes.values().map(|seat| seat.name.clone()).collect();
        names.sort();
        names
    }

    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.lanes.values().any(|seat| seat.name == name)
    }

    /// Returns whether it was there.
    pub fn remove(&mut self, name: &str) -> bool {
        self.lanes.extract_if(|_, seat| seat.name == name).count() > 0
    }

    /// Those who neither wait for a time nor for a call to return.
    pub fn at_work(&self) -> Vec<String> {
        let working: Vec<(&String, &Seat)> = self.lanes.iter().filter(|(_, seat)| seat.is_at_work).collect();
        let is_calling = |who: &String| working.iter().any(|(_, seat)| seat.caller == *who);
        let mut names: Vec<String> =
            working.iter().filter(|(who, _)| !is_calling(who)).map(|(_, seat)| seat.name.clone()).collect();
        names.sort();
        names
    }

    /// How many seconds the real clock makes its lanes wait for their next step.
    pub fn sleep(&self) -> Option<f64> {
        let pace = self.pace.as_ref()?;
        let next = self.lanes.values().filter_map(|seat| seat.asked).min_by(f64::total_cmp)?;
        Some((next - pace.time) / 1e9 / pace.speed)
    }
}
