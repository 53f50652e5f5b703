//! Runs made from a number alone. `hashes.txt` depends on every draw here, so add to it only under new seeds.

use std::ops::Range;

use clockscope_analysis::Run;
use clockscope_engine::{Engine, Input, Note, RemoteOp, Setup};
use clockscope_trace::Kind;
use clockscope_trace::time::{SimTime, Span, WallTime};

use crate::support::*;

pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 += 1;
        (twox_hash::XxHash64::oneshot(376, &self.0.to_le_bytes()) % bound as u64) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn list(&mut self, lengths: Range<usize>, mut item: impl FnMut(&mut Self) -> String) -> String {
        let length = lengths.start + self.below(lengths.len());
        (0..length).map(|_| item(self)).collect::<Vec<_>>().join(", ")
    }
}

const EVENTS: usize = 5;
const CLOCKS: &[&str] = &[
    "clock=fast",
    "clock=realtime",
    "clock=realtime;speed=30;late=slip;oversleep=0..1ms",
    "clock=realtime;hard-limit=60ms",
    "clock=owned:p0",
];
const CHANGES: &[&str] = &["strict=on", "strict=off", "strict:p0=on", "legacy=on", "w0=2ms", "w1=0", "w2=0"];
const DELAYS: &[&str] = &["0", "1ms", "20ms", "20ms", "exp(9ms)", "0..60ms", "normal(30ms, 9ms)", "cycle(0, 7ms)"];
const PROGRAMS: &[&str] = &["r0", "r1", "r2"];

pub struct Case {
    pub text: String,
    pub setup: Setup,
    inputs: usize,
    pub dice: Dice,
}

fn action(dice: &mut Dice, level: usize, cast: usize, menu: usize) -> String {
    let event = format!("\"e{}\"", level + 1 + dice.below(EVENTS - level));
    let (peer, delay) = (format!("\"p{}\"", dice.below(cast)), format!("\"{}\"", dice.pick(DELAYS)));
    match dice.below(menu) {
        0 | 1 => format!("Schedule({event}, {delay})"),
        2 => format!("ScheduleNow({event})"),
        3 => format!("Cancel({event})"),
        4 => format!("Work(\"$w{}\")", dice.below(3)),
        5 => format!("Repeat({}, [Chance(0.5, [ScheduleAt({event}, \"0..400ms\")])])", dice.below(4)),
        6 | 7 => format!("Send(to: {peer}, message: {event})"),
        8 | 9 => format!("Ask(to: {peer}, phase: \"look\", planned: {delay}, then: {event})"),
        10 => format!(
            "Move(to: {peer}, features: [\"punch\", \"f{}\"], execution: {delay}, then: {event}, rejected: {event})",
            dice.below(3)
        ),
        11 => format!("Require(from: {peer}, message: {event}, otherwise: {event})"),
        12 => format!("Await(from: {peer}, message: {event}, timeout: \"3ms\")"),
        13 => format!("ScheduleReal({event}, {delay})"),
        14 => format!("WaitForChange({event})"),
        15 => format!("InTurn([[], [], [], [], [{}]])", dice.pick(&["Leave", "Crash", "Hang", "Stop"])),
        _ => format!("Chance(0.1, [Await(from: {peer}, message: {event})])"),
    }
}

fn participant(dice: &mut Dice, name: &str, cast: usize, menu: usize) -> String {
    let mut fields = format!("name: \"{name}\", ");
    for field in ["cost", "latency", "answer"] {
        if dice.one_in(3) {
            fields += &format!("{field}: \"$w{}\", ", dice.below(3));
        }
    }
    for rare in ["joins_at: \"9ms\"", "strict: true", "wake_on_message: true", "rejects: [\"f2\"]"] {
        if dice.one_in(6) {
            fields += &format!("{rare}, ");
        }
    }
    let backlog = if dice.one_in(5) { 300 } else { 1 };
    let on: String = (0..EVENTS)
        .map(|level| format!("\"e{level}\": [{}], ", dice.list(0..4, |dice| action(dice, level, cast, menu))))
        .collect();
    let (period, again) = (dice.pick(&["30Hz", "50ms", "70ms", "20ms..90ms"]), dice.pick(&DELAYS[2..7]));
    let again = format!("Schedule(\"again\", \"{again}\")");
    format!(
        "{fields}every: {{\"e0\": \"{period}\"}}, start: [Repeat({backlog}, [{again}])], \
         on: {{{on}\"e{EVENTS}\": [], \"again\": [{again}]}}"
    )
}

fn expectation(dice: &mut Dice) -> String {
    let event = format!("\"{}e{}\"", dice.pick(&["", "p0/"]), dice.below(EVENTS));
    match dice.below(8) {
        0 => format!("Before({event}, \"e3\")"),
        1 => format!("Happens({event})"),
        2 => format!("Count({event}, {})", dice.below(9)),
        3..6 => format!("At({event}, \"{}ms\")", 5 * dice.below(80)),
        _ => dice.pick(&["MaxDrift(\"50ms\")", "MaxLag(\"2ms\")", "MaxMessageAge(\"9ms\")", "Ends(Stalled)"]).into(),
    }
}

