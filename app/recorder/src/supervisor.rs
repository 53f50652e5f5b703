//! Decides when a program has stalled, and when one that has been told to end is to be killed.
//!
//! Killing a healthy program is the worst thing that a recorder can do, so quiet alone is not enough. A stall is a
//! run that nobody moves in, and that shows no other sign of life. Which signs count depends on its [`Stage`].
//!
//! Both are state machines with time passed in. They count only the time in which we ourselves were running, so a
//! suspended job or a sleeping machine has not stalled.

use clockscope_trace::time::Span;

/// With no limit, a stall is only spoken of, after this long.
const SAY_AFTER: Span = Span::millis(5_000);
/// The probes need this long to get the stack of C code that holds the interpreter's lock.
const WAIT_FOR_STACKS: Span = Span::millis(3_000);
/// At most this often, since it takes a look at every process.
const LOOK_FOR_LIFE: Span = Span::millis(250);
/// At most this often, since it takes a whole report.
const LOOK_FOR_LIVELOCK: Span = Span::millis(1_000);
/// A longer gap between two ticks is time in which we did not run.
const LONGEST_TICK: Span = Span::millis(250);
/// A program that computes before or between its steps may be loading, or may be in an endless loop. It has this long.
const COMPUTING: Span = Span::millis(30_000);
/// The same for one that computes after its run, or writes files in the middle of it.
const WINDING_UP: Span = Span::millis(600_000);
/// A program that we end is killed once it has written no file for this long, or at the latest after `LONGEST_GRACE`.
const GRACE: Span = Span::millis(10_000);
const LONGEST_GRACE: Span = Span::millis(120_000);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// No step has been seen.
    Loading,
    /// Some lane is in a step, or waits for one.
    Running,
    /// Only a script is at work, which may or may not make more calls.
    BetweenSteps,
    /// The library's run has returned.
    Over,
}

/// What the command's processes have done since they were last looked at.
#[derive(Clone, Copy, Debug, Default)]
pub struct Life {
    pub has_computed: bool,
    /// To anything, such as a terminal.
    pub has_written: bool,
    pub has_written_files: bool,
    /// As by Ctrl+Z, or a debugger.
    pub is_stopped: bool,
}

/// Counters that go up: when a lane does anything, and when a lane's time changes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Movement {
    pub moves: u64,
    pub advances: u64,
}

/// What the supervisor asks about a quiet program.
pub trait Subject {
    fn stage(&self) -> Stage;
    /// Whether it is meant to be quiet: it is held, or waits for the real clock.
    fn is_meant_to_wait(&self) -> bool;
    fn life(&mut self) -> Life;
    fn has_stacks(&mut self) -> bool;
    /// The title of the report's livelock, if it has one.
    fn livelock(&mut self) -> Option<String>;
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Stalled { is_too_long: bool },
    Livelocked { is_too_long: bool, title: String, length: Span },
}

/// Time in which we were running.
#[derive(Default)]
struct AwakeClock {
    last_tick: Option<i64>,
    now: Span,
}

impl AwakeClock {
    fn tick(&mut self, wall: i64) -> Span {
        self.now += Span(wall - self.last_tick.replace(wall).unwrap_or(wall)).min(LONGEST_TICK);
        self.now
    }
}

#[derive(Default)]
pub struct Supervisor {
    limit: Option<Span>,
    clock: AwakeClock,
    movement: Movement,
    /// When it last moved, advanced, and showed life.
    moved: Span,
    advanced: Span,
    lived: Span,
    looked_for_life: Span,
    looked_for_livelock: Span,
    longest_quiet: Span,
    has_told_of_stall: bool,
    has_told_of_livelock: bool,
}

impl Supervisor {
    pub fn new(limit: Option<Span>) -> Self {
        Self { limit, ..Self::default() }
    }

    /// For how long nobody has moved.
    pub fn quiet(&self) -> Span {
        self.clock.now - self.moved
    }

