//! What several panels need worked out about the shown run, kept from frame to frame.

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::mutex::Mutex;
use egui::{Context, Id};

use super::background::{Background, Polled, is_working};
use crate::analysis::Requests;
use crate::timeline::{Plotted, Study};
use crate::trace::{Recording, Trace};
use crate::ui::document::Document;

/// A run that keeps growing is studied again after this many times as long as the last study took.
const REST: u32 = 3;
const LEAST_REST: Duration = Duration::from_millis(40);

pub struct Workings {
    /// `None` until the first is done; it may be behind a run that grows.
    pub study: Option<Arc<Study>>,
    pub other_study: Option<Arc<Study>>,
    /// At the cursor.
    pub requests: Arc<Requests>,
}

#[derive(Default)]
struct Kept {
    run_id: u64,
    shown: Desk,
    /// With the comparison's edition.
    other: Option<(u64, Desk)>,
    requests: Option<Arc<Requests>>,
}

/// Keeps one trace's study up to date.
#[derive(Default)]
struct Desk {
    study: Option<Arc<Study>>,
    job: Option<(Background<Study>, Instant)>,
    /// How many records the last job was given.
    tried: usize,
    rests_until: Option<Instant>,
}

impl Desk {
    fn keep_up(&mut self, context: &Context, trace: &Trace) -> Option<Arc<Study>> {
        if let Some((job, began)) = &self.job
            && let Polled::Done(study) = job.poll()
        {
            self.rests_until = Some(Instant::now() + (began.elapsed() * REST).max(LEAST_REST));
            (self.study, self.job) = (study.map(Arc::new), None);
        }
        if self.job.is_none() && self.tried != trace.len() {
            match self.rests_until.and_then(|until| until.checked_duration_since(Instant::now())) {
                Some(rest) => context.request_repaint_after(rest),
                None => {
                    let recording = Recording::clone(trace);
                    let job =
                        Background::start(context, move |progress| Study::of(&recording, &|| !progress.is_cancelled()));
                    (self.job, self.tried) = (Some((job, Instant::now())), trace.len());
                }
            }
        }
        self.study.clone()
    }
}

fn kept(context: &Context) -> Arc<Mutex<Kept>> {
    context.data_mut(|data| data.get_temp_mut_or_default::<Arc<Mutex<Kept>>>(Id::unique("workings")).clone())
}

/// Whether what the panels show is still being worked out.
pub fn is_studying(context: &Context, document: &Document) -> bool {
    let kept = kept(context);
    let kept = kept.lock();
    // A window that shows no run has asked for nothing.
    let is_behind = kept.run_id == document.run_id() && kept.shown.tried != document.trace().len();
    is_behind || is_working(context)
}

impl Workings {
    pub fn of(context: &Context, document: &Document) -> Self {
        let (kept, trace) = (kept(context), document.trace());
        let mut kept = kept.lock();
        if kept.run_id != document.run_id() || kept.shown.tried > trace.len() {
            // A long run takes seconds to study, so two that change places keep theirs.
            let (was_shown, was_other) = ((kept.run_id, std::mem::take(&mut kept.shown)), kept.other.take());
            let is_it = |(edition, desk): &(u64, Desk)| *edition == document.run_id() && desk.tried <= trace.len();
            let shown = was_other.filter(is_it).unwrap_or_default().1;
            *kept = Kept { run_id: document.run_id(), shown, other: Some(was_shown), requests: None };
        }
        let other_study = match document.comparison() {
            Some(other) => {
                let key = other.edition();
                kept.other.take_if(|(known, _)| *known != key);
                kept.other.get_or_insert((key, Desk::default())).1.keep_up(context, other.trace())
            }
            None => {
                kept.other = None;
                None
            }
        };
        let requests = kept.requests.get_or_insert_with(|| Arc::new(Requests::at(trace, document.cursor())));
        if !requests.is_at(trace, document.cursor()) {
            Arc::make_mut(requests).move_to(trace, document.cursor());
        }
        Self { requests: requests.clone(), study: kept.shown.keep_up(context, trace), other_study }
    }

    pub fn run<'a>(&'a self, document: &'a Document) -> Plotted<'a> {
        Plotted { trace: document.trace(), report: document.report(), study: self.study.as_deref() }
    }

    /// With its name.
    pub fn comparison<'a>(&'a self, document: &'a Document) -> Option<(Plotted<'a>, &'a str)> {
        let other = document.comparison()?;
        Some((
            Plotted { trace: other.trace(), report: other.report(), study: self.other_study.as_deref() },
            other.name(),
        ))
    }
}
