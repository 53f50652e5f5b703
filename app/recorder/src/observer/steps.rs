//! What became of each `--step`, over all the processes that looked for it.

use clockscope_trace::words::unknown;

use crate::StepTarget;
use crate::protocol::StepSearch;

enum Search {
    ModuleNotSeen,
    Failed(String),
    /// With how its time is told, once it has been called.
    Found(Option<String>),
    /// It was called, and could not be recorded.
    Broken(String),
}

pub struct Steps(Vec<(StepTarget, Search)>);

impl Steps {
    pub fn new(targets: &[StepTarget]) -> Self {
        Self(targets.iter().map(|target| (target.clone(), Search::ModuleNotSeen)).collect())
    }

    pub fn hear(&mut self, heard: &StepSearch) {
        for (target, search) in self.0.iter_mut().filter(|(target, _)| target.to_string() == heard.target) {
            *search = match (&*search, &heard.problem, &heard.known) {
                (Search::Found(Some(_)), Some(problem), _) => Search::Broken(problem.clone()),
                // Another process may have a module of the same name without it.
                (Search::Found(Some(_)) | Search::Broken(_), ..) | (Search::Found(_), _, Some(_)) => continue,
                (_, Some(problem), _) => Search::Failed(problem.clone()),
                (_, _, Some(known)) => {
                    Search::Failed(unknown("name", &target.callable, known.iter().map(String::as_str)))
                }
                (_, None, None) => Search::Found(heard.time.clone()),
            };
        }
    }

    /// A run that `is_whole` has come to every module and name that it has.
    pub fn errors(&self, is_whole: bool) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(move |(target, search)| match search {
            Search::Broken(why) => Some(format!("--step {target} is recorded no further: {why}")),
            Search::Failed(why) if is_whole => Some(format!("--step {target} recorded nothing: {why}")),
            Search::ModuleNotSeen if is_whole => Some(format!(
                "--step {target} recorded nothing: no Python process ran a module or script called `{}`",
                target.module
            )),
            _ => None,
        })
    }

    /// How the time of each was told.
    pub fn times(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(|(target, search)| match search {
            Search::Found(Some(time)) => Some(format!("--step {}:{} {time}", target.module, target.callable)),
            _ => None,
        })
    }

    pub fn found(&self) -> impl Iterator<Item = &StepTarget> {
        self.0.iter().filter(|(_, search)| matches!(search, Search::Found(_))).map(|(target, _)| target)
    }
}