    /// For a program that is stopped by hand: whether it had hung by then.
    pub fn looks_hung(&self) -> bool {
        let lifeless = self.clock.now - self.lived;
        self.has_told_of_stall || lifeless > Span::SECOND + self.longest_quiet + self.longest_quiet
    }

    pub fn tick(&mut self, wall: i64, movement: Movement, subject: &mut impl Subject) -> Option<Verdict> {
        let now = self.clock.tick(wall);
        let before = std::mem::replace(&mut self.movement, movement);
        if movement.advances != before.advances {
            self.advanced = now;
            self.has_told_of_livelock = false;
        }
        if movement.moves != before.moves {
            if before.moves > 0 {
                self.longest_quiet = self.longest_quiet.max(self.quiet());
            }
            self.note_movement(now);
            return self.look_for_livelock(now, subject);
        }
        if now - self.looked_for_life.max(self.moved) < LOOK_FOR_LIFE {
            return None;
        }
        self.looked_for_life = now;
        let life = subject.life();
        if life.is_stopped || subject.is_meant_to_wait() {
            self.note_movement(now);
            self.advanced = now;
        } else if self.counts_as_life(life, subject.stage()) {
            self.lived = now;
        }
        let lifeless = now - self.lived;
        let is_too_long = self.limit.is_some_and(|limit| lifeless >= limit);
        let is_news = lifeless >= SAY_AFTER && !self.has_told_of_stall;
        if (is_too_long || is_news) && (subject.has_stacks() || lifeless >= WAIT_FOR_STACKS) {
            self.has_told_of_stall = true;
            return Some(Verdict::Stalled { is_too_long });
        }
        None
    }

    fn note_movement(&mut self, now: Span) {
        self.moved = now;
        self.lived = now;
        self.has_told_of_stall = false;
    }

    fn counts_as_life(&self, life: Life, stage: Stage) -> bool {
        let is_within = |allowed: Span| self.quiet() < allowed;
        match stage {
            Stage::Running => life.has_written_files && is_within(WINDING_UP),
            _ if life.has_written_files => true,
            Stage::Loading => life.has_computed && is_within(COMPUTING),
            Stage::BetweenSteps => (life.has_computed || life.has_written) && is_within(COMPUTING),
            Stage::Over => (life.has_computed || life.has_written) && is_within(WINDING_UP),
        }
    }

    fn look_for_livelock(&mut self, now: Span, subject: &mut impl Subject) -> Option<Verdict> {
        let length = now - self.advanced;
        let is_too_long = self.limit.is_some_and(|limit| length >= limit);
        let is_news = length >= SAY_AFTER && !self.has_told_of_livelock;
        if !(is_too_long || is_news) || now - self.looked_for_livelock < LOOK_FOR_LIVELOCK {
            return None;
        }
        self.looked_for_livelock = now;
        let title = subject.livelock()?;
        self.has_told_of_livelock = true;
        Some(Verdict::Livelocked { is_too_long, title, length })
    }
}

/// The time that a program is given once we have asked it to end.
#[derive(Default)]
pub struct Grace {
    clock: AwakeClock,
    wrote: Span,
    looked: Span,
}

