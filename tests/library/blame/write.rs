//! Foreign logs for the tests: written line by line, or stripped from a run of our own.

use clockscope_analysis::Run;
use clockscope_trace::RecordView;

use crate::support::import;

/// SplitMix64.
pub struct Dice(pub u64);

impl Dice {
    pub fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// Both ends included.
    pub fn between(&mut self, least: i64, most: i64) -> i64 {
        least + (self.unit() * (most - least + 1) as f64) as i64
    }

    pub fn chance(&mut self, share: f64) -> bool {
        self.unit() < share
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.between(0, items.len() as i64 - 1) as usize]
    }
}

#[derive(Default)]
pub struct Log(pub Vec<(i64, String)>);

impl Log {
    pub fn in_real_time() -> Self {
        Self(vec![(0, "{\"ev\":\"pace\",\"wall\":0,\"speed\":1}\n".to_owned())])
    }

    /// `more` is further fields, each with a comma before it.
    pub fn line(&mut self, wall: i64, ev: &str, who: &str, time: Option<i64>, more: &str) {
        let time = time.map(|time| format!(r#","t":{time}"#)).unwrap_or_default();
        self.0.push((wall, format!("{{\"ev\":\"{ev}\",\"who\":\"{who}\",\"wall\":{wall}{time}{more}}}\n")));
    }

    /// The gate keeps a lane from its step at `time`.
    pub fn hold(&mut self, wall: i64, who: &str, time: i64, more: &str) {
        self.line(wall, "hold", who, None, &format!(r#","stamp":{time}{more}"#));
    }

    /// A grant, `work`, and a request for `next`, or else a leave. Returns the wall time at its end.
    pub fn step(&mut self, wall: i64, who: &str, time: i64, work: i64, next: Option<i64>) -> i64 {
        self.line(wall, "grant", who, Some(time), "");
        self.line(wall + work, if next.is_some() { "request" } else { "leave" }, who, next, "");
        wall + work
    }

    /// Returns the wall time at its end.
    pub fn call(&mut self, wall: i64, from: &str, who: &str, time: i64, work: i64) -> i64 {
        let from = format!(r#","from":"{from}""#);
        self.line(wall, "call", who, Some(time), &from);
        self.line(wall + work, "return", who, Some(time), &from);
        wall + work
    }

    pub fn text(mut self) -> String {
        self.0.sort_by_key(|(wall, _)| *wall);
        self.0.into_iter().map(|(_, line)| line).collect()
    }

    pub fn run(self) -> Run {
        import(&self.text())
    }
}

/// Only requests, grants and leaves, with no causes; without `says_times`, a request does not say for when.
pub fn stripped(run: &Run, says_times: bool) -> Run {
    let mut log = Log::default();
    for record in run.trace.iter() {
        let (who, wall) = (run.trace.names.lane(record.lane), record.wall.0);
        match record.view() {
            RecordView::Grant { time, .. } => log.line(wall, "grant", who, Some(time.0), ""),
            RecordView::Request { time, .. } => {
                log.line(wall, "request", who, time.filter(|_| says_times).map(|time| time.0), "")
            }
            RecordView::Leave { .. } => log.line(wall, "leave", who, None, ""),
            _ => {}
        }
    }
    log.run()
}
