//! Whatever is done in whatever order, nothing that a person made or recorded is gone, and every session replays.

use std::io::Write;

use clockscope::files::{abandoned_recoveries, load_runs};
use clockscope::progress::Progress;
use clockscope::ui::{Action, Command, Document, PathPurpose, Stride};
use clockscope_analysis::Direction;
use clockscope_engine::Replay;
use clockscope_trace::{Kind, Record};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::desk::Desk;
use crate::support::*;

#[derive(Clone, Debug)]
enum Move {
    Run,
    Step(Stride),
    /// So many hundredths of the way through the run.
    GoTo(usize),
    /// It forks, if the cursor is in the past.
    Change(&'static str),
    Inject,
    Restart,
    Try(&'static str),
    Bookmark,
    Show(usize),
    Compare(usize),
    Rename(usize),
    RemoveAndUndo(usize),
    AddLog,
    /// Follows the shown run's log, and adds lines to it.
    Follow,
    Save,
    Reopen,
    /// The window goes as a panic or a signal would take it, and the next one recovers.
    Die,
    /// It must ask, if that would lose anything.
    Quit,
}

fn moves() -> impl Strategy<Value = Move> {
    let change = || {
        proptest::sample::select(&["strict=on", "strict=off", "$answer=3ms", "clock=owned:screen", "clock=fast"][..])
    };
    let stride = proptest::sample::select(&[Stride::Record, Stride::Advance, Stride::Finding][..]);
    prop_oneof![
        2 => Just(Move::Run),
        3 => stride.prop_map(Move::Step),
        4 => (0..=100_usize).prop_map(Move::GoTo),
        4 => change().prop_map(Move::Change),
        3 => Just(Move::Inject),
        1 => Just(Move::Restart),
        1 => change().prop_map(Move::Try),
        4 => Just(Move::Bookmark),
        2 => (0..9_usize).prop_map(Move::Show),
        1 => (0..9_usize).prop_map(Move::Compare),
        1 => (0..9_usize).prop_map(Move::Rename),
        1 => (0..9_usize).prop_map(Move::RemoveAndUndo),
        1 => Just(Move::AddLog),
        2 => Just(Move::Follow),
        2 => Just(Move::Save),
        2 => Just(Move::Reopen),
        2 => Just(Move::Die),
        1 => Just(Move::Quit),
    ]
}

/// What a person can see of one run.
#[derive(Clone, Debug, PartialEq)]
struct Seen {
    name: String,
    records: Vec<Record>,
    inputs: Vec<String>,
    bookmarks: Vec<(usize, String)>,
}

fn seen(document: &Document) -> Vec<Seen> {
    let runs = document.runs().into_iter().map(|run| Seen {
        name: run.name().to_owned(),
        records: run.trace().iter().collect(),
        inputs: run.trace().inputs.iter().map(|input| input.text.to_string()).collect(),
        bookmarks: document
            .runs
            .bookmarks_of(run, &document.view)
            .iter()
            .map(|bookmark| (bookmark.record, bookmark.note.clone()))
            .collect(),
    });
    runs.collect()
}

#[track_caller]
fn assert_nothing_is_gone(before: &[Seen], after: &[Seen], may_be_renamed: bool) {
    assert!(after.len() >= before.len(), "{} runs became {}", before.len(), after.len());
    for (before, after) in before.iter().zip(after) {
        // A name that says how a run differs follows its changes.
        let follows_a_change = after.inputs.len() > before.inputs.len() && !before.name.starts_with("name");
        assert!(
            may_be_renamed || follows_a_change || before.name == after.name,
            "`{}` became `{}`",
            before.name,
            after.name
        );
        assert!(after.records.starts_with(&before.records), "`{}` lost records", before.name);
        assert!(after.inputs.starts_with(&before.inputs), "`{}` lost inputs", before.name);
        assert!(
            before.bookmarks.iter().all(|bookmark| after.bookmarks.contains(bookmark)),
            "`{}` lost a note",
            before.name
        );
    }
}

struct Trial {
    folder: Folder,
    desk: Desk,
    /// How many moves have been made, which makes each note and each step of the log its own.
    count: usize,
    /// The runs as the session holds them.
    saved: Vec<Seen>,
}

const SESSION: &str = "work.clockscope";
const LOG: &str = "live.jsonl";

impl Trial {
    fn grow_log(&self) {
        let mut log = std::fs::File::options().create(true).append(true).open(self.folder.path(LOG)).unwrap();
        let time = self.count + 1;
        log.write_all(format!("{{\"ev\":\"request\",\"t\":{time}}}\n{{\"ev\":\"grant\",\"t\":{time}}}\n").as_bytes())
            .unwrap();
    }

    fn save(&mut self) {
        self.desk.give(Command::UsePath(PathPurpose::Session, self.folder.path(SESSION)));
        assert!(!self.desk.document().has_unsaved_work());
        self.saved = seen(self.desk.document());
        for run in load_runs(&self.folder.path(SESSION), None, &Progress::default()).unwrap().runs {
            if run.run.trace.origin.source.is_some() {
                let mut replay = Replay::new(&run.run.trace, run.run.trace.len()).unwrap();
                while replay.next_batch().unwrap().is_some() {}
            }
        }
    }

    fn reopen(&mut self) {
        self.save();
        let compared = |document: &Document| document.comparison().map(|run| document.runs.number_of(run));
        let places = |document: &Document| (document.runs.number_of(document.shown()), compared(document));
        let before = places(self.desk.document());
        self.desk = Desk::start(self.folder.path(SESSION), &self.folder);
        assert_eq!(places(self.desk.document()), before);
    }

    fn die(&mut self) {
        if !self.desk.document().has_unsaved_work() {
            return;
        }
        self.desk = Desk::start("example:two-models", &self.folder);
        let abandoned = abandoned_recoveries(&self.folder.path("recovery"));
        assert_eq!(abandoned.len(), 1);
        self.desk.give(Command::Recover(abandoned[0].path.clone()));
        assert!(self.desk.document().has_unsaved_work());
    }

    fn quit(&mut self) {
        let document = self.desk.document();
        if document.has_unsaved_work() {
            self.desk.give(Action::Quit);
            assert!(!self.desk.0.has_quit());
            return;
        }
        // It would go with no question, so all that cannot be made again must be in the session.
        for (index, run) in seen(document).iter().enumerate() {
            let saved = self.saved.get(index).map(|saved| (&saved.inputs[..], &saved.bookmarks[..]));
            assert_eq!((&run.inputs[..], &run.bookmarks[..]), saved.unwrap_or_default());
        }
    }

    fn make(&mut self, next: &Move) {
        self.count += 1;
        let (document, count) = (self.desk.document(), self.count);
        let ids: Vec<_> = document.runs().iter().map(|run| run.id()).collect();
        let (records, id) = (document.trace().len(), |index: &usize| ids[index % ids.len()]);
        let (is_scripted, is_log) = (document.is_scripted(), document.log_file().is_some());
        match next {
            Move::Run => {
                self.desk.give(Command::SetSpeed(f64::INFINITY));
                self.desk.give(Action::PlayOrPause);
            }
            Move::Step(stride) => self.desk.give(Action::Step(*stride, Direction::Forward)),
            Move::GoTo(share) => self.desk.give(Command::GoTo(records * share / 100)),
            Move::Change(change) if is_scripted => self.desk.give(Command::Change(change.parse().unwrap())),
            Move::Inject if document.takes_inputs() => {
                self.desk.give(Command::Inject { who: "screen".to_owned(), event: "frame".to_owned() });
            }
            Move::Restart if is_scripted => {
                self.desk.0.apply(Action::Restart.into());
                self.desk.give(Command::GoTo(usize::MAX));
                assert_eq!(self.desk.document().runs().len(), ids.len() + 1);
            }
            Move::Try(change) if is_scripted => {
                self.desk.give(Command::Try(change.parse().unwrap()));
                assert_eq!(self.desk.document().runs().len(), ids.len() + 1);
            }
            Move::Bookmark => {
                let cursor = document.cursor();
                self.desk.give(Action::Bookmark);
                self.desk.give(Command::annotate(move |notes| {
                    let bookmark = notes.bookmarks.iter_mut().find(|bookmark| bookmark.record == cursor).unwrap();
                    if bookmark.note.is_empty() {
                        bookmark.note = format!("note {count}");
                    }
                }));
            }
            Move::Show(index) => self.desk.give(Command::ShowRun(id(index))),
            Move::Compare(index) => self.desk.give(Command::CompareWith(id(index))),
            Move::Rename(index) => self.desk.give(Command::RenameRun(id(index), format!("name {count}"))),
            Move::RemoveAndUndo(index) => {
                self.desk.give(Command::RemoveRun(id(index)));
                if self.desk.document().runs().len() < ids.len() {
                    self.desk.give(Action::Undo);
                }
            }
            Move::AddLog => {
                self.grow_log();
                self.desk.give(Command::UsePath(PathPurpose::Compare, self.folder.path(LOG)));
                self.desk.give(Action::SwapRuns);
            }
            Move::Follow if is_log => {
                if !document.shown().is_following() {
                    self.desk.give(Action::FollowFile);
                }
                self.grow_log();
                let is_new = |record: Record| record.kind == Kind::Grant && record.sim.0 == count as i64 + 1;
                self.desk.until("the log has grown", |app| app.document().trace().iter().any(is_new));
            }
            Move::Save => self.save(),
            Move::Reopen => self.reopen(),
            Move::Die => self.die(),
            Move::Quit => self.quit(),
            Move::Change(_) | Move::Inject | Move::Restart | Move::Try(_) | Move::Follow => {}
        }
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 40,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        max_shrink_time: 20_000,
        ..Config::default()
    })]

    #[test]
    fn nothing_is_ever_lost(moves in proptest::collection::vec(moves(), 10..40)) {
        let folder = Folder::new();
        let desk = Desk::start("example:key-press", &folder);
        let mut trial = Trial { folder, desk, count: 0, saved: Vec::new() };
        for next in moves.iter().chain([&Move::Reopen]) {
            let before = seen(trial.desk.document());
            trial.make(next);
            assert_nothing_is_gone(&before, &seen(trial.desk.document()), matches!(next, Move::Rename(_)));
        }
    }
}
