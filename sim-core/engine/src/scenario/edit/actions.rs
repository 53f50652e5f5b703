//! What each action takes, for the form's rows, the editor's completion and its list of actions.

use super::tree::Node;

/// What an argument names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Duration,
    /// In the participant's own `on`.
    Event,
    Participant,
    /// In the `on` of whoever it is sent to.
    Message,
    Word,
    Words,
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub name: &'static str,
    pub sort: Sort,
    /// What a new action begins with. An argument that may be left out has none.
    pub example: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
pub struct ActionKind {
    pub name: &'static str,
    pub meaning: &'static str,
    pub arguments: &'static [Argument],
    /// Whether its arguments are written with their names.
    pub is_named: bool,
}

const fn needs(name: &'static str, sort: Sort, example: &'static str) -> Argument {
    Argument { name, sort, example: Some(example) }
}

const fn may(name: &'static str, sort: Sort) -> Argument {
    Argument { name, sort, example: None }
}

const fn plain(name: &'static str, meaning: &'static str, arguments: &'static [Argument]) -> ActionKind {
    ActionKind { name, meaning, arguments, is_named: false }
}

const fn named(name: &'static str, meaning: &'static str, arguments: &'static [Argument]) -> ActionKind {
    ActionKind { name, meaning, arguments, is_named: true }
}

const EVENT: Argument = needs("event", Sort::Event, "next");
const AFTER: Argument = needs("after", Sort::Duration, "50ms");
const TO: Argument = needs("to", Sort::Participant, "");
const FROM: Argument = needs("from", Sort::Participant, "");
const AWAITED: Argument = needs("message", Sort::Event, "data");
const THEN: Argument = may("then", Sort::Event);
const REJECTED: Argument = may("rejected", Sort::Event);
const OTHERWISE: Argument = may("otherwise", Sort::Event);

/// The commonest first.
pub const ACTIONS: &[ActionKind] = &[
    plain("Work", "Take this much wall time", &[needs("for", Sort::Duration, "5ms")]),
    plain("Schedule", "Run an event after some simulated time", &[EVENT, AFTER]),
    named(
        "Send",
        "Send a message, which is read at the receiver's next grant",
        &[TO, needs("message", Sort::Message, "data")],
    ),
    named(
        "Ask",
        "Begin a phase, which is extended until the other has answered",
        &[TO, needs("phase", Sort::Word, "encoding"), needs("planned", Sort::Duration, "50ms"), THEN, REJECTED],
    ),
    named(
        "Move",
        "Make a movement: preparation, initiation and execution",
        &[TO, needs("features", Sort::Words, "reach"), needs("execution", Sort::Duration, "100ms"), THEN, REJECTED],
    ),
    named("Require", "Check whether a message has come yet", &[FROM, AWAITED, THEN, OTHERWISE]),
    named(
        "Await",
        "Hold the clock until a message comes",
        &[FROM, AWAITED, may("timeout", Sort::Duration), THEN, OTHERWISE],
    ),
    plain("ScheduleNow", "Run an event at this same time", &[EVENT]),
    plain("ScheduleAt", "Run an event at a simulated time", &[EVENT, needs("at", Sort::Duration, "1s")]),
    plain("ScheduleReal", "Run an event some time after the real clock", &[EVENT, AFTER]),
    plain("ScheduleRealNow", "Run an event at the real clock's time", &[EVENT]),
    plain("Cancel", "Drop an event that is still to come", &[EVENT]),
    plain("WaitForChange", "Run an event when the clock next moves", &[EVENT]),
    plain("Stop", "End the run", &[]),
    plain("Leave", "Leave cleanly", &[]),
    plain("Crash", "Die without leaving", &[]),
    plain("Hang", "Fall silent, still holding the clock", &[]),
];

/// Those that hold other actions: each with its meaning and an example.
pub const NESTING_ACTIONS: [(&str, &str, &str); 3] = [
    ("Repeat", "Do some actions several times", r#"Repeat(3, [Work("1ms")])"#),
    ("Chance", "Do some actions with a probability", r#"Chance(0.1, [Work("20ms")])"#),
    ("InTurn", "Do one list of actions at each pass", r#"InTurn([[Work("1ms")], [Work("9ms")]])"#),
];

impl ActionKind {
    pub fn of(action: &Node) -> Option<&'static Self> {
        ACTIONS.iter().find(|kind| kind.name == action.word)
    }

    /// As it is written, with `peer` as the other participant.
    pub fn example(&self, peer: &str) -> String {
        let written = |argument: &Argument| {
            let value =
                argument.sort.written(if argument.sort == Sort::Participant { peer } else { argument.example? });
            Some(if self.is_named { format!("{}: {value}", argument.name) } else { value })
        };
        let arguments: Vec<String> = self.arguments.iter().filter_map(written).collect();
        if arguments.is_empty() { self.name.to_owned() } else { format!("{}({})", self.name, arguments.join(", ")) }
    }

    /// Each argument, with its value in `action` if that gives one.
    pub fn values<'a>(&self, action: &'a Node) -> impl Iterator<Item = (&'static Argument, Option<&'a Node>)> {
        self.arguments.iter().enumerate().map(move |(index, argument)| match self.is_named {
            true => (argument, action.get(argument.name)),
            false => (argument, action.items.get(index).map(|item| &item.value)),
        })
    }
}

impl Argument {
    /// What it means, where its name and its action's meaning leave that unclear.
    pub fn meaning(&self) -> Option<&'static str> {
        Some(match self.name {
            "phase" => "A name for the wait, which labels its bar",
            "planned" => {
                "Simulated time. If the answer has not come by then, the phase is extended, by 50 ms at a time unless More says otherwise"
            }
            "features" => {
                "What the movement is made of, as words with commas between. Each that the last movement did not have needs preparation"
            }
            "execution" | "after" | "at" => "Simulated time",
            "then" => {
                "The event that runs once this is done. Name this same event, and each round begins when the last ends, so that delays add up"
            }
            "rejected" => "The event that runs if the other refuses",
            "otherwise" => "The event that runs if the message has not come",
            _ => return None,
        })
    }
}

impl Sort {
    /// What was typed, as it goes into the file.
    pub fn written(self, typed: &str) -> String {
        if self != Self::Words {
            return format!("{:?}", typed.trim());
        }
        format!("{:?}", typed.split(',').map(str::trim).filter(|word| !word.is_empty()).collect::<Vec<_>>())
    }
}
