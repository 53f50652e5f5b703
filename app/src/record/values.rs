//! Finds when the HELICS value that a federate has read was published, which HELICS does not say.

use std::collections::{HashMap, VecDeque};

use serde_json::json;

use super::notes::Value;

/// How far a publisher may run ahead of a reader, in values, before the reader's are no longer traced.
const VALUES_KEPT: usize = 4096;

#[derive(Default)]
pub struct Values {
    publications: HashMap<String, Publication>,
    /// The value's own line may be in a stream that has been read already this round, so these wait for the next.
    reads: Vec<Value>,
    earlier_reads: Vec<Value>,
}

struct Publication {
    lane: String,
    values: VecDeque<Published>,
}

struct Published {
    time: i64,
    wall: i64,
}

impl Values {
    /// Gives its line.
    pub fn publish(&mut self, Value { lane, name, t, wall }: Value) -> serde_json::Value {
        let line = json!({"ev": "event", "who": lane, "name": format!("publishes {name}"), "wall": wall});
        let publication =
            self.publications.entry(name).or_insert(Publication { lane: String::new(), values: [].into() });
        if publication.lane != lane {
            *publication = Publication { lane, values: VecDeque::new() };
        }
        if publication.values.len() == VALUES_KEPT {
            publication.values.pop_front();
        }
        publication.values.push_back(Published { time: t, wall });
        line
    }

    pub fn read(&mut self, value: Value) {
        self.reads.push(value);
    }

    /// The lines of the last round's reads.
    pub fn end_round(&mut self) -> Vec<serde_json::Value> {
        let due = std::mem::replace(&mut self.earlier_reads, std::mem::take(&mut self.reads));
        due.iter().map(|read| self.line_of(read)).collect()
    }

    fn line_of(&self, read: &Value) -> serde_json::Value {
        let (who, name, wall) = (&read.lane, &read.name, read.wall);
        if let Some(Publication { lane, values }) = self.publications.get(name) {
            // It has the last one from before its own time, or one of that very time if there is no other.
            let earlier = values.partition_point(|value| value.time < read.t && value.wall < wall);
            if let Some(value) = values.get(earlier.saturating_sub(1)).filter(|it| it.time <= read.t && it.wall < wall)
            {
                return json!({"ev": "recv", "who": who, "name": name, "from": lane, "sent": value.time, "wall": wall});
            }
        }
        json!({"ev": "event", "who": who, "name": format!("reads {name}"), "wall": wall})
    }
}
