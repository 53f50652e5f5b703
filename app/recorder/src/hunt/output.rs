//! Compares what two runs printed, leaving out what differs in form only: a timestamp, an address, how long it took.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_lite::Regex;

use clockscope_trace::time::Span;
use clockscope_trace::words::excerpt;

use crate::secrets::pattern;

/// Colours, dates, times of day, addresses, ids, temporary files, process ids and ports.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\x1b\[[0-9;]*[A-Za-z]|\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?)?|\b0x[0-9a-fA-F]{8,}",
        r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|[/\\](?i:te?mp|folders)[/\\]\S+|(?i:\bpid\W{0,3}\d+)",
        r"|(?:\d+\.\d+\.\d+\.\d+|localhost|(?i:port))['\x22]?[,: =]+\d{4,5}\b|\b\d{3,7}-[A-Za-z0-9]{5}(?:-[A-Za-z0-9]{5}){3}\b",
    ))
});
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"));
/// A line that may tell of wall time.
static OF_TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)elapsed|took|wall|duration|time|cpu|speed|/s\b|per sec|\d\s*(?:[mun]?s|sec|seconds)\b|\d\d:\d\d:\d\d")
});

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    /// With `#` for each number.
    shape: String,
    text: String,
}

/// What one run printed.
pub struct Printed {
    /// Standard output, and standard error.
    streams: [Vec<Line>; 2],
    wall: Span,
}

impl Printed {
    /// Lines keep their order only on the standard output of a run with one thread, since threads print when they can.
    pub fn new(printed: &[String; 2], has_one_thread: bool, wall: Span) -> Self {
        let lines = |text: &String| {
            // A line that is drawn over is a progress bar.
            let lines = text.lines().filter(|line| !line.contains('\r') && !line.trim().is_empty());
            let texts = lines.map(|line| INCIDENTAL.replace_all(line.trim_end(), "").into_owned());
            texts.map(|text| Line { shape: NUMBER.replace_all(&text, "#").into_owned(), text }).collect::<Vec<_>>()
        };
        let mut streams = printed.each_ref().map(lines);
        streams.iter_mut().skip(usize::from(has_one_thread)).for_each(|lines| lines.sort());
        Self { streams, wall }
    }

    fn pairs<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = [Option<&'a Line>; 2]> {
        let streams = self.streams.iter().zip(&other.streams);
        let pairs =
            streams.flat_map(|(own, other)| (0..own.len().max(other.len())).map(|at| [own.get(at), other.get(at)]));
        pairs.filter(|[own, other]| own != other)
    }
}

/// The shapes of the lines that tell of wall time, and so differ from run to run.
#[derive(Default)]
pub struct Form(BTreeSet<String>);

fn numbers(line: &Line) -> impl Iterator<Item = f64> {
    NUMBER.find_iter(&line.text).filter_map(|number| number.as_str().parse().ok())
}

impl Form {
    /// From two runs that were given the same, and whose lanes did the same.
    pub fn learn(&mut self, one: &Printed, other: &Printed) {
        for pair in one.pairs(other) {
            if let [Some(one), Some(other)] = pair
                && one.shape == other.shape
                && OF_TIME.is_match(&one.text)
            {
                self.0.insert(one.shape.clone());
            }
        }
    }

    /// The lines that are left out, as examples.
    pub fn left_out(&self) -> Vec<String> {
        self.0.iter().map(|shape| format!("`{}`", excerpt(shape.trim()))).collect()
    }

    /// `names` are what to call the two runs.
    pub fn first_difference(&self, one: &Printed, other: &Printed, names: [&str; 2]) -> Option<String> {
        // A rounded wall time may be the same in all plain runs. It is known by growing as the run does.
        let longer = (other.wall - one.wall).0 as f64 / 1e9;
        let is_wall = |(one, other): (f64, f64)| {
            let has_grown_so = |unit: f64| ((other - one) * unit - longer).abs() <= longer.abs() / 2.0 + 0.5 * unit;
            one == other || has_grown_so(1.0) || has_grown_so(1e-3)
        };
        let is_form = |pair: &[Option<&Line>; 2]| match pair {
            [Some(one), Some(other)] if one.shape == other.shape => {
                self.0.contains(&one.shape)
                    || OF_TIME.is_match(&one.text) && numbers(one).zip(numbers(other)).all(is_wall)
            }
            _ => false,
        };
        let [one, other] = one.pairs(other).find(|pair| !is_form(pair))?;
        let said = |line: Option<&Line>| {
            line.map_or("nothing more".to_owned(), |line| {
                format!("`{}`", line.text.trim().chars().take(200).collect::<String>())
            })
        };
        Some(format!("{} prints {}, and {} prints {}", names[0], said(one), names[1], said(other)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(text: &str, wall_ms: i64) -> Printed {
        Printed::new(&[text.to_owned(), String::new()], true, Span::millis(wall_ms))
    }

    fn difference(plain: [&str; 2], delayed: &str) -> Option<String> {
        let mut form = Form::default();
        form.learn(&printed(plain[0], 1_000), &printed(plain[1], 1_010));
        form.first_difference(&printed(plain[0], 1_000), &printed(delayed, 3_000), ["one", "the other"])
    }

    #[test]
    fn timestamps_addresses_and_wall_times_are_form() {
        let line = |when, address, took| {
            format!("2031-04-0{when} 10:00:0{when}.12 <A at 0x7f00aa{address}0> /tmp/x{address}\nelapsed {took} s\n")
        };
        assert_eq!(difference([&line(1, 11, "0.91"), &line(2, 22, "0.93")], &line(3, 33, "2.9")), None);
        assert_eq!(difference(["took 1 s", "took 1 s"], "took 3 s"), None);
    }

    #[test]
    fn a_result_or_an_order_is_no_form() {
        let text = difference(["heat used: 78.0"; 2], "heat used: 90.0").unwrap();
        assert_eq!(text, "one prints `heat used: 78.0`, and the other prints `heat used: 90.0`");
        assert!(difference(["five presses took 500 ms"; 2], "five presses took 550 ms").is_some());
        assert!(difference(["reply\ntimeout"; 2], "timeout\nreply").is_some());
        assert!(difference(["mean 3.1", "mean 3.2"], "mean 3.2").is_some());
    }
}