impl Case {
    /// One in three has inputs from a person, and one in three from real programs too.
    pub fn of(seed: u64) -> Self {
        let mut dice = Dice(seed << 32);
        let (cast, menu, listening) = (1 + dice.below(4), dice.pick(&[4, 6, 11, 15, 17]), seed % 3 == 2);
        let mut cast_text: String = (0..cast)
            .map(|index| format!("\n({}),", participant(&mut dice, &format!("p{index}"), cast, menu)))
            .collect();
        if dice.one_in(4) {
            cast_text += &format!("\n(copies: 3, {}),", participant(&mut dice, "crowd", cast, menu));
        }
        if listening {
            cast_text += r#"(name: "r0", remote: true), (name: "asker", every: {"t": "60ms"},
                on: {"t": [Ask(to: "r0", phase: "look", planned: "9ms"), Send(to: "r0", message: "hello")]})"#;
        }
        let external = dice.list(0..3, |dice| {
            format!(r#"(at: "{}ms", to: "p0", event: "e2", every: "11ms", times: 3)"#, dice.below(30))
        });
        let expect = dice.list(0..6, expectation);
        let text = format!(
            r#"Scenario(seed: {seed}, until: "400ms", params: {{"w0": "0", "w1": "1ms", "w2": "0..4ms"}},
            external: [{external}], expect: [{expect}], participants: [{cast_text}])"#
        );
        let mut settings = vec![if dice.one_in(2) { CLOCKS[0] } else { dice.pick(CLOCKS) }.to_owned()];
        for _ in 0..dice.below(3) {
            let (when, menu) = (dice.pick(&["", "90ms:", "200ms:"]), dice.pick(&[CHANGES, CHANGES, CLOCKS]));
            settings.push(format!("{when}{}", dice.pick(menu)));
        }
        let mut setup = setup(&settings.iter().map(String::as_str).collect::<Vec<_>>());
        setup.listening = listening;
        setup.caps.records = if dice.one_in(8) { 100 + dice.below(900) as u64 } else { 10_000 };
        if dice.one_in(8) {
            setup.caps.steps = 10 + dice.below(90) as u64;
        }
        Self { text, setup, inputs: [0, 6, 150][seed as usize % 3], dice }
    }

    fn remote_op(&mut self, engine: &Engine) -> RemoteOp {
        let (dice, name) = (&mut self.dice, "e4".to_owned());
        let peer = dice.pick(&["p0", "r0", "r1", "nobody"]).to_owned();
        match dice.below(24) {
            0..4 => RemoteOp::Join { answers: dice.one_in(2) },
            4..14 => {
                let time = SimTime(engine.sim().0 + (dice.below(9) as i64 - 1) * 5 * MS).max(SimTime::ZERO);
                RemoteOp::Wait { time: (!dice.one_in(8)).then_some(time), change: dice.one_in(8), wake: dice.one_in(4) }
            }
            14 | 15 => RemoteOp::Send { to: peer, name, data: Some("[1]".into()) },
            16..19 => {
                let asks = engine.fresh_records().iter().enumerate().filter(|(_, record)| record.kind == Kind::Ask);
                let id = asks.rev().nth(dice.below(3)).map_or(0, |(pos, _)| pos as u64);
                RemoteOp::Answer { id, accept: !dice.one_in(4) }
            }
            19 => RemoteOp::Sync { with: peer },
            20 => RemoteOp::Note(Note::Event { name }),
            21 => RemoteOp::Note(Note::Phase { name, start: SimTime::ZERO, planned: Span(MS) }),
            22 => RemoteOp::Note(Note::Extend { name, by: Span(MS) }),
            _ if dice.one_in(2) => RemoteOp::Leave,
            _ => RemoteOp::Died("its connection closed".into()),
        }
    }

    pub fn input(&mut self, engine: &Engine) -> Input {
        match self.dice.below(if self.setup.listening { 40 } else { 3 }) {
            0 => Input::Inject { who: "p0".into(), event: "e1".into() },
            1 => Input::Change(self.dice.pick(CHANGES).parse().unwrap()),
            2 => Input::Change(self.dice.pick(CLOCKS).parse().unwrap()),
            3..6 => Input::Paused,
            6 if self.dice.one_in(9) => Input::Detach,
            7 if self.dice.one_in(20) => Input::GiveUp(Span(MS)),
            _ => Input::Remote(self.dice.pick(PROGRAMS).into(), self.remote_op(engine)),
        }
    }

    /// Applies its inputs, of which many are refused, with `between` moving the run on before each.
    pub fn play(&mut self, mut between: impl FnMut(&mut Engine, &mut Dice)) -> (Engine, Run) {
        let (mut engine, run) = begin(&self.text, &self.setup);
        for _ in 0..self.inputs {
            between(&mut engine, &mut self.dice);
            let wall = WallTime(engine.wall().0 + self.dice.pick(&[0, 0, 1234, 3 * MS]));
            let input = self.input(&engine);
            let _refused = engine.apply(wall, input);
        }
        (engine, run)
    }
}

pub fn some_records(engine: &mut Engine, dice: &mut Dice) {
    let target = engine.position() + dice.below(40);
    while engine.position() < target && engine.step() {}
}

pub fn some_steps(engine: &mut Engine, dice: &mut Dice) {
    take_steps(engine, dice.below(30));
}

/// Lets the real programs go, and runs to the end.
pub fn conclude((mut engine, run): (Engine, Run)) -> Run {
    let _ended = engine.apply(engine.wall(), Input::Detach);
    finish(engine, run)
}
