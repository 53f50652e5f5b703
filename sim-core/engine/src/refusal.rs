//! Why a setup or an input is not accepted.

use clockscope_trace::limits;
use clockscope_trace::words::{UnknownName, count};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the run has ended")]
    Ended,
    #[error(transparent)]
    Unknown(#[from] UnknownName),
    #[error("a parameter's value cannot be another parameter")]
    ParamOfParam,
    #[error("`{0}` is a period or a step, so it must be above zero")]
    NotAboveZero(String),
    #[error("the factor for `{0}` must be above zero")]
    BadFactor(String),
    #[error("a name cannot be empty")]
    EmptyName,
    #[error("a name may be at most {} bytes long", limits::NAME_BYTES)]
    LongName,
    #[error("a run may have at most {}", count(limits::PARTICIPANTS as u64, "participant"))]
    TooManyParticipants,
    #[error("`{0}` is a scripted participant; mark it `remote: true` to play it from a program")]
    Scripted(String),
    #[error("the name `{0}` is in use")]
    NameInUse(String),
    #[error("`{0}` has not joined")]
    NotJoined(String),
    #[error("the last wait or sync has not been replied to yet")]
    OutOfTurn,
    #[error("no ask with id {0} is waiting for an answer")]
    NoSuchAsk(u64),
    #[error("a phase's `start` must be from 0 to the granted time, and its `planned` not negative")]
    BadPhase,
    #[error("an extension's `by` must be above zero")]
    BadExtension,
}
