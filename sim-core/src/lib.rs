//! The engine behind Clockscope, a timeline debugger for simulation clocks.
//!
//! A scenario says what each participant does, and what its work and its link cost in wall time.
//! The engine plays that out against one master clock and reports who held the clock and what was
//! late. It has no threads and never reads the machine's clock, so a run is the same everywhere.
//!
//! ```
//! use clockscope_core::{FindingKind, Simulation};
//!
//! let scenario = r#"Scenario(participants: [
//!     (name: "model", cost: "2ms", on: {"seen": []},
//!      start: [Ask(to: "eye", phase: "encoding", planned: "85ms", then: "seen")]),
//!     (name: "eye", answer: "3ms"),
//! ])"#;
//!
//! // The answer takes 3 ms and the model checks after 2, so the phase is extended.
//! let simulation = Simulation::new(scenario)?;
//! let report = simulation.run_with(|event| assert_eq!((event.name, event.sim_ns), ("seen", 135_000_000)));
//! assert_eq!(report.findings[0].kind, FindingKind::Drift);
//!
//! let strict = simulation.set("strict=on")?.run();
//! assert_eq!(strict.participants[0].drift_ns, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod simulation;

pub use clockscope_analysis::{
    Basis, Carries, Connection, Ending, Evidence, Figure, Finding, FindingKind, FunctionTotals, InferredWait,
    InstanceTotals, ParticipantTotals, Remedy, Report, Severity, StepFigures,
};
pub use clockscope_engine::scenario::ScenarioError;
pub use clockscope_trace::Outcome;
pub use simulation::{Event, SettingError, Simulation};
