//! What a record can say. The numbers and names are part of the saved formats: add, never change.

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident = $number:literal $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Kind {
            $($(#[$doc])* $kind = $number,)*
        }

        impl Kind {
            /// In the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$kind),)*
                    _ => None,
                }
            }
        }
    };
}

kinds! {
    /// Opens a trace. `name`: its title; `value`: its [`Traits`](super::Traits).
    Start = 0 "start",
    /// `name`: the [`Change`](crate::settings::Change), as text.
    Setting = 1 "setting",
    /// `value`: lag behind the real clock; `peer` and `cause`: whose request set it, and which.
    Advance = 2 "advance",
    /// `value`: how far the real clock was set back.
    Slip = 3 "slip",
    /// A verdict on an expectation. `name`: the expectation; `note`: what happened.
    Expect = 4 "expect",
    /// `value`: the [`Outcome`](super::Outcome); `name`: the reason; `peer`: who brought it about.
    End = 5 "end",
    /// `value`: how far its own clock is ahead of the master's.
    Join = 6 "join",
    /// `note`: why, if it died.
    Leave = 7 "leave",
    Hang = 8 "hang",
    /// As the hub sends it. `value`: how far past the time asked for; `cause`: the request.
    Grant = 9 "grant",
    GrantArrived = 10 "grant-arrived",
    RequestSent = 11 "request-sent",
    /// As the hub hears it. `value`: the time, or [`NO_TIME`](super::NO_TIME); `cause`: what it is for.
    Request = 12 "request",
    /// `value`: wall time to be spent.
    Work = 13 "work",
    /// `value`: the stamp. Closed by `Event` or `Cancel`.
    Schedule = 14 "schedule",
    Cancel = 15 "cancel",
    /// `value`: the stamp; `cause`: its `Schedule` or `Recv`; `note`: what overtook it.
    Event = 16 "event",
    /// `value`: how many periods passed without their tick.
    Skip = 17 "skip",
    /// `peer`: the receiver; `note`: the endpoint that it is addressed to. Closed by `Recv`.
    Send = 18 "send",
    Arrive = 19 "arrive",
    /// `peer`: the sender; `value`: the simulated time sent.
    Recv = 20 "recv",
    /// `value`: the planned length. Closed by `Phase`.
    PhaseStart = 21 "phase-start",
    /// `value`: by how much; `cause`: the `PhaseStart`.
    Extend = 22 "extend",
    /// `value`: the simulated time at which it started.
    Phase = 23 "phase",
    /// `cause`: the `PhaseStart`. The three kinds that follow name this record as theirs.
    Ask = 24 "ask",
    AskArrived = 25 "ask-arrived",
    Answer = 26 "answer",
    AnswerArrived = 27 "answer-arrived",
    /// Closed by `Synced`.
    Sync = 28 "sync",
    Synced = 29 "synced",
    /// Blocked on a message or an answer from `peer`. Closed by `Awaited`.
    Await = 30 "await",
    Awaited = 31 "awaited",
    Require = 32 "require",
    /// A foreign line of a kind that we do not know. `name`: its kind; `note`: its fields.
    Other = 33 "other",
    /// The lane starts to work inside a call, while `peer` waits. `value`: the time that it is to reach.
    Call = 34 "call",
    /// `peer`: the caller; `value`: the time reached; `cause`: the `Call`.
    Return = 35 "return",
    /// The lane cannot be granted a time until `peer` has asked for it.
    Depends = 36 "depends",
    /// From here the lane, or on the clock's lane the whole run, keeps to real time. `value`: the speed, in billionths.
    Pace = 37 "pace",
    /// `note`: where the lane's program was.
    Stack = 38 "stack",
    /// The gate keeps the lane from beginning a step, until its next `Grant`, `Call` or `Leave`. `value`: the step's
    /// time; `peer`: the caller, who has stopped work too. With [`Flags::REAL`] it only waits for the real clock.
    Hold = 39 "hold",
    /// `value`: the processor time that the lane's step has used. It comes just before the end of a measured step.
    Cpu = 40 "cpu",
    /// `value`: how long that step was ready to run while the machine ran something else.
    Preempted = 41 "preempted",
    /// The lane gives an output a value, or with [`Flags::INPUT`] gets one. `value`: its [`Data`](crate::Data).
    Value = 42 "value",
    /// `name`: the output; `peer`: its writer; `value`: when it was written; `cause`: its `Value`; `note`: the input, if
    /// that has another name.
    Read = 43 "read",
    /// The lane has an output of this name; with [`Flags::INPUT`] an input, which is [`Flags::FAILED`] if nothing
    /// feeds it; with [`Flags::MESSAGE`] an endpoint.
    Port = 44 "port",
    /// The lane asks something of the resource `name`. `note`: the [sort](crate::terms::REQUEST) of claim.
    Claim = 45 "claim",
    /// The `Claim` in `cause` is met. With [`Flags::IDLE`], no one waits for it; with [`Flags::DELAYED`], it is
    /// held until a `Release`. Its lane may have left.
    Give = 46 "give",
    /// The `Claim` in `cause` is given back or cancelled. Its lane may have left.
    Release = 47 "release",
    /// `name`: a call to a simulator that is no step; `value`: the [`Trips`](crate::Trips) made since the last such record.
    Trips = 48 "trips",
    /// `name`: an option of the lane's library, or another of the [`terms`](crate::terms); `value` or `note`: its setting.
    Config = 49 "config",
    /// `name`: the [sort](crate::terms::ERROR) of thing that the library said; `note`: its words.
    Complaint = 50 "complaint",
    /// The lane was seen at work. `value`: the wall time that this stands for; `note`: its stack, one frame a line, the
    /// outermost first, each `FUNCTION\tFILE\tLINE`.
    Sample = 51 "sample",
}

