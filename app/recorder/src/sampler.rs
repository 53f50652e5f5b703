//! Samples the stacks of Python processes from outside, to say which functions a step spends its time in.
//!
//! A thread inside the program would see only the moments at which it gets the interpreter's lock, and a timer would
//! take a signal from the program. So py-spy reads the program's memory while it runs, and never stops it.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};

use clockscope_trace::time::Span;

use crate::system::{self, PythonReader, PythonStack};

/// Between samples: at first, so that a short run gets enough of them, and later.
const FIRST_PERIOD: Span = Span::millis(2);
const PERIOD: Span = Span::millis(10);
const FIRST_SAMPLES: u32 = 2_000;
/// However many processes there are, we rest this many times as long as we sample.
const REST_FACTOR: i64 = 9;
/// A sample that comes later than this after the last one cannot stand for all the time between them.
const LONGEST_WEIGHT: Span = Span::millis(100);
const SAMPLES_QUEUED: usize = 4_096;

/// One process's threads, as they were at some moment between two wall times.
pub struct Sample {
    pub pid: u32,
    pub began: i64,
    pub ended: i64,
    /// The wall time that it stands for.
    pub weight: Span,
    pub threads: Vec<PythonStack>,
}

pub enum Sampled {
    Sample(Sample),
    /// The system does not let us read a process.
    Forbidden,
}

/// Its thread ends when this is dropped.
pub struct Sampler {
    wanted: Sender<Vec<u32>>,
    pids: Vec<u32>,
    pub samples: Receiver<Sampled>,
}

impl Sampler {
    pub fn start() -> Self {
        let ((wanted, orders), (sample, samples)) = (unbounded(), bounded(SAMPLES_QUEUED));
        // With no thread there are no samples, and the report has no functions.
        let _ =
            std::thread::Builder::new().name("sample".to_owned()).spawn(move || sample_until_dropped(&orders, &sample));
        Self { wanted, pids: Vec::new(), samples }
    }

    pub fn watch(&mut self, pids: Vec<u32>) {
        if pids != self.pids {
            self.pids.clone_from(&pids);
            // The thread has gone only if py-spy failed badly, and then nothing is sampled.
            let _ = self.wanted.send(pids);
        }
    }
}

fn sample_until_dropped(orders: &Receiver<Vec<u32>>, samples: &Sender<Sampled>) {
    let mut readers: HashMap<u32, Option<PythonReader>> = HashMap::new();
    let (mut rounds, mut last, mut rest) = (0, system::now(), FIRST_PERIOD);
    loop {
        let order = match readers.is_empty() {
            true => orders.recv().map_err(|_| RecvTimeoutError::Disconnected),
            false => orders.recv_timeout(Duration::from_nanos(rest.0.unsigned_abs())),
        };
        match order {
            Ok(pids) => {
                readers.retain(|pid, _| pids.contains(pid));
                for pid in pids {
                    readers.entry(pid).or_insert_with(|| open(pid, samples));
                }
                last = system::now();
                continue;
            }
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {}
        }
        let round_began = system::now();
        let weight = Span(round_began - std::mem::replace(&mut last, round_began)).min(LONGEST_WEIGHT);
        for (pid, reader) in &mut readers {
            let began = system::now();
            if let Some(threads) = reader.as_mut().and_then(PythonReader::stacks) {
                // While the recorder is behind, samples are the first thing to give up.
                let _ = samples.try_send(Sampled::Sample(Sample {
                    pid: *pid,
                    began,
                    ended: system::now(),
                    weight,
                    threads,
                }));
            }
        }
        rounds += 1;
        let period = if rounds < FIRST_SAMPLES { FIRST_PERIOD } else { PERIOD };
        // At uneven times, or a program with a period of its own would always be seen at the same place.
        let uneven = period.per(2) + Span((RandomState::new().hash_one(rounds) % period.0.unsigned_abs()) as i64);
        rest = uneven.max(Span((system::now() - round_began) * REST_FACTOR));
    }
}

fn open(pid: u32, samples: &Sender<Sampled>) -> Option<PythonReader> {
    PythonReader::open(pid).unwrap_or_else(|_forbidden| {
        // As above.
        let _ = samples.try_send(Sampled::Forbidden);
        None
    })
}
