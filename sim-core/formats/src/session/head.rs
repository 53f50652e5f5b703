//! A run's origin, as a session keeps it.

use clockscope_engine::{Setup, origin_of};
use clockscope_trace::{Origin, Unread};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Head {
    source: Option<Source>,
    format: Option<String>,
    notices: Vec<String>,
    unread: UnreadLines,
    run: Option<(usize, usize)>,
}

#[derive(Serialize, Deserialize)]
struct Source {
    engine: u32,
    setup: Setup,
    scenario: String,
}

#[derive(Default, Serialize, Deserialize)]
struct UnreadLines {
    count: u64,
    lines: Vec<(u64, String)>,
}

impl From<&Origin> for Head {
    fn from(origin: &Origin) -> Self {
        let Origin { source, format, notices, unread: Unread { count, lines }, run } = origin.clone();
        let source = source.zip(Setup::of(origin)).map(|(source, setup)| Source {
            engine: source.engine,
            setup,
            scenario: source.scenario,
        });
        Self { source, format, notices, unread: UnreadLines { count, lines }, run }
    }
}

impl From<Head> for Origin {
    fn from(Head { source, format, notices, unread: UnreadLines { count, lines }, run }: Head) -> Self {
        let source = source.and_then(|Source { engine, setup, scenario }| {
            Some(clockscope_trace::Source { engine, ..origin_of(&scenario, &setup).source? })
        });
        Self { source, format, notices, unread: Unread { count, lines }, run }
    }
}
