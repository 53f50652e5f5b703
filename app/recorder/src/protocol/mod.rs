//! What passes between the probes and the recorder. `docs/protocol.md` defines it.

mod event;
mod note;
mod stream;

pub use self::event::{Body, Data, Event, LaneStyle, Stated, decode};
pub use self::note::{ExitReport, Message, Note, Peer, Stacks, StepSearch};
pub use self::stream::{Answer, ControlPage, Stream};

pub const VERSION: u32 = 1;
