//! pyactr's printed trace, a Python tuple on each line: `(0.05, 'PROCEDURAL', 'RULE FIRED: recall')`.

use super::cognitive::Bars;
use super::error::checked_name;
use super::{Builder, Format, Importer, LineImporter, LogError, Release, Unreadable};
use clockscope_trace::time::{SimTime, seconds_to_nanos};
use clockscope_trace::{Kind, Record, Traits};

pub(super) const FORMAT: Format = Format {
    name: "pyactr trace",
    recognises: |line| parse(line).is_some_and(|line| line.action.starts_with(|c: char| c.is_ascii_uppercase())),
    importer: || Box::<Pyactr>::default(),
    has_other_text: true,
};

struct Line<'a> {
    time: SimTime,
    lane: &'a str,
    action: &'a str,
}

/// Python picks the quotes that its text does not hold.
fn unquoted(text: &str) -> Option<&str> {
    ['\'', '"'].into_iter().find_map(|quote| text.trim().strip_prefix(quote)?.strip_suffix(quote))
}

fn parse(line: &str) -> Option<Line<'_>> {
    let (seconds, rest) = line.strip_prefix('(')?.strip_suffix(')')?.split_once(',')?;
    // NumPy 2 prints its numbers with their type.
    let seconds = seconds.trim().trim_start_matches("np.float64(").trim_end_matches(')');
    let time = SimTime(seconds_to_nanos(seconds).filter(|time| *time >= 0)?);
    let (lane, action) = rest.split_once(',')?;
    Some(Line { time, lane: unquoted(lane)?, action: unquoted(action)? })
}

#[derive(Default)]
struct Pyactr {
    time: SimTime,
    bars: Bars,
}

impl LineImporter for Pyactr {
    fn read_line(&mut self, line: &str, builder: &mut Builder) -> Result<(), Unreadable> {
        let line = parse(line).ok_or(Unreadable::OtherText)?;
        let lane = checked_name(line.lane)?;
        builder.runs += usize::from(line.time < self.time);
        self.time = line.time;
        if builder.is_in_wanted_run() {
            builder.start(FORMAT.name, Traits::empty());
            let event = Record::new(Kind::Event, builder.names.intern_lane(lane, None));
            self.bars.push(event.named(builder.names.intern(line.action)), line.time, builder);
        }
        Ok(())
    }

    fn is_whole(&self, line: &str) -> bool {
        !line.starts_with('(') || line.ends_with(')')
    }
}

impl Importer for Pyactr {
    fn release(&mut self, _: Release, builder: &mut Builder) -> Result<(), LogError> {
        self.bars.flush(builder);
        Ok(())
    }
}
