//! A document made from a file, a scenario's text or a listening server.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::playback::Playback;
use super::{Document, Revision, next_run_id};
use crate::analysis::{Run, changes_up_to};
use crate::engine::{Engine, Setup};
use crate::files::{Content, Location, Outputs, load};
use crate::progress::Progress;
use crate::remote::{Attendance, ListenOptions};
use crate::scenario::{Change, ClockMode, Scenario};
use crate::timeline::Viewport;
use crate::trace::{Axis, Kinds, Origin, Outcome, Trace};
use crate::ui::{Flags, Serving, for_window};
use crate::view::{Notes, PlotKind, View};
use crate::worker::{Driver, Pace, Start, Surroundings, Worker};

/// All that is slow about opening, done away from the window's thread.
pub struct Opened {
    pub location: Option<Location>,
    scenario: Option<Arc<Scenario>>,
    pub run: Run,
    view: View,
    preview: Preview,
    /// For a run that is yet to be made.
    start: Option<(Start, Outputs)>,
    is_session: bool,
    listening: Option<(ListenOptions, Attendance)>,
}

/// What a look ahead says about a run, so that it opens at a speed and a zoom that suit it.
#[derive(Clone, Default)]
pub(super) struct Preview {
    pub lane_kinds: Vec<Kinds>,
    /// For each axis: how much of it is worth watching, and how much to have in view (`None` fits all).
    pub watchable: [f64; 3],
    pub spans: [Option<f64>; 3],
    pub is_real_time: bool,
}

const AXES: [Axis; 3] = [Axis::Simulated, Axis::Wall, Axis::Steps];

impl Preview {
    /// So many records of the busiest lane fill the view legibly.
    const RECORDS_IN_VIEW: f64 = 135.0;
    const STEPS_IN_VIEW: f64 = 64.0;

    fn of(trace: &Trace) -> Self {
        let busiest = trace.all_lanes().map(|lane| trace.lane_len(lane, 0..trace.len())).max().unwrap_or(1);
        let share = (Self::RECORDS_IN_VIEW / busiest as f64).min(1.0);
        let whole = |axis| Viewport::fitting([trace], axis).span();
        let spans = AXES.map(|axis| {
            Some(if axis == Axis::Steps { whole(axis).min(Self::STEPS_IN_VIEW) } else { whole(axis) * share })
        });
        Self {
            lane_kinds: trace.all_lanes().map(|lane| trace.lane_kinds(lane)).collect(),
            watchable: AXES.map(|axis| whole(axis) * (3.0 * share).min(1.0)),
            spans,
            is_real_time: changes_up_to(trace, trace.len())
                .any(|change| matches!(change, Change::Clock(ClockMode::RealTime(_)))),
        }
    }
}

/// The beginning of a run, with the batch taken from its engine.
pub(super) fn begin(mut driver: Driver, scenario: &Scenario, setup: &Setup) -> (Run, Start) {
    let origin = crate::engine::origin_of(&scenario.text, setup);
    let (mut run, first) = (Run::new(origin.clone()), driver.engine.take_batch());
    run.append(&first);
    (run, Start::Fresh(Box::new(driver), Box::new(origin), first))
}

impl Opened {
    pub fn load(location: Location, flags: Flags, run: Option<usize>, progress: &Progress) -> Result<Self> {
        let content = load(&location, run, progress)?;
        Self::of_content(location, content, flags)
    }

    pub fn of_content(location: Location, content: Content, flags: Flags) -> Result<Self> {
        let opened = match content {
            Content::Scenario(text) => match Scenario::parse(&text) {
                Ok(scenario) => {
                    let setup = flags(&scenario)?;
                    Self::of_scenario(Arc::new(scenario), setup)?
                }
                // It opens in the editor, where the mistake is shown at its line.
                Err(_) => {
                    let mut opened = Self::blank()?;
                    opened.view.notes.draft = Some(text);
                    opened
                }
            },
            Content::Session(run, view) => Self { is_session: true, ..Self::of_run(*run, view.map(|view| *view)) },
            Content::Log(run) => Self::of_run(*run, None),
        };
        Ok(Self { location: Some(location), ..opened })
    }

    pub fn blank() -> Result<Self> {
        Self::of_scenario(Arc::new(Scenario::parse("(participants: [])")?), Setup::default())
    }

