//! What to record, and how.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use clockscope_trace::settings::{Change, ClockMode, parse_switch};
use clockscope_trace::time::{SimTime, Span, Speed};
use clockscope_trace::{Pos, Recorded, Recording};

use crate::gate::{Plan, StepMark, Timed};
use crate::hunt::Expected;
use crate::secrets::{MASK, Masker};
use crate::system;

/// The `format` of a recording's origin.
pub(crate) const FORMAT: &str = "recording";

#[derive(Clone, Debug)]
pub struct Request {
    pub command: Vec<OsString>,
    /// Where it runs, if not where we do.
    pub folder: Option<PathBuf>,
    pub steps: Vec<StepTarget>,
    pub stall_after: Option<Duration>,
    /// At which it is meant to keep to real time by itself.
    pub speed: Option<Speed>,
    /// The session, by default a new name in `folder`.
    pub output: Option<PathBuf>,
    pub console: Console,
    pub keeps_values: bool,
    /// Whether the stacks of Python processes are sampled, for their functions.
    pub takes_samples: bool,
    /// What the gate is to do, before any order comes.
    pub gate: Plan,
    /// An earlier run that this one should repeat. It is paused where it does not.
    pub expected: Option<Expected>,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            command: Vec::new(),
            folder: None,
            steps: Vec::new(),
            stall_after: None,
            speed: None,
            output: None,
            console: Console::default(),
            keeps_values: true,
            takes_samples: true,
            gate: Plan::default(),
            expected: None,
        }
    }
}

/// Where the command's output goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Console {
    /// It has our own terminal, and we never see what it prints.
    #[default]
    Shared,
    /// The same, but our standard output is taken, so all of it goes to standard error.
    ToStderr,
    /// It is kept, sent as updates, and printed too.
    Copied,
    /// It is kept and sent as updates only, and the command gets no input.
    Kept,
}

/// `MODULE:CALLABLE`, or `MODULE:CALLABLE@EXPRESSION`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StepTarget {
    pub module: String,
    pub callable: String,
    /// Python that gives the time reached.
    pub time: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "it must be MODULE:CALLABLE, such as reactor:Reactor.step for a method in reactor.py, and may end in its time, such as @self.now"
)]
pub struct NotAStepTarget;

impl FromStr for StepTarget {
    type Err = NotAStepTarget;

    /// People also name the module by its file.
    fn from_str(text: &str) -> Result<Self, NotAStepTarget> {
        let (text, time) = text.split_once('@').map_or((text, None), |(text, time)| (text, Some(time.trim())));
        let (module, callable) = text.rsplit_once(':').ok_or(NotAStepTarget)?;
        let module = module.trim().trim_start_matches("./");
        let module = module.strip_suffix(".py").unwrap_or(module).replace(['/', '\\'], ".");
        let callable = callable.trim().trim_end_matches("()");
        let is_name = |part: &str| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
        if !module.split('.').chain(callable.split('.')).all(is_name)
            || time.is_some_and(|time| time.is_empty() || time.contains('\n'))
        {
            return Err(NotAStepTarget);
        }
        Ok(Self { module, callable: callable.to_owned(), time: time.map(str::to_owned) })
    }
}

impl fmt::Display for StepTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.module, self.callable)?;
        self.time.iter().try_for_each(|time| write!(f, "@{time}"))
    }
}

impl Request {
    /// What would record that run again. `None` if it is no recording.
    pub fn of(recording: &Recording) -> Option<Self> {
        let Some(Recorded { command, flags, folder, .. }) = &recording.origin.recording else {
            // A session of format 2 has its request only in its title.
            let is_recording = recording.origin.format.as_deref() == Some(FORMAT);
            return Self::from_words(shlex::split(recording.title())?).filter(|_| is_recording);
        };
        let folder = match Path::new(folder).strip_prefix("~") {
            Ok(inside_home) => dirs::home_dir().map(|home| home.join(inside_home)),
            Err(_) => Some(PathBuf::from(folder)),
        };
        let request = Self::from_words([&flags[..], &["--".to_owned()], command].concat())?;
        Some(Self { folder: folder.filter(|folder| folder.is_dir()), ..request })
    }

    /// The reverse of [`title`](Self::title).
    pub fn from_title(title: &str) -> Option<Self> {
        Self::from_words(system::split_words(title)?)
    }

    /// Flags as [`flags`](Self::flags) gives them, and then a command.
    fn from_words(words: Vec<String>) -> Option<Self> {
        let mut request = Self::default();
        let mut words = words.into_iter().peekable();
        while let Some(flag) = words.next_if(|word| word.starts_with("--")) {
            match flag.as_str() {
                "--" => break,
                "--no-values" => request.keeps_values = false,
                _ => request.set(&flag, &words.next()?)?,
            }
        }
        request.command = words.map(OsString::from).collect();
        if request.command.is_empty() { None } else { Some(request) }
    }

