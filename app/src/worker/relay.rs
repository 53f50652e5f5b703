//! The worker of a real program: orders go to its gate, and what the recorder gathers comes back.

use anyhow::Result;
use crossbeam_channel::{Sender, never, select};

use super::link::{Link, Order, Update};
use crate::analysis::Run;
use crate::engine::Input;
use crate::record::{self, Ending, Recorder, Request};
use crate::trace::{Batch, Kind, Kinds, Lane, Names, NamesSeen, Record, Recording};

/// What stands for a recording until its first records come, so that it can be seen and stopped.
pub(crate) fn nothing_yet(recorder: &Recorder, request: &Request) -> Run {
    let (mut run, mut names) = (Run::new(recorder.origin()), Names::default());
    let start = Record::new(Kind::Start, Lane::CLOCK).named(names.intern(&request.title()));
    run.append(&Batch { names: names.since(&mut NamesSeen::default()), records: vec![start], ..Batch::default() });
    run.set_growing(true);
    run
}

pub(crate) fn run_of(recording: &Recording) -> Run {
    let mut run = Run::new(recording.origin.clone());
    recording.batches().for_each(|batch| run.append(&batch));
    run
}

/// The gate's own word for an order.
fn for_the_gate(order: Order) -> Option<record::Order> {
    Some(match order {
        Order::Play(..) => record::Order::Continue,
        Order::Pause => record::Order::Pause,
        Order::Seek(Kinds::ALL, _) => record::Order::Step,
        Order::Seek(..) => record::Order::Instant,
        Order::Break(breakpoints) => record::Order::Breakpoints(breakpoints),
        Order::Apply(Input::Change(change)) => record::Order::Change(change),
        Order::Apply(_) => return None,
    })
}

/// Hands on a recording. Hanging up ends the program.
pub(crate) fn relay(recorder: &Recorder, ended: Option<Sender<Box<Ending>>>, link: &Link) -> Result<()> {
    let mut orders = link.orders.clone();
    let mut unsent = Some(Run::new(recorder.origin()));
    loop {
        let update = select! {
            recv(recorder.updates()) -> update => update?,
            recv(orders) -> order => {
                match order {
                    Ok(order) => for_the_gate(order).into_iter().for_each(|order| recorder.order(order)),
                    Err(_) => {
                        recorder.stop();
                        orders = never();
                    }
                }
                continue;
            }
        };
        match (update, &mut unsent) {
            (record::Update::Records(batch), None) => link.send(Update::Batch(batch)),
            (record::Update::Records(batch), Some(run)) => run.append(&batch),
            (record::Update::Replaced(recording), _) => {
                unsent = None;
                link.send(Update::Begins(Box::new(run_of(&recording))));
            }
            (record::Update::Notice(notice), _) => link.send(Update::Notice(notice)),
            (record::Update::Gate(status), _) => link.send(Update::Gate(Box::new(status))),
            (record::Update::Output(text), _) => link.send(Update::Output(text)),
            (record::Update::Ended(ending), _) => {
                link.send(Update::Origin(Box::new(ending.origin.clone())));
                ending.errors.iter().for_each(|error| link.send(Update::Notice(error.clone())));
                if ending.recorded {
                    link.send(Update::Recorded(ending.session.clone()));
                }
                // Whoever asked may have stopped waiting.
                let _ = ended.map(|ended| ended.send(ending));
                return Ok(());
            }
        }
        if let Some(mut run) = unsent.take_if(|run| !run.trace.is_empty()) {
            run.set_growing(true);
            link.send(Update::Begins(Box::new(run)));
        }
    }
}