    pub fn of_scenario(scenario: Arc<Scenario>, setup: Setup) -> Result<Self> {
        let setup = for_window(setup);
        let engine = || Engine::new(scenario.clone(), &setup).map_err(|why| anyhow!(why));
        let (mut scout, mut ahead) = (engine()?, Run::new(Origin::default()));
        for _ in 0..20 {
            scout.step_batch();
        }
        ahead.append(&scout.take_batch());
        let (run, start) = begin(Driver::new(engine()?, Pace::FlatOut), &scenario, &setup);
        Ok(Self {
            location: None,
            start: scenario.remotes().is_empty().then(|| (start, Outputs::default())),
            scenario: Some(scenario),
            run,
            view: View { cursor: 0, ..View::whole(&ahead.trace) },
            preview: Preview::of(&ahead.trace),
            is_session: false,
            listening: None,
        })
    }

    pub fn of_run(run: Run, view: Option<View>) -> Self {
        let scenario =
            run.trace.origin.source.as_ref().and_then(|source| Scenario::parse(&source.scenario).ok()).map(Arc::new);
        let mut view = view.unwrap_or_else(|| View::whole(&run.trace));
        view.cursor = view.cursor.min(run.trace.len() - 1);
        let mut preview = Preview::of(&run.trace);
        preview.spans[..2].fill(None);
        Self { location: None, scenario, run, view, preview, start: None, is_session: false, listening: None }
    }

    pub fn serving(serving: Serving) -> Self {
        let listening = serving.driver.server.as_ref().map(|server| (serving.options, server.attendance()));
        let (run, start) = begin(serving.driver, &serving.scenario, &serving.setup);
        let preview = Preview {
            watchable: [1e10, 1e10, 400.0],
            spans: [None, None, Some(Preview::STEPS_IN_VIEW)],
            ..Preview::default()
        };
        let has_phases = serving.scenario.names.participants().any(|lane| serving.scenario.can_sync(lane));
        let view = View { plot: if has_phases { PlotKind::Drift } else { PlotKind::default() }, ..View::default() };
        Self {
            location: serving.location,
            scenario: Some(serving.scenario),
            run,
            view,
            preview,
            start: Some((start, serving.outputs)),
            is_session: false,
            listening,
        }
    }
}

impl Document {
    pub(in crate::ui) fn new(opened: Opened, surroundings: Surroundings) -> Self {
        let Opened { location, scenario, run, view, preview, start, is_session, listening } = opened;
        let path = location.as_ref().and_then(Location::path).map(Into::into);
        let is_fresh = run.trace.outcome() == Outcome::Open && start.is_some();
        let mut document = Self {
            session_path: path.clone().filter(|_| is_session),
            scenario_path: path.filter(|_| !is_session && scenario.is_some()),
            location,
            report: run.report(),
            selected: None,
            comparison: None,
            failure: None,
            offered: Vec::new(),
            listening,
            follows: true,
            run_id: next_run_id(),
            playback: Playback::suiting(&preview, &run.trace),
            worker: start.map(|(start, outputs)| Worker::spawn(start, outputs, surroundings.clone())),
            is_forking: false,
            inputs_awaited: 0,
            reported: (Instant::now(), Duration::ZERO),
            edits: 0,
            saved: Revision { document: next_run_id(), edits: 0, notes: view.notes.clone() },
            remembered: Notes::default(),
            notices: run.trace.origin.notices.clone(),
            surroundings,
            scenario,
            run,
            view,
            preview,
        };
        if is_fresh {
            document.view.cursor = document.trace().len() - 1;
            document.frame_from_start();
            document.play();
        } else if document.cursor() + 1 == document.trace().len() {
            document.select_verdict();
        } else {
            document.selected = Some(document.cursor());
        }
        document
    }

    /// A log has grown. The cursor keeps to its end if that is where it was.
    pub(in crate::ui) fn take_reloaded(&mut self, opened: Opened) {
        let was_at_end = self.cursor() + 1 == self.trace().len();
        self.replace_run(opened.run);
        self.comparison = self.comparison.take().map(super::Comparison::unmatched);
        let last = self.trace().len() - 1;
        self.view.cursor = if was_at_end { last } else { self.cursor().min(last) };
        self.keep_cursor_in_view();
    }
}
