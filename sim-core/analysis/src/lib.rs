//! What a trace means: totals, findings, the state at a record, causes and comparisons.
//!
//! Nothing here asks the engine, so a live run, a session and an imported log are treated alike.
//!
//! A part of Clockscope that changes without notice. The stable library is `clockscope-core`.

mod behaviour;
mod blame;
mod breakpoint;
mod comparison;
mod diff;
mod diff_values;
mod findings;
mod functions;
mod histogram;
mod holding;
mod instances;
mod lanes;
mod report;
mod requests;
mod run;
mod state;
mod statistics;
mod steps;
mod tally;
mod thresholds;
mod totals;
mod twin;
mod watch;
mod why;

pub use behaviour::Behaviour;
pub use blame::{Basis, Blame, CriticalPath, Evidence, FasterFunction, Part, Prediction, Stretch};
pub use breakpoint::{Breakpoint, Direction};
pub use clockscope_trace::describe;
pub use comparison::{Compared, Comparison, Row, ending_words, trade};
pub use diff::{Difference, first_difference};
pub use diff_values::has_values;
pub use findings::{Figure, Finding, FindingKind, Remedy, Severity};
pub use functions::{Call, CallTree, place};
pub use histogram::Histogram;
pub use instances::{Instances, lanes_named};
pub use report::{
    Carries, Connection, Ending, FunctionTotals, InferredWait, InstanceTotals, ParticipantTotals, Report, StepFigures,
    ranked_lanes, ranked_together, simulated_length, simulated_time, total_drift, unheld_wall,
};
pub use requests::Requests;
pub use run::{Run, Snapshot, Tallying};
pub use state::{InFlight, Standing, changes_up_to, in_flight, jump_at, own_time_at, queue_at, standing_at};
pub use statistics::{
    Block, Caller, Coupling, Habit, Measure, NORMAL_SPEED, OwnWork, Sample, Scope, Series, Spread, Statistics,
    number_of_level,
};
pub use steps::{Step, StepSort};
pub use tally::{Tally, Unweighed, Weighing};
pub use twin::{NoSteps, twin};
pub use watch::{Test, Watch};
pub use why::{Why, why};

/// Differs whenever the analysis may, so that what another edition worked out is not taken for this one's.
pub const EDITION: &str = env!("ANALYSIS_EDITION");