impl Grace {
    /// Whether it is to be killed now.
    pub fn is_over(&mut self, wall: i64, life: impl FnOnce() -> Life) -> bool {
        let now = self.clock.tick(wall);
        if now - self.looked >= LOOK_FOR_LIFE {
            self.looked = now;
            if life().has_written_files {
                self.wrote = now;
            }
        }
        now - self.wrote >= GRACE || now >= LONGEST_GRACE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: i64 = 10_000_000;
    const LIMIT: Span = Span::millis(3_000);
    const STILL: Life = Life { has_computed: false, has_written: false, has_written_files: false, is_stopped: false };
    const COMPUTES: Life = Life { has_computed: true, ..STILL };
    const SAVES: Life = Life { has_written: true, has_written_files: true, ..STILL };

    struct Program {
        stage: Stage,
        life: Life,
        is_meant_to_wait: bool,
    }

    impl Subject for Program {
        fn stage(&self) -> Stage {
            self.stage
        }
        fn is_meant_to_wait(&self) -> bool {
            self.is_meant_to_wait
        }
        fn life(&mut self) -> Life {
            self.life
        }
        fn has_stacks(&mut self) -> bool {
            true
        }
        fn livelock(&mut self) -> Option<String> {
            Some("it spins".to_owned())
        }
    }

    /// After how many whole seconds it is ended, if it is within an hour.
    fn ended_after(stage: Stage, life: Life, is_meant_to_wait: bool, movement: fn(u64) -> Movement) -> Option<i64> {
        let (mut supervisor, mut program) = (Supervisor::new(Some(LIMIT)), Program { stage, life, is_meant_to_wait });
        let is_ended = |tick: &i64| match supervisor.tick(tick * TICK, movement(*tick as u64), &mut program) {
            Some(Verdict::Stalled { is_too_long } | Verdict::Livelocked { is_too_long, .. }) => is_too_long,
            None => false,
        };
        (0..360_000).find(is_ended).map(|tick| tick / 100)
    }

    fn quiet_program_ended_after(stage: Stage, life: Life) -> Option<i64> {
        ended_after(stage, life, false, |_| Movement::default())
    }

    #[test]
    fn a_program_with_no_sign_of_life_is_ended_at_the_limit_in_every_stage() {
        for stage in [Stage::Loading, Stage::Running, Stage::BetweenSteps, Stage::Over] {
            assert_eq!(quiet_program_ended_after(stage, STILL), Some(3), "{stage:?}");
        }
    }

    #[test]
    fn computing_is_a_stall_only_inside_a_run() {
        assert_eq!(quiet_program_ended_after(Stage::Running, COMPUTES), Some(3));
        assert_eq!(quiet_program_ended_after(Stage::Loading, COMPUTES), Some(32));
        assert_eq!(quiet_program_ended_after(Stage::Over, COMPUTES), Some(602));
    }

    #[test]
    fn saving_results_being_stopped_and_being_held_are_no_stalls() {
        assert_eq!(quiet_program_ended_after(Stage::Over, SAVES), None);
        assert_eq!(quiet_program_ended_after(Stage::BetweenSteps, SAVES), None);
        assert_eq!(quiet_program_ended_after(Stage::Running, Life { is_stopped: true, ..STILL }), None);
        assert_eq!(ended_after(Stage::Running, STILL, true, |_| Movement::default()), None);
    }

    #[test]
    fn steps_whose_time_stands_still_are_a_livelock_and_any_change_of_time_is_not() {
        assert_eq!(ended_after(Stage::Running, STILL, false, |tick| Movement { moves: tick, advances: 0 }), Some(3));
        assert_eq!(
            ended_after(Stage::Running, STILL, false, |tick| Movement { moves: tick, advances: tick / 200 }),
            None
        );
    }

    #[test]
    fn time_in_which_we_did_not_run_is_not_counted() {
        let mut supervisor = Supervisor::new(Some(LIMIT));
        let mut program = Program { stage: Stage::Running, life: STILL, is_meant_to_wait: false };
        for wall in [0, TICK, 3_600 * Span::SECOND.0, 3_600 * Span::SECOND.0 + TICK] {
            assert_eq!(supervisor.tick(wall, Movement::default(), &mut program), None);
        }
        assert!(!supervisor.looks_hung());
    }

    #[test]
    fn a_program_that_is_told_to_end_has_time_while_it_writes() {
        let killed_after = |writes_for: i64| {
            let mut grace = Grace::default();
            let life = |tick: i64| if tick / 100 < writes_for { SAVES } else { STILL };
            (0..).find(|tick| grace.is_over(tick * TICK, || life(*tick))).map(|tick| tick / 100)
        };
        assert_eq!([0, 40, 1_000].map(killed_after), [Some(10), Some(49), Some(120)]);
    }
}
