//! Runs to draw, and their marks.

use std::fmt::Write;
use std::sync::Arc;

use clockscope_analysis::{Report, Requests, Run};
use clockscope_engine::scenario::Scenario;
use clockscope_engine::{Engine, Setup, origin_of};
use clockscope_formats::{Opened, open};
use clockscope_timeline::view::View;
use clockscope_timeline::{Contents, Density, LaneTree, Mark, Palette, Picture, Plotted, Rows, Scale, Study, Viewport};
use clockscope_trace::{Axis, Kind, Lane, Pos, Trace};

use crate::support::project_file;

pub const WIDTH: f32 = 800.0;

pub struct Drawn {
    pub trace: Trace,
    pub report: Report,
    pub study: Study,
}

pub struct Marks {
    pub rows: Rows,
    pub header: Vec<Mark>,
    pub lanes: Vec<Mark>,
}

impl Drawn {
    fn of(run: Run) -> Self {
        Self { report: run.report(), study: Study::of(&run.trace, &|| true).unwrap(), trace: run.trace }
    }

    pub fn scenario(text: &str) -> Self {
        let setup = Setup::default();
        let mut engine = Engine::new(Arc::new(Scenario::parse(text).unwrap()), &setup).unwrap();
        let mut run = Run::new(origin_of(text, &setup));
        while engine.step_batch() {
            run.append(&engine.take_batch());
        }
        run.append(&engine.take_batch());
        Self::of(run)
    }

    pub fn log(bytes: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        let Opened::Log(trace) = open(bytes.as_ref(), None).unwrap() else { panic!("not a log") };
        Self::of(Run::of(*trace))
    }

    pub fn file(relative: &str) -> Self {
        let bytes = std::fs::read(project_file(relative)).unwrap();
        if relative.ends_with(".ron") { Self::scenario(str::from_utf8(&bytes).unwrap()) } else { Self::log(&bytes) }
    }

    pub fn plotted(&self) -> Plotted<'_> {
        Plotted { trace: &self.trace, report: &self.report, study: Some(&self.study) }
    }

    pub fn lane(&self, name: &str) -> Lane {
        self.trace.names.find_lane(name).unwrap()
    }

    pub fn positions_of(&self, kind: Kind) -> Vec<Pos> {
        self.trace.iter().enumerate().filter(|(_, record)| record.kind == kind).map(|(pos, _)| pos).collect()
    }

    pub fn scale(&self, axis: Axis, zoom: f64, about: f64) -> Scale {
        Scale {
            axis,
            viewport: Viewport::fitting([&self.trace], axis).zoomed(zoom, about),
            pixels: (0.0..=WIDTH).into(),
        }
    }

    /// With the cursor at the end.
    pub fn marks(&self, scale: Scale) -> Marks {
        self.marks_of(scale, &View::whole(&self.trace))
    }

    pub fn marks_of(&self, scale: Scale, view: &View) -> Marks {
        let tree = Arc::new(LaneTree::new(&self.trace.names, view, &self.report));
        let contents =
            |lane| Contents { kinds: self.trace.lane_kinds(lane), phases_at_once: self.study.phases_at_once(lane) };
        let mut rows = Rows::new(tree, contents, Density::Roomy, false, 0.0);
        rows.top = Picture::RULER + Picture::CLOCK;
        let requests = Requests::at(&self.trace, view.cursor);
        let picture = Picture {
            cursor: view.cursor,
            requests: Some(&requests),
            findings: &self.report.findings,
            study: Some(&self.study),
            shows_path: view.critical_path,
            ..Picture::of(&self.trace, scale, &Palette::DARK)
        };
        let (header, lanes) = (picture.header(0.0).marks, picture.lanes(&rows, (rows.top..=1500.0).into()).marks);
        Marks { rows, header, lanes }
    }
}

pub fn words(marks: &[Mark]) -> Vec<&str> {
    marks.iter().filter_map(|mark| Some(mark.shape.words()?.2)).collect()
}

/// Two lanes that take turns, each round a millisecond of simulated time. Costs are in nanoseconds.
pub fn taking_turns(costs: impl IntoIterator<Item = [i64; 2]>) -> String {
    let (mut log, mut wall) = (String::new(), 0);
    for (round, costs) in (0_i64..).zip(costs) {
        for (who, cost) in ["a", "b"].into_iter().zip(costs) {
            let (now, next, end) = (round * 1_000_000, (round + 1) * 1_000_000, wall + cost);
            writeln!(log, r#"{{"ev":"grant","who":"{who}","wall":{wall},"t":{now}}}"#).unwrap();
            writeln!(log, r#"{{"ev":"request","who":"{who}","wall":{end},"t":{next}}}"#).unwrap();
            wall = end + 100;
        }
    }
    log
}

/// A script that calls a simulator again and again: its own work, then the simulator's.
pub fn calling(costs: impl IntoIterator<Item = [i64; 2]>) -> String {
    let (mut log, mut wall) = (r#"{"ev":"join","who":"a","wall":0,"t":0}"#.to_owned() + "\n", 0);
    for (round, [own, called]) in (1_i64..).zip(costs) {
        let (time, call, back) = (round * 1_000_000, wall + own, wall + own + called);
        writeln!(log, r#"{{"ev":"call","who":"b","from":"a","wall":{call},"t":{time}}}"#).unwrap();
        writeln!(log, r#"{{"ev":"return","who":"b","from":"a","wall":{back},"t":{time}}}"#).unwrap();
        wall = back;
    }
    log
}
