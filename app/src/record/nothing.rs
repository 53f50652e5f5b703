//! What to say when nothing was recorded.

use super::probed::Probed;
use crate::words::list;

const WHAT_TO_TRY: &str = "\
- For another Python simulator, name its step: --step MODULE:CALLABLE, as in
  --step reactor:Reactor.step.
- The probes need Python 3.9 or later. They do not reach python -I, -E or -S, or a child that is
  given an environment of its own.
- ns-3 must be built with logging. If a script starts it, add --ns3.
- A compiled HELICS federate that has core flags of its own needs the broker's --profiler, and its
  log opened afterwards.";

const LOOKED_FOR: &str = "\
No step was seen of HELICS, mosaik, FMPy, TraCI, libsumo, SimPy,
MuJoCo, pyactr or ns-3, and no line came in the file that CLOCKSCOPE_TRACE names.";

pub fn explain(probed: &Probed) -> String {
    let found: Vec<String> = probed.steps().found().map(ToString::to_string).collect();
    let never_called = if found.is_empty() { String::new() } else { format!("\n{} was never called.", list(&found)) };
    format!("Nothing was recorded. {LOOKED_FOR}{never_called}\n{WHAT_TO_TRY}")
}
