//! The text trace of Lisp ACT-R 6 and 7. A lane is a module, or `MODEL/MODULE`.

use std::collections::VecDeque;

use super::{Builder, Importer, Unreadable};
use clockscope_trace::time::{SimTime, seconds_to_nanos};
use clockscope_trace::words::count;
use clockscope_trace::{Kind, Lane, Names, Pos, Record, Traits, Word};

/// The module column of the line that ends a run.
const STOP: &str = "------";

/// Only a known module tells whether the column before it is a model's name.
const MODULES: [&str; 14] = [
    "PROCEDURAL",
    "GOAL",
    "VISION",
    "MOTOR",
    "DECLARATIVE",
    "IMAGINAL",
    "AUDIO",
    "SPEECH",
    "TEMPORAL",
    "KEYBOARD",
    "MOUSE",
    "EMMA",
    "NONE",
    STOP,
];

fn is_module(word: &str) -> bool {
    MODULES.iter().any(|module| module.eq_ignore_ascii_case(word))
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// The seconds, always to three decimals, and the rest of the line.
fn timed(line: &str) -> Option<(SimTime, &str)> {
    let (seconds, rest) = first_word(line);
    let (_, decimals) = seconds.split_once('.')?;
    let time = seconds_to_nanos(seconds).filter(|time| *time >= 0 && decimals.len() == 3)?;
    Some((SimTime(time), rest))
}

pub(super) fn recognises(line: &str) -> bool {
    timed(line)
        .map(|(_, rest)| first_word(rest))
        .is_some_and(|(first, rest)| is_module(first) || is_module(first_word(rest).0))
}

struct Line {
    time: SimTime,
    lane: Lane,
    details: Word,
}

pub(super) struct Actr {
    wanted_run: usize,
    run: usize,
    time: SimTime,
    names_models: bool,
    lines: Vec<Line>,
}

impl Actr {
    pub fn new(wanted_run: usize) -> Self {
        Self { wanted_run, run: 1, time: SimTime::ZERO, names_models: false, lines: Vec::new() }
    }
}

impl Importer for Actr {
    const NAME: &str = "ACT-R trace";
    const HAS_OTHER_TEXT: bool = true;

    fn read_line(&mut self, line: &str, builder: &mut Builder) -> Result<(), Unreadable> {
        let (time, rest) = timed(line).ok_or_else(String::new)?;
        let ((first, after_first), (second, after_second)) = (first_word(rest), first_word(first_word(rest).1));
        let is_known = is_module(first) || is_module(second);
        if is_known {
            self.names_models = !is_module(first);
        }
        let (model, module, details) =
            if self.names_models { (Some(first), second, after_second) } else { (None, first, after_first) };
        // A model's own output may start with a number too.
        if details.is_empty()
            || !is_known
                && (time < self.time || module.contains(char::is_lowercase) || !module.starts_with(char::is_alphabetic))
        {
            return Err(String::new());
        }
        self.run += usize::from(time < self.time);
        self.time = time;
        if self.run == self.wanted_run {
            let lane = match model {
                _ if module == STOP => Lane::CLOCK,
                Some(model) => builder.names.intern_lane(&format!("{model}/{module}"), None),
                None => builder.names.intern_lane(module, None),
            };
            self.lines.push(Line { time, lane, details: builder.names.intern(details) });
            builder.held += 1;
        }
        Ok(())
    }

    fn is_whole(&self, line: &str) -> bool {
        timed(line).is_none_or(|(_, rest)| rest.is_empty() || rest.contains(STOP))
    }

    fn finish(self, builder: &mut Builder) -> Result<(), String> {
        if !(1..=self.run).contains(&self.wanted_run) {
            return Err(format!("it holds {}, so there is no run {}", count(self.run as u64, "run"), self.wanted_run));
        }
        if self.run > 1 {
            builder.origin().run = Some((self.wanted_run, self.run));
        }
        builder.start(Self::NAME, Traits::empty());
        let mut bars = find_bars(&self.lines, &mut builder.names);
        bars.sort_by_key(|bar| bar.from);
        let mut bars = bars.into_iter().peekable();
        let mut open: Vec<(Bar, Pos)> = Vec::new();
        let stop = builder.names.intern("stop");
        for (index, line) in self.lines.iter().enumerate() {
            builder.advance_to(line.time);
            let mut push = |record: Record| builder.push(record, Some(line.time), None);
            let ended = open.extract_if(.., |(bar, _)| bar.to == index).map(|(bar, opened)| {
                push(
                    Record::new(Kind::Phase, line.lane)
                        .named(bar.name)
                        .valued(self.lines[bar.from].time.0)
                        .after(opened),
                )
            });
            let ended = ended.last();
            let event = push(match line.lane {
                Lane::CLOCK => Record::new(Kind::Other, Lane::CLOCK).named(stop).noting(line.details),
                lane => Record::new(Kind::Event, lane).named(line.details).valued(line.time.0).after(ended),
            });
            while let Some(bar) = bars.next_if(|bar| bar.from == index) {
                let length = self.lines[bar.to].time - line.time;
                open.push((
                    bar,
                    push(Record::new(Kind::PhaseStart, line.lane).named(bar.name).valued(length.0).after(event)),
                ));
            }
        }
        Ok(())
    }
}

/// Something that lasts from one line to a later one.
#[derive(Clone, Copy)]
struct Bar {
    name: Word,
    from: usize,
    to: usize,
}

/// The lines in one lane at which something began that has not ended.
#[derive(Clone, Default)]
struct Begun {
    /// A production, an encoding or a retrieval.
    task: Option<usize>,
    request: Option<usize>,
    /// One movement can be prepared while the one before executes.
    prepared: VecDeque<usize>,
    initiated: VecDeque<usize>,
}

/// A bar needs both of its lines, so the trace's level of detail decides which there are.
fn find_bars(lines: &[Line], names: &mut Names) -> Vec<Bar> {
    let mut lanes = vec![Begun::default(); names.lane_count()];
    let mut bars = Vec::new();
    for (to, line) in lines.iter().enumerate() {
        let (action, rest) = first_word(names.word(line.details));
        let (action, subject) = (action.to_ascii_uppercase(), first_word(rest).0.to_owned());
        let begun = &mut lanes[line.lane.index()];
        let (name, from) = match action.as_str() {
            "CONFLICT-RESOLUTION"
            | "PRODUCTION-SELECTED"
            | "MOVE-ATTENTION"
            | "ATTEND-SOUND"
            | "START-RETRIEVAL"
            | "START-BLENDING" => {
                begun.task = Some(to);
                continue;
            }
            "PRODUCTION-FIRED" => (subject.as_str(), begun.task.take()),
            "ENCODING-COMPLETE" | "AUDIO-ENCODING-COMPLETE" => ("encoding", begun.task.take()),
            "SET-BUFFER-CHUNK" if subject.eq_ignore_ascii_case("AURAL") => ("encoding", begun.task.take()),
            "RETRIEVED-CHUNK" | "RETRIEVAL-FAILURE" => ("retrieval", begun.task.take()),
            "BLENDING-COMPLETE" | "BLENDING-FAILURE" => ("blending", begun.task.take()),
            "PREPARATION-COMPLETE" => {
                begun.prepared.push_back(to);
                ("preparation", begun.request.take())
            }
            "INITIATION-COMPLETE" => {
                begun.initiated.push_back(to);
                ("initiation", begun.prepared.pop_front())
            }
            "FINISH-MOVEMENT" | "COMPLETE-EYE-MOVEMENT" => ("execution", begun.initiated.pop_front()),
            // These are a movement's effects, not requests for another.
            effect if effect.starts_with("OUTPUT-") || effect == "MOVE-CURSOR-ABSOLUTE" => continue,
            _ => {
                begun.request = Some(to);
                continue;
            }
        };
        bars.extend(from.map(|from| Bar { name: names.intern(name), from, to }));
    }
    bars
}
