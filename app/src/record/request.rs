//! What to record, and how.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use crate::time::Speed;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub command: Vec<OsString>,
    /// Where it runs, if not where we do.
    pub folder: Option<PathBuf>,
    pub steps: Vec<StepTarget>,
    pub stall_after: Option<Duration>,
    /// At which it is meant to keep to real time.
    pub speed: Option<Speed>,
    /// The session, by default a new name in `folder`.
    pub output: Option<PathBuf>,
    /// Whether it uses ns-3, though its files do not show that.
    pub ns3: bool,
    /// Whether our standard output is taken, so that the command's goes to standard error.
    pub output_to_stderr: bool,
}

/// `MODULE:CALLABLE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StepTarget {
    pub module: String,
    pub callable: String,
}

#[derive(Debug, thiserror::Error)]
#[error("it must be MODULE:CALLABLE, such as reactor:Reactor.step for a method in reactor.py")]
pub struct NotAStepTarget;

impl FromStr for StepTarget {
    type Err = NotAStepTarget;

    /// People also name the module by its file.
    fn from_str(text: &str) -> Result<Self, NotAStepTarget> {
        let (module, callable) = text.rsplit_once(':').ok_or(NotAStepTarget)?;
        let module = module.trim().trim_start_matches("./");
        let module = module.strip_suffix(".py").unwrap_or(module).replace(['/', '\\'], ".");
        let callable = callable.trim().trim_end_matches("()");
        let is_name = |part: &str| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
        if !module.split('.').chain(callable.split('.')).all(is_name) {
            return Err(NotAStepTarget);
        }
        Ok(Self { module, callable: callable.to_owned() })
    }
}

impl fmt::Display for StepTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.module, self.callable)
    }
}

impl Request {
    /// The command as a shell would take it, after what else is needed to record it again.
    pub fn title(&self) -> String {
        let mut words: Vec<String> =
            self.steps.iter().flat_map(|step| ["--step".to_owned(), step.to_string()]).collect();
        if self.ns3 {
            words.push("--ns3".to_owned());
        }
        if !words.is_empty() {
            words.push("--".to_owned());
        }
        words.extend(self.command.iter().map(|word| word.to_string_lossy().into_owned()));
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
    }

    /// The reverse of [`title`](Self::title).
    pub fn from_title(title: &str) -> Option<Self> {
        let mut request = Self::default();
        let mut words = shlex::split(title)?.into_iter().peekable();
        while let Some(flag) = words.next_if(|word| word.starts_with("--")) {
            match flag.as_str() {
                "--step" => request.steps.push(words.next()?.parse().ok()?),
                "--ns3" => request.ns3 = true,
                _ => break,
            }
        }
        request.command = words.map(OsString::from).collect();
        if request.command.is_empty() { None } else { Some(request) }
    }

    /// Its script, or else its program.
    pub(super) fn short_name(&self) -> String {
        let paths = || self.command.iter().map(Path::new);
        let script = paths().find(|path| path.extension().is_some_and(|extension| extension == "py"));
        let stem = script.or(paths().next()).and_then(Path::file_stem);
        stem.map_or("recording".into(), |stem| stem.to_string_lossy().chars().take(60).collect())
    }

    pub(super) fn in_folder(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.clone().unwrap_or_default().join(path)
    }

    pub(super) fn session_path(&self) -> PathBuf {
        let name = self.short_name();
        let mut new_names = (1..).map(|number| match number {
            1 => self.in_folder(format!("{name}.clockscope")),
            _ => self.in_folder(format!("{name}-{number}.clockscope")),
        });
        self.output.clone().or_else(|| new_names.find(|path| path.symlink_metadata().is_err())).unwrap_or_default()
    }
}
