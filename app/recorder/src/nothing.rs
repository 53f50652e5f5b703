//! What to say when nothing was recorded.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clockscope_trace::words::list;

use crate::observer::Steps;
use crate::system::Exit;
use crate::{Request, languages, launch};

const WHAT_TO_TRY: &str = "\
- For another Python simulator, name its step: --step MODULE:CALLABLE, as in
  --step reactor:Reactor.step.
- The probes need Python 3.9 or later. They do not reach python -I, -E or -S.
- A compiled program must use its simulator as a shared library, on x86-64 Linux with glibc.";

const WITHOUT_PROBES: &str = "\
- For ns-3, set NS_LOG=DefaultSimulatorImpl:MapScheduler:EventImpl, and open what it prints.
- A HELICS federate in C++ that has core flags of its own needs the broker's --profiler, and its
  log opened afterwards.
- Any program can append JSON lines to the file that CLOCKSCOPE_TRACE names.";

/// The flag with which the command's Python passes over `PYTHONPATH` or `sitecustomize`, if it has one.
pub fn flag_that_shuts_probes_out(command: &[OsString]) -> Option<char> {
    let is_python =
        |word: &OsStr| Path::new(word).file_name().is_some_and(|name| name.to_string_lossy().starts_with("python"));
    let arguments = command.iter().skip_while(|word| !is_python(word)).skip(1);
    let flags = arguments.map_while(|word| word.to_str()?.strip_prefix('-'));
    let letters = flags.filter(|flag| !flag.starts_with('-')).flat_map(str::chars);
    // What follows these is their own argument.
    letters.take_while(|letter| !"cmWX".contains(*letter)).find(|letter| "IES".contains(*letter))
}

pub fn explain(request: &Request, steps: &Steps, exit: Option<Exit>) -> String {
    if let Some(exit) = exit.filter(|exit| *exit != Exit::FINE) {
        return format!("Nothing was recorded: the command {exit} before its first step.");
    }
    if let Some(flag) = flag_that_shuts_probes_out(&request.command) {
        return format!(
            "Nothing was recorded, since python -{flag} keeps the probes from starting. Leave out -{flag}."
        );
    }
    if let Some(why) = languages::why_out_of_reach(request) {
        return format!("Nothing was recorded, since {why}.\n{WITHOUT_PROBES}");
    }
    let looked_for = format!(
        "Nothing was recorded. No step was seen of any of {}, and no line came in the file that CLOCKSCOPE_TRACE names.",
        launch::libraries()
    );
    let found: Vec<String> = steps.found().map(ToString::to_string).collect();
    let never_called = if found.is_empty() { String::new() } else { format!("\n{} was never called.", list(&found)) };
    format!("{}{never_called}\n{WHAT_TO_TRY}\n{WITHOUT_PROBES}", textwrap::fill(&looked_for, 88))
}

/// What to say of a Python process with this command, which ran without the probes. `shown` is the command in words.
pub fn explain_unreached(command: &[OsString], shown: &str) -> String {
    let why = match flag_that_shuts_probes_out(command) {
        Some(flag) => format!("-{flag} keeps the probes from starting"),
        None => "it was given a PYTHONPATH or an environment of its own. Add to $PYTHONPATH, and keep the CLOCKSCOPE_ variables".to_owned(),
    };
    format!("`{shown}` was not recorded, since {why}.")
}
