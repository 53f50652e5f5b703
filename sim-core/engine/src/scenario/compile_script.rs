//! Compiles one participant's entry into its [`Script`].

use super::compile::{CYCLE, Compiler, Result, key};
use super::syntax::{self, Action, Text};
use super::{Block, Followups, Handler, Offset, Op, Script, Source, Stamp};
use clockscope_trace::limits;
use clockscope_trace::time::{Duration, Span};
use clockscope_trace::{Lane, Word};

struct ScriptCompiler<'a, 'source> {
    shared: &'a mut Compiler<'source>,
    entry: usize,
    name: &'a Text,
    ops: Vec<Op>,
}

pub(super) fn compile_script(
    shared: &mut Compiler<'_>,
    entry: usize,
    participant: &syntax::Participant,
) -> Result<Script> {
    shared.streams = 0;
    let mut compiler = ScriptCompiler { shared, entry, name: &participant.name, ops: Vec::new() };
    let start = compiler.block(&participant.start, key(0, "start"), 0)?;
    let mut handlers = Vec::new();
    for (event, actions) in &participant.on.0 {
        let body = compiler.block(actions, key(key(0, "on"), &event.value), 0)?;
        handlers.push((compiler.word(event), body));
    }
    let ops = compiler.ops;
    let mut every = Vec::new();
    for (event, period) in &participant.every.0 {
        every.push((shared.handler(entry, event)?, shared.step_or(Some(period), key(key(0, "every"), &event.value))?));
    }
    let offset = match &participant.offset {
        Some(syntax::Offset::Join) => Some(Offset::Join),
        Some(syntax::Offset::By(text)) => Some(Offset::By(shared.place(text, key(0, "offset"))?)),
        None => None,
    };
    let mut field = |text: &Option<Text>, default, name| shared.place_or(text.as_ref(), default, key(0, name));
    let script = Script {
        remote: false,
        strict: participant.strict,
        can_sync: ops.iter().any(|op| matches!(op, Op::Ask { .. } | Op::Move { .. } | Op::Require { .. })),
        cancels: ops.iter().any(|op| matches!(op, Op::Cancel(_))),
        wake_on_message: participant.wake_on_message,
        joins_at: field(&participant.joins_at, Span::ZERO, "joins_at")?,
        offset,
        cost: field(&participant.cost, Span::ZERO, "cost")?,
        latency_up: field(&participant.latency, Span::ZERO, "latency up")?,
        latency_down: field(&participant.latency, Span::ZERO, "latency down")?,
        answer: field(&participant.answer, Span::ZERO, "answer")?,
        feature_time: field(&participant.feature_time, CYCLE, "feature_time")?,
        initiation: field(&participant.initiation, CYCLE, "initiation")?,
        extension: shared.step_or(participant.extension.as_ref(), key(0, "extension"))?,
        rejects: participant.rejects.iter().map(|feature| shared.names.intern(&feature.value)).collect(),
        every,
        start,
        handlers,
        handler_named: shared.handlers[entry].clone(),
        ops,
        streams: shared.streams,
    };
    // The script stays checked, so that `remote: true` can be taken out again.
    Ok(if participant.remote {
        Script { offset: script.offset, streams: script.streams, ..Script::remote() }
    } else {
        script
    })
}

impl ScriptCompiler<'_, '_> {
    fn block(&mut self, actions: &[Action], parent: u64, depth: usize) -> Result<Block> {
        if depth > limits::NESTING {
            return Err(self
                .shared
                .error(self.name, format!("actions nest deeper than the limit of {}", limits::NESTING)));
        }
        let ops =
            actions.iter().zip(0_u32..).map(|(action, index)| self.op(action, key(parent, index.to_le_bytes()), depth));
        let ops = ops.collect::<Result<Vec<_>>>()?;
        let start = self.ops.len() as u32;
        self.ops.extend(ops);
        Ok(Block { start, end: self.ops.len() as u32 })
    }