    fn set(&mut self, flag: &str, value: &str) -> Option<()> {
        let span = || value.parse::<Span>().ok();
        match flag {
            "--step" => self.steps.push(value.parse().ok()?),
            "--stall-after" => self.stall_after = Some(Duration::from_nanos(span()?.0.unsigned_abs())),
            "--speed" => self.speed = Some(value.parse().ok()?),
            "--clock" => self.gate.changes.push(Change::Clock(value.parse().ok()?)),
            "--strict" => self.gate.changes.push(Change::Strict { who: None, on: Some(parse_switch(value).ok()?) }),
            "--at" => self.gate.at.push(value.parse::<Timed>().ok()?),
            "--until" => self.gate.until = Some(SimTime(span()?.0)),
            "--delay" => self.gate.delays.push(value.parse().ok()?),
            _ => return None,
        }
        Some(())
    }

    /// The flags without which it would not be recorded at all.
    fn flags_to_reach_it(&self) -> Vec<String> {
        self.steps.iter().flat_map(|step| ["--step".to_owned(), step.to_string()]).collect()
    }

    /// All those that bear on the run.
    pub fn flags(&self) -> Vec<String> {
        let mut flags = self.flags_to_reach_it();
        flags.extend((!self.keeps_values).then(|| "--no-values".to_owned()));
        let mut add = |flag: &str, value: String| flags.extend([flag.to_owned(), value]);
        self.stall_after.inspect(|limit| add("--stall-after", Span(limit.as_nanos() as i64).exact()));
        self.speed.inspect(|speed| add("--speed", speed.to_string()));
        for change in &self.gate.changes {
            match change {
                Change::Clock(mode @ ClockMode::RealTime(_)) => add("--clock", mode.to_string()),
                Change::Strict { on: Some(true), .. } => add("--strict", "on".to_owned()),
                _ => {}
            }
        }
        self.gate.at.iter().for_each(|timed| add("--at", timed.to_string()));
        self.gate.until.inspect(|until| add("--until", Span(until.0).exact()));
        self.gate.delays.iter().for_each(|delay| add("--delay", delay.to_string()));
        flags
    }

    /// The command as a shell would take it, after what else is needed to record it. Credentials are masked.
    pub fn title(&self) -> String {
        let mut words = self.flags_to_reach_it();
        if !words.is_empty() {
            words.push("--".to_owned());
        }
        let (masker, command) = self.masker();
        words.extend(command.iter().map(|word| masker.text(word)));
        system::join_words(words.iter().map(String::as_str))
    }

    /// The places in the command of the words that were masked when it was saved, and must be typed again.
    pub fn masked(&self) -> Vec<usize> {
        (0..self.command.len()).filter(|index| self.command[*index].to_string_lossy().contains(MASK)).collect()
    }

    /// The same run, held before the step that the record at `pos` belongs to, and checked on the way there.
    pub fn debug_from(mut self, recording: &Recording, pos: Pos) -> Self {
        self.gate.stop_before = StepMark::of(recording, pos);
        self.gate.starts_paused = self.gate.stop_before.is_none();
        self.gate.until = None;
        self.expected = Some(Expected::of(recording, pos));
        self
    }

    fn working_folder(&self) -> PathBuf {
        std::path::absolute(self.in_folder(".")).unwrap_or_default().components().collect()
    }

    /// One that knows the credentials of this command, and the command without them.
    pub(crate) fn masker(&self) -> (Masker, Vec<String>) {
        let text = |word: &OsString| word.to_string_lossy().into_owned();
        let variables = std::env::vars_os().map(|(name, value)| (text(&name), text(&value)));
        let mut masker = Masker::new(&self.working_folder(), variables).keeping_values(self.keeps_values);
        let command = masker.command(&self.command.iter().map(text).collect::<Vec<_>>());
        (masker, command)
    }

    /// As a session keeps it.
    pub(crate) fn to_recorded(&self) -> Recorded {
        let folder = self.working_folder();
        let inside_home = dirs::home_dir().and_then(|home| Some(Path::new("~").join(folder.strip_prefix(home).ok()?)));
        let folder = inside_home.unwrap_or(folder).to_string_lossy().into_owned();
        Recorded { command: self.masker().1, flags: self.flags(), folder, ..Recorded::default() }
    }

    /// Its script, or else its program.
    pub fn short_name(&self) -> String {
        let paths = || self.command.iter().map(Path::new);
        let script = paths().find(|path| path.extension().is_some_and(|extension| extension == "py"));
        let stem = script.or(paths().next()).and_then(Path::file_stem);
        stem.map_or("recording".into(), |stem| stem.to_string_lossy().chars().take(60).collect())
    }

    pub fn in_folder(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.clone().unwrap_or_default().join(path)
    }
}
