//! Any bytes, into each parser and then through everything that reads its result. None may panic.

mod probes;
mod sessions;

use clockscope::remote::wire;
use clockscope_analysis::{Compared, Comparison, Run, describe, in_flight, queue_at, standing_at, trade, why};
use clockscope_engine::scenario::{Scenario, edit};
use clockscope_engine::{Engine, Input, Replay, Setup};
use clockscope_formats::export::{JsonLines, write_chrome, write_csv};
use clockscope_formats::{LogError, LogReader, Opened, open};
use clockscope_timeline::share::Figure;
use clockscope_timeline::view::View;
use clockscope_timeline::{PlotKind, Plotted, Study};
use clockscope_trace::time::{Duration, Span, WallTime};
use clockscope_trace::{Axis, Origin};

const STEPS: usize = 400;

pub fn feed(parser: &str, bytes: &[u8]) {
    match parser {
        "duration" => duration(&String::from_utf8_lossy(bytes)),
        "scenario" => scenario(&String::from_utf8_lossy(bytes)),
        "log" => {
            file(bytes);
            drop(log_in_pieces(bytes));
        }
        "session" => file(&sessions::patched(bytes)),
        "index" => sessions::open_damaged(bytes),
        "protocol" => probes::record(bytes).iter().for_each(read_all_of),
        "wire" => talk(bytes),
        other => panic!("no parser is called {other}"),
    }
}

fn duration(text: &str) {
    if let Ok(duration) = text.parse::<Duration>() {
        assert_eq!(duration.to_string().parse::<Duration>().as_ref(), Ok(&duration), "{text:?} prints as {duration}");
    }
}

fn scenario(text: &str) {
    if let Some(draft) = edit::Draft::parse(text) {
        draft.missing();
        draft.with_events_declared();
        draft.participants().for_each(|participant| drop(draft.without_participant(participant)));
    }
    let Some(scenario) = Scenario::parse(text).ok().filter(|scenario| scenario.names.lane_count() < 50) else { return };
    let mut engine = Engine::new(scenario.into(), &Setup::default()).unwrap();
    (0..STEPS).all(|_| engine.step());
    finish(engine, clockscope_engine::origin_of(text, &Setup::default()));
}

/// Each line is a digit, for which of three programs says it, and then a line of the wire.
fn talk(bytes: &[u8]) {
    let text = r#"(participants: [(name: "s", cost: "1us", on: {"m": [Ask(to: "a", phase: "p", planned: "1ms")]}), (name: "a", remote: true)])"#;
    let setup = Setup { listening: true, ..Setup::default() };
    let mut engine = Engine::new(Scenario::parse(text).unwrap().into(), &setup).unwrap();
    for (line, wall) in bytes.split(|byte| *byte == b'\n').zip((0..).step_by(700)) {
        let Some((who, Ok((op, _)))) = line.split_first().map(|(who, line)| (who, wire::parse(line))) else { continue };
        let _refused = engine.apply(WallTime(wall), Input::Remote(["a", "b", "c"][usize::from(who % 3)].into(), op));
        (0..20).all(|_| engine.due().is_some_and(|due| due.wall.0 <= wall + 700) && engine.step());
    }
    finish(engine, clockscope_engine::origin_of(text, &setup));
}

fn finish(mut engine: Engine, origin: Origin) {
    let mut run = Run::new(origin);
    run.append(&engine.take_batch());
    let mut replay = Replay::new(&run.trace, run.trace.len()).unwrap();
    while replay.next_batch().unwrap().is_some() {}
    read_all_of(&run);
}

fn file(bytes: &[u8]) {
    match open(bytes, None) {
        Ok(Opened::Log(run)) => read_all_of(&Run::of(*run)),
        Ok(Opened::Session(session)) => {
            let view = session.view.as_deref().and_then(View::from_ron);
            let run = Run::of(session.run);
            draw(&run, view);
            read_all_of(&run);
        }
        Ok(Opened::Scenario(_)) | Err(_) => {}
    }
}

/// As when it is followed: cut anywhere, and let go of before it has ended.
fn log_in_pieces(bytes: &[u8]) -> Result<(), LogError> {
    let (mut reader, mut run) = (LogReader::new(Some(1 + bytes.len() % 8 / 7)), Run::new(Origin::default()));
    for piece in bytes.chunks(1 + bytes.len() % 97).map(Some).chain([None]) {
        match piece {
            Some(piece) => reader.feed(piece).and_then(|()| reader.release(Span(i64::from(piece[0] % 2) << 20)))?,
            None => reader.finish()?,
        }
        while let Some(batch) = reader.take()? {
            run.append(&batch);
        }
    }
    run.report();
    Ok(())
}

fn read_all_of(run: &Run) {
    let (trace, report) = (&run.trace, run.report());
    assert!(report.findings.iter().all(|finding| finding.record < trace.len()));
    drop((trade(&report, &report), Comparison::of([Compared { label: "it", run, may_go_on: false }; 2], 2, &|_| true)));
    let mut lines = JsonLines::new(std::io::sink());
    for (pos, record) in trace.iter().enumerate().take(STEPS) {
        assert!(why(trace, pos).causes.iter().all(|cause| *cause < trace.len()));
        drop((describe(&record, &trace.names, trace.traits()), standing_at(trace, record.lane, pos)));
        drop((queue_at(trace, record.lane, pos, 2), in_flight(trace, record.lane, pos, 2)));
        lines.write(&record, &trace.names).unwrap();
    }
    write_csv(trace, std::io::sink()).unwrap();
    write_chrome(trace, Axis::Simulated, std::io::sink()).unwrap();
    let plots = PlotKind::offered_by(trace).chain([PlotKind::Automatic; 3]);
    let views = plots.zip([Axis::Simulated, Axis::Wall, Axis::Steps].into_iter().cycle());
    draw(run, views.map(|(plot, axis)| View { axis, plot, critical_path: true, ..View::whole(trace) }));
}

fn draw(run: &Run, views: impl IntoIterator<Item = View>) {
    let (report, study) = (run.report(), Study::of(&run.trace, &|| true));
    let plotted = Plotted { trace: &run.trace, report: &report, study: study.as_ref() };
    for view in views {
        Figure { width: 300.0, ..Figure::of(plotted, &view) }.draw().svg();
    }
}