    fn op(&mut self, action: &Action, here: u64, depth: usize) -> Result<Op> {
        let chooser = |shared: &mut Compiler<'_>| shared.new_place(Source::Written(Duration::ZERO), here);
        Ok(match action {
            Action::Work(duration) => Op::Work(self.shared.place(duration, here)?),
            Action::Schedule(event, delay) => {
                Op::Schedule(self.own(event)?, Stamp::After(self.shared.place(delay, here)?))
            }
            Action::ScheduleNow(event) => Op::Schedule(self.own(event)?, Stamp::Now),
            Action::ScheduleAt(event, time) => {
                Op::Schedule(self.own(event)?, Stamp::At(self.shared.place(time, here)?))
            }
            Action::ScheduleReal(event, delay) => {
                Op::Schedule(self.own(event)?, Stamp::RealAfter(self.shared.place(delay, here)?))
            }
            Action::ScheduleRealNow(event) => Op::Schedule(self.own(event)?, Stamp::RealNow),
            Action::Cancel(event) => Op::Cancel(self.own(event)?),
            Action::WaitForChange(event) => Op::WaitForChange(self.own(event)?),
            Action::Send { to, message } => {
                let to = self.shared.lane(to)?;
                Op::Send { to, message: self.message_for(to, message)? }
            }
            Action::Require { from, message, then, otherwise, strict } => Op::Require {
                from: self.shared.lane(from)?,
                message: self.own_message(message)?,
                followups: self.followups(then, otherwise)?,
                strict: *strict,
            },
            Action::Await { from, message, timeout, then, otherwise } => Op::Await {
                from: self.shared.lane(from)?,
                message: self.own_message(message)?,
                timeout: timeout.as_ref().map(|timeout| self.shared.place(timeout, here)).transpose()?,
                followups: self.followups(then, otherwise)?,
            },
            Action::Ask { to, phase, planned, then, rejected, strict } => Op::Ask {
                to: self.shared.lane(to)?,
                phase: self.word(phase),
                planned: self.shared.place(planned, here)?,
                followups: self.followups(then, rejected)?,
                strict: *strict,
            },
            Action::Move { to, features, execution, then, rejected, strict } => Op::Move {
                to: self.shared.lane(to)?,
                features: features.iter().map(|feature| self.word(feature)).collect(),
                execution: self.shared.place(execution, here)?,
                followups: self.followups(then, rejected)?,
                strict: *strict,
            },
            Action::Repeat(times, body) => Op::Repeat(*times, self.block(body, here, depth + 1)?),
            Action::Chance(chance, body) => {
                Op::Chance(chance.0.0, chooser(self.shared), self.block(body, here, depth + 1)?)
            }
            Action::InTurn(turns) => {
                let blocks = turns
                    .iter()
                    .zip(0_u32..)
                    .map(|(turn, index)| self.block(turn, key(here, index.to_le_bytes()), depth + 1));
                let blocks = blocks.collect::<Result<_>>()?;
                Op::InTurn(chooser(self.shared), blocks)
            }
            Action::Stop => Op::Stop,
            Action::Leave => Op::Leave { crashed: false },
            Action::Crash => Op::Leave { crashed: true },
            Action::Hang => Op::Hang,
        })
    }

    fn word(&mut self, text: &Text) -> Word {
        self.shared.names.intern(&text.value)
    }

    fn own(&self, event: &Text) -> Result<Handler> {
        self.shared.handler(self.entry, event)
    }

    fn own_message(&mut self, message: &Text) -> Result<Word> {
        self.own(message)?;
        Ok(self.word(message))
    }

    fn message_for(&mut self, receiver: Lane, message: &Text) -> Result<Word> {
        if !self.shared.is_remote(receiver) {
            self.shared.handler(self.shared.entry_of(receiver), message)?;
        }
        Ok(self.word(message))
    }

    fn followups(&self, then: &Option<Text>, failed: &Option<Text>) -> Result<Followups> {
        let handler = |event: &Option<Text>| event.as_ref().map(|event| self.own(event)).transpose();
        Ok(Followups { then: handler(then)?, failed: handler(failed)? })
    }
}
