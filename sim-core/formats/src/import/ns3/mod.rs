//! ns-3's own log of its simulator and scheduler (`NS_LOG`). A lane is a node.

mod line;
mod queue;

use self::line::{Prefix, Step, parse};
use self::queue::{Queue, Tick};
use super::{Builder, Format, Importer, LineImporter, LogError, Release, Unreadable};
use clockscope_trace::Traits;

pub(super) const FORMAT: Format = Format {
    name: "ns-3 scheduler log",
    recognises: |line| parse(line).is_some_and(|line| !line.component.is_empty()),
    importer: || Box::<Ns3>::default(),
    has_other_text: false,
};

/// How many steps may wait for a line that shows the unit.
const STEPS_HELD: usize = 1 << 20;

/// No line names the unit of its stamps, but a prefix has as many decimals as the finer units need. For the coarser
/// ones it always has five, and must be compared with the stamp that was handled last.
fn tick_shown_by(prefix: Prefix, handled: u64) -> Option<Tick> {
    const SECOND: u128 = 10_u128.pow(15);
    const COARSE: [u128; 6] =
        [SECOND / 1_000, SECOND, 60 * SECOND, 3_600 * SECOND, 86_400 * SECOND, 31_536_000 * SECOND];
    if matches!(prefix.decimals, 6 | 9 | 12 | 15) {
        return Some(Tick(10_u128.pow(15 - prefix.decimals as u32)));
    }
    let fine = [0, 3, 6, 9].map(|digits| 10_u128.pow(digits));
    let fits =
        |tick: &Tick| tick.time(handled).is_some_and(|time| time.0.abs_diff(prefix.nanos) <= prefix.nanos as u64 / 10);
    COARSE.into_iter().chain(fine).map(Tick).find(fits).filter(|_| prefix.nanos > 0)
}

#[derive(Default)]
struct Ns3 {
    /// The steps of the wanted run, each with its prefix's node, until the unit is known and there is a queue.
    held: Vec<(Step, Option<u32>)>,
    queue: Option<Queue>,
    tick: Option<Tick>,
    /// Of the run being read.
    handled: u64,
    has_steps: bool,
    has_prefixes: bool,
    has_handles: bool,
    shows_cancels: bool,
    assumes_nanoseconds: bool,
}

impl Ns3 {
    fn begin(&mut self, builder: &mut Builder) {
        if self.queue.is_some() || self.held.is_empty() {
            return;
        }
        self.assumes_nanoseconds = self.tick.is_none();
        builder.start(FORMAT.name, Traits::QUEUES);
        let queue = self.queue.insert(Queue::new(self.tick.unwrap_or(Tick::NANOSECOND)));
        std::mem::take(&mut self.held).into_iter().for_each(|(step, node)| queue.play(step, node, builder));
    }
}

impl LineImporter for Ns3 {
    fn read_line(&mut self, line: &str, builder: &mut Builder) -> Result<(), Unreadable> {
        let line = parse(line).ok_or(Unreadable::OtherText)?;
        let step = line.step()?;
        self.shows_cancels |= line.component == "EventImpl";
        if let (None, Some(prefix)) = (self.tick, line.prefix) {
            (self.tick, self.has_prefixes) = (tick_shown_by(prefix, self.handled), true);
        }
        match step {
            Step::Nothing => return Ok(()),
            Step::NewSimulator => {
                builder.runs += usize::from(std::mem::take(&mut self.has_steps));
                self.handled = 0;
                return Ok(());
            }
            Step::Handle { stamp } => {
                self.tick.unwrap_or(Tick::NANOSECOND).time(stamp).ok_or(Unreadable::TooLate)?;
                (self.handled, self.has_handles, self.has_steps) = (stamp, true, true);
            }
            Step::Schedule { .. } | Step::Insert { .. } => self.has_steps = true,
            _ => {}
        }
        if builder.is_in_wanted_run() {
            match &mut self.queue {
                Some(queue) => queue.play(step, line.node, builder),
                None => self.held.push((step, line.node)),
            }
        }
        if self.tick.is_some() || self.held.len() >= STEPS_HELD || self.has_handles && !self.has_prefixes {
            self.begin(builder);
        }
        Ok(())
    }

    fn is_whole(&self, line: &str) -> bool {
        line.ends_with(')')
    }
}

impl Importer for Ns3 {
    fn release(&mut self, how: Release, builder: &mut Builder) -> Result<(), LogError> {
        if how == Release::Everything {
            self.begin(builder);
            if let Some(queue) = &mut self.queue {
                queue.settle(builder);
            }
        }
        Ok(())
    }

    fn notices(&self) -> Vec<String> {
        let notices = [
            (
                self.assumes_nanoseconds,
                "No line shows the unit of time, so nanoseconds are assumed. NS_LOG shows it when its components have no `=` after them.",
            ),
            (
                !self.has_handles,
                "No line shows an event being run. NS_LOG needs DefaultSimulatorImpl, or RealtimeSimulatorImpl, for that.",
            ),
            (
                self.has_handles && !self.shows_cancels,
                "This log cannot tell which events were cancelled, so any that were are shown as run. Add EventImpl to NS_LOG to see them.",
            ),
        ];
        notices.into_iter().filter(|(applies, _)| *applies).map(|(_, notice)| notice.to_owned()).collect()
    }
}
