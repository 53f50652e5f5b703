//! The text trace of Lisp ACT-R 6 and 7. A lane is a module, or `MODEL/MODULE`.

use super::cognitive::Bars;
use super::error::checked_name;
use super::{Builder, Format, Importer, LineImporter, LogError, Release, Unreadable};
use clockscope_trace::time::{SimTime, seconds_to_nanos};
use clockscope_trace::{Kind, Lane, Record, Traits};

pub(super) const FORMAT: Format =
    Format { name: "ACT-R trace", recognises, importer: || Box::<Actr>::default(), has_other_text: true };

/// The module column of the line that ends a run.
const STOP: &str = "------";

/// Only a known module tells whether the column before it is a model's name. No action is named like one.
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

fn recognises(line: &str) -> bool {
    timed(line)
        .map(|(_, rest)| first_word(rest))
        .is_some_and(|(first, rest)| is_module(first) || is_module(first_word(rest).0))
}

#[derive(Default)]
struct Actr {
    time: SimTime,
    /// The models that a column of their own has named, if the trace has one.
    models: Vec<String>,
    bars: Bars,
}

impl Actr {
    /// Whether `first` is a model's name. A model may be named like a module, so the column after it decides.
    fn names_model(&mut self, first: &str, second: &str, after_second: &str) -> bool {
        const MODELS_KEPT: usize = 100;
        let is_known = self.models.iter().any(|model| model == first);
        if is_module(second) && !after_second.is_empty() {
            if !is_known && self.models.len() < MODELS_KEPT {
                self.models.push(first.to_owned());
            }
        } else if is_module(first) && !is_known {
            self.models.clear();
        }
        !self.models.is_empty()
    }
}

impl LineImporter for Actr {
    fn read_line(&mut self, line: &str, builder: &mut Builder) -> Result<(), Unreadable> {
        let (time, rest) = timed(line).ok_or(Unreadable::OtherText)?;
        let (first, after_first) = first_word(rest);
        let (second, after_second) = first_word(after_first);
        let (model, module, details) = if self.names_model(first, second, after_second) {
            (Some(checked_name(first)?), second, after_second)
        } else {
            (None, first, after_first)
        };
        // A model's own output may start with a number too.
        let could_be_module =
            time >= self.time && module.starts_with(char::is_alphabetic) && !module.contains(char::is_lowercase);
        if details.is_empty() || !(is_module(module) || could_be_module) {
            return Err(Unreadable::OtherText);
        }
        let module = checked_name(module)?;
        builder.runs += usize::from(time < self.time);
        self.time = time;
        if builder.is_in_wanted_run() {
            builder.start(FORMAT.name, Traits::empty());
            // A trace copied from a web page has no-break spaces.
            let details = builder.names.intern(&details.replace('\u{a0}', " "));
            let record = match model {
                _ if module == STOP => {
                    Record::new(Kind::Other, Lane::CLOCK).named(builder.names.intern("stop")).noting(details)
                }
                Some(model) => {
                    Record::new(Kind::Event, builder.lane_at(&format!("{model}/{module}"), '/')).named(details)
                }
                None => Record::new(Kind::Event, builder.names.intern_lane(module, None)).named(details),
            };
            self.bars.push(record, time, builder);
        }
        Ok(())
    }

    fn is_whole(&self, line: &str) -> bool {
        timed(line).is_none_or(|(_, rest)| rest.is_empty() || rest.contains(STOP))
    }
}

impl Importer for Actr {
    fn release(&mut self, _: Release, builder: &mut Builder) -> Result<(), LogError> {
        self.bars.flush(builder);
        Ok(())
    }
}
