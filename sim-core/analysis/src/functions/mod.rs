//! Which functions a participant's steps were in, from samples of its stack.
//!
//! A sample says that a lane was seen in some functions, and stands for some wall time. Its stack is a word with one
//! frame a line, the outermost first, each as `FUNCTION\tFILE\tLINE`.

mod between_steps;
mod call_tree;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use clockscope_trace::time::Span;
use clockscope_trace::{Names, Word};

pub(crate) use self::between_steps::BetweenSteps;
pub use self::call_tree::{Call, CallTree};
use crate::report::FunctionTotals;
use crate::thresholds::MOST;
use crate::thresholds::functions::{LEAST_COVERED, LEAST_SHARE};

/// A report lists so many of a participant's functions by their own time, and so many more by their total.
const LISTED: usize = 32;
/// Python's name for the code that is in no function.
pub(crate) const TOP_LEVEL: &str = "<module>";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Frame<'a> {
    pub name: &'a str,
    pub file: &'a str,
    pub line: Option<u32>,
}

impl Frame<'_> {
    /// `solve` also means `Grid.solve`.
    pub fn is_called(&self, name: &str) -> bool {
        self.name.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with(['.', ':']))
    }

    fn is_in_a_library(&self) -> bool {
        let file = self.file.replace('\\', "/").to_lowercase();
        ["site-packages/", "dist-packages/", "/lib/python", "<frozen "].iter().any(|part| file.contains(part))
    }

    /// The folder or file that was installed, such as `mesa`.
    fn package(&self) -> Option<&str> {
        self.file.rsplit_once("-packages")?.1.split(['/', '\\']).nth(1)
    }
}

/// The outermost first.
pub(crate) fn frames(stack: &str) -> impl DoubleEndedIterator<Item = Frame<'_>> + Clone {
    stack.lines().filter(|line| !line.trim().is_empty()).map(|line| {
        let mut fields = line.split('\t').map(str::trim);
        let (name, file) = (fields.next().unwrap_or_default(), fields.next().unwrap_or_default());
        Frame { name, file, line: fields.next().and_then(|line| line.parse().ok()) }
    })
}

/// The time that the samples of one stack stand for.
#[derive(Clone, Copy, Default)]
pub(crate) struct StackTime {
    pub all: Span,
    pub critical: Span,
    /// In steps that made the run miss a deadline.
    pub late: Span,
}

/// The functions with most time of their own first, and then the callers with most in all.
pub(crate) fn totals(stacks: impl Iterator<Item = (Word, StackTime)>, names: &Names) -> Vec<FunctionTotals> {
    #[derive(Clone, Copy, Default)]
    struct Times {
        own: Span,
        total: Span,
        critical: Span,
    }
    let mut all: BTreeMap<Frame<'_>, Times> = BTreeMap::new();
    for (stack, time) in stacks {
        let mut frames: Vec<Frame<'_>> = frames(names.word(stack)).collect();
        let Some(innermost) = frames.last() else { continue };
        all.entry(*innermost).or_default().own += time.all;
        // A function that calls itself counts once.
        frames.sort_unstable();
        frames.dedup();
        for frame in frames {
            let times = all.entry(frame).or_default();
            times.total += time.all;
            times.critical += time.critical;
        }
    }
    let mut all: Vec<_> = all.into_iter().collect();
    all.sort_by_key(|(_, times)| Reverse((times.own, times.total)));
    if let Some(rest) = all.get_mut(LISTED..) {
        rest.sort_by_key(|(_, times)| Reverse(times.total));
    }
    all.truncate(2 * LISTED);
    all.sort_by_key(|(_, times)| Reverse((times.own, times.total)));
    let listed = all.into_iter().map(|(frame, times)| FunctionTotals {
        name: frame.name.to_owned(),
        file: frame.file.to_owned(),
        line: frame.line,
        self_ns: times.own.0,
        total_ns: times.total.0,
        critical_ns: times.critical.0,
    });
    listed.collect()
}

/// The function to look at first.
pub(crate) struct HotFunction {
    pub name: String,
    /// `model.py:12`, or as much of that as is known.
    pub place: String,
    /// Of all the time that was sampled.
    pub percent: i64,
    /// The library's function in which it spent most of that, if there is one.
    pub library_call: Option<String>,
}

impl HotFunction {
    /// Time in a library counts for the user's function that called it, since that is what a user can change.
    /// `whole` is the time that the samples were drawn from, and `is_called` says that they are of a lane that is called.
    pub fn of(stacks: impl Iterator<Item = (Word, Span)>, whole: Span, is_called: bool, names: &Names) -> Option<Self> {
        let stacks: Vec<(Vec<Frame<'_>>, Span)> =
            stacks.map(|(stack, time)| (frames(names.word(stack)).collect(), time)).collect();
        let library = library_of_step(&stacks).filter(|_| is_called);
        let is_own = |frame: &Frame<'_>| !frame.is_in_a_library() || library.is_some() && frame.package() == library;
        let mut by_own_frame: BTreeMap<Frame<'_>, (Span, BTreeMap<&str, Span>)> = BTreeMap::new();
        let mut sampled = Span::ZERO;
        for (frames, time) in stacks.iter().map(|(frames, time)| (frames, *time)) {
            let Some(own) = frames.iter().rposition(is_own).or(frames.len().checked_sub(1)) else { continue };
            let (total, calls) = by_own_frame.entry(frames[own]).or_default();
            *total += time;
            sampled += time;
            if let Some(called) = frames.get(own + 1) {
                *calls.entry(called.name).or_default() += time;
            }
        }
        let (frame, (time, calls)) = by_own_frame.into_iter().max_by_key(|(_, (time, _))| *time)?;
        let is_telling = time > Span::ZERO && time >= sampled * LEAST_SHARE && sampled >= whole * LEAST_COVERED;
        is_telling.then(|| Self {
            name: frame.name.to_owned(),
            place: place(frame.file, frame.line),
            percent: time.percent_of(sampled),
            library_call: calls.into_iter().find(|(_, part)| *part > time * MOST).map(|(name, _)| name.to_owned()),
        })
    }
}

/// The package that most samples are in, beneath a script's top level. The step is then that package's, and the
/// script only calls it.
fn library_of_step<'a>(stacks: &'a [(Vec<Frame<'a>>, Span)]) -> Option<&'a str> {
    let (mut by_package, mut sampled) = (BTreeMap::<&str, Span>::new(), Span::ZERO);
    for (frames, time) in stacks {
        sampled += *time;
        let own =
            frames.iter().rposition(|frame| !frame.is_in_a_library()).filter(|own| frames[*own].name == TOP_LEVEL);
        if let Some(package) = own.and_then(|own| frames.get(own + 1)?.package()) {
            *by_package.entry(package).or_default() += *time;
        }
    }
    by_package.into_iter().find(|(_, time)| *time > sampled * MOST).map(|(package, _)| package)
}

/// `model.py:12`, or as much of that as is known.
pub fn place(file: &str, line: Option<u32>) -> String {
    match line.filter(|_| !file.is_empty()) {
        Some(line) => format!("{file}:{line}"),
        None => file.to_owned(),
    }
}