/// A set of kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds(u64);

impl Kinds {
    pub const ALL: Self = Self(u64::MAX);
    /// Not a kind of its own: any record that [must stay in sight](super::Record::is_notable).
    pub const NOTABLE: Self = Self(1 << 63);

    pub const fn of(kinds: &[Kind]) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < kinds.len() {
            bits |= 1 << kinds[index] as u8;
            index += 1;
        }
        Self(bits)
    }

    pub const fn has(self, kind: Kind) -> bool {
        self.0 & (1 << kind as u8) != 0
    }

    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// As a small number: the highest bit, which is often set, comes first.
    pub(crate) const fn to_cell(self) -> i64 {
        self.0.rotate_left(1) as i64
    }

    pub(crate) const fn from_cell(cell: i64) -> Self {
        Self((cell as u64).rotate_right(1))
    }
}

impl From<Kind> for Kinds {
    fn from(kind: Kind) -> Self {
        Self(1 << kind as u8)
    }
}

bitflags::bitflags! {
    /// What sets a record apart from others of its kind.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        /// Rejected, timed out, missing, died, or an expectation not met.
        const FAILED = 1;
        /// Stamped by the real clock.
        const REAL = 1 << 1;
        /// From another thread; on a request, lowered by such an event.
        const EXTERNAL = 1 << 2;
        /// Wanted a time already gone.
        const PAST = 1 << 3;
        /// Waits for the clock to move.
        const CHANGE = 1 << 4;
        /// A request that a message may cut short, or a grant that one brought about.
        const WAKE = 1 << 5;
        /// Spends wall time on the way, and so has a second record for its other end.
        const DELAYED = 1 << 6;
        /// A setting that the run began with, or a grant to initialize, before simulated time begins.
        const INITIAL = 1 << 7;
        /// An event that is a message's handler, a value that a message carries, or a port for messages.
        const MESSAGE = 1 << 8;
        /// Blocked on a phase's answer, not on a message.
        const ANSWER = 1 << 9;
        /// A phase reported only at its end.
        const BACKDATED = 1 << 10;
        /// Ends work that overlapped a pause, and so is under-measured.
        const PAUSED = 1 << 11;
        /// An event of `every`.
        const TICK = 1 << 12;
        /// An advance that waited for the real clock.
        const SLEPT = 1 << 13;
        /// An event stamped by the real clock, which a later one ran ahead of.
        const OVERTAKEN = 1 << 14;
        /// A run that ran out of things to do before its `until`, or a claim that is met with no one waiting for it.
        const IDLE = 1 << 15;
        /// An expectation about how the run ends.
        const OUTCOME = 1 << 16;
        /// A participant that is a real program.
        const REMOTE = 1 << 17;
        /// A run that its `until` ended, a grant of the end of time, or a message that is read after such a grant.
        const OUT_OF_TIME = 1 << 18;
        /// Its stated time cannot be placed on the axis, having gone back or being calendar time. So `sim` stays
        /// where its lane was, and `value` has the stated time. Only on an advance, grant, event, call or return.
        const DISPLACED = 1 << 19;
        /// Its lane's stated time has just gone back, or gone over to or from calendar time.
        const JUMP = 1 << 20;
        /// Not in the log, but worked out from it.
        const INFERRED = 1 << 21;
        /// Its data is a length and a hash, and no number.
        const DIGEST = 1 << 22;
        /// Its data was left out, or is not known.
        const NO_DATA = 1 << 23;
        /// A value, or a read of one, that is NaN, infinite or its library's "no value".
        const INVALID = 1 << 24;
        /// On its way into its lane.
        const INPUT = 1 << 25;
        /// A read of a value that the lane has read before.
        const AGAIN = 1 << 26;
    }
}

impl Flags {
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }
}
