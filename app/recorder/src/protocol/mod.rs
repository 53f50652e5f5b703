//! What passes between the probes and the recorder. `docs/protocol.md` defines it.

mod event;
mod note;
mod queue;
mod stream;

pub use self::event::{Blocking, Body, Event, LaneStyle, Scheduled, Stated, Value};
pub use self::note::{ExitReport, Message, Note, Peer, PhaseNote, PortKind, Stacks, StepSearch, WiringNote};
pub use self::queue::Queue;
pub use self::stream::{Answer, ControlPage, Stream};

pub const VERSION: u32 = 1;
