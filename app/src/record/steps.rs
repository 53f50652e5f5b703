//! What became of each `--step`, over all the processes that looked for it.

use super::StepTarget;
use super::notes::StepSearch;
use crate::words::unknown;

enum Search {
    ModuleNotSeen,
    Failed(String),
    Found,
}

#[derive(Default)]
pub struct Steps(Vec<(StepTarget, Search)>);

impl Steps {
    pub fn new(targets: &[StepTarget]) -> Self {
        Self(targets.iter().map(|target| (target.clone(), Search::ModuleNotSeen)).collect())
    }

    pub fn hear(&mut self, heard: &StepSearch) {
        for (target, search) in &mut self.0 {
            if target.to_string() != heard.target || matches!(search, Search::Found) {
                continue;
            }
            *search = match (&heard.problem, &heard.known) {
                (Some(problem), _) => Search::Failed(problem.clone()),
                (_, Some(known)) => Search::Failed(unknown("name", &target.callable, known.iter().map(String::as_str))),
                (None, None) => Search::Found,
            };
        }
    }

    pub fn errors(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(|(target, search)| match search {
            Search::Found => None,
            Search::Failed(why) => Some(format!("--step {target} recorded nothing: {why}")),
            Search::ModuleNotSeen => Some(format!(
                "--step {target} recorded nothing: no Python process ran a module or script called `{}`",
                target.module
            )),
        })
    }

    pub fn found(&self) -> impl Iterator<Item = &StepTarget> {
        self.0.iter().filter(|(_, search)| matches!(search, Search::Found)).map(|(target, _)| target)
    }
}
