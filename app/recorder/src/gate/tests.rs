//! The gate on virtual time, with made-up programs in which lanes wait for each other.

use proptest::prelude::*;

use super::*;

const MS: i64 = 1_000_000;
const STEPS: i64 = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Doing {
    /// In its library, until the lanes before it have asked for its time.
    Waiting,
    AtGate,
    WorkingUntil(i64),
    Gone,
}

struct Runner {
    doing: Doing,
    /// Its next step's number, and so its time in seconds.
    step: i64,
    cost: i64,
    /// It cannot finish a step before that lane has finished the same one.
    blocks_on: Option<usize>,
    pass: Option<(u8, Pass)>,
}

struct World {
    gate: Gate,
    names: Names,
    lanes: Vec<Runner>,
    is_lockstep: bool,
    now: i64,
    /// Each step as it began: its lane and number.
    begun: Vec<(usize, i64)>,
    most_at_once: usize,
    let_past: usize,
    snapshots: Vec<Vec<i64>>,
    has_reached_until: bool,
}

fn second(step: i64) -> SimTime {
    SimTime(step * 1_000 * MS)
}

impl World {
    fn new(plan: Plan, costs: &[i64], is_lockstep: bool) -> Self {
        let (mut gate, mut names) = (Gate::new(plan), Names::default());
        for index in 0..costs.len() {
            let lane = names.intern_lane(&format!("lane {index}"), None);
            gate.join(lane);
            gate.place(lane, Thread { pid: 1, id: index as u64 });
            gate.end_step(lane, Some(second(1)), 0);
        }
        let runner =
            |cost: &i64| Runner { doing: Doing::Waiting, step: 1, cost: cost * MS, blocks_on: None, pass: None };
        let lanes = costs.iter().map(runner).collect();
        Self {
            gate,
            names,
            lanes,
            is_lockstep,
            now: 0,
            begun: Vec::new(),
            most_at_once: 0,
            let_past: 0,
            snapshots: Vec::new(),
            has_reached_until: false,
        }
    }

    fn is_blocked(&self, index: usize) -> bool {
        self.lanes[index].blocks_on.is_some_and(|other| self.lanes[other].step <= self.lanes[index].step)
    }

    fn begin(&mut self, index: usize) {
        let runner = &mut self.lanes[index];
        let delay = runner.pass.filter(|(epoch, _)| *epoch == self.gate.epoch()).map_or(0, |(_, pass)| pass.delay.0);
        runner.doing = Doing::WorkingUntil(self.now + runner.cost + delay);
        self.begun.push((index, runner.step));
        self.gate.begin_step(Lane(index as u32 + 1), second(runner.step), self.now);
    }

    fn move_lane(&mut self, index: usize) {
        let (lane, epoch) = (Lane(index as u32 + 1), self.gate.epoch());
        let Runner { doing, step, pass, .. } = self.lanes[index];
        let is_granted = !self.is_lockstep || self.lanes.iter().all(|other| other.step >= step);
        let has_pass = pass.is_some_and(|(given, pass)| given == epoch && second(step) < pass.until);
        match doing {
            Doing::Waiting if is_granted && (epoch == 0 || has_pass) => self.begin(index),
            Doing::AtGate if epoch == 0 => self.begin(index),
            Doing::Waiting if is_granted => {
                self.lanes[index].doing = Doing::AtGate;
                let (name, thread) = (self.names.lane(lane).into(), Thread { pid: 1, id: index as u64 });
                let (time, steps_before) = (second(step), step as u64 - 1);
                self.gate
                    .arrive(Arrival { lane, name, thread, start: time, end: time, steps_before, ticket: 1 }, self.now);
            }
            Doing::WorkingUntil(end) if end <= self.now && !self.is_blocked(index) => {
                self.lanes[index].step += 1;
                self.lanes[index].doing = if step == STEPS { Doing::Gone } else { Doing::Waiting };
                match step {
                    STEPS => self.gate.leave(lane, self.now),
                    _ => self.gate.end_step(lane, Some(second(step + 1)), self.now),
                }
            }
            _ => {}
        }
    }

    fn run_for(&mut self, millis: i64) -> &mut Self {
        for _ in 0..millis {
            self.now += MS;
            (0..self.lanes.len()).for_each(|index| self.move_lane(index));
            let activities: Vec<_> = (0..self.lanes.len())
                .map(|index| match self.lanes[index].doing {
                    Doing::WorkingUntil(end) if end > self.now || !self.is_blocked(index) => Activity::Running,
                    _ => Activity::Blocked,
                })
                .collect();
            for effect in self.gate.tick(self.now, &self.names, &mut |thread| activities[thread.id as usize]) {
                match effect {
                    Effect::Admit(arrival, pass) => {
                        self.lanes[arrival.lane.index() - 1].pass = Some((self.gate.epoch(), pass));
                        self.begin(arrival.lane.index() - 1);
                    }
                    Effect::Snapshot(time) => {
                        self.snapshots.push(self.lanes.iter().map(|runner| runner.step).collect());
                        self.gate.snapshot_taken(time);
                    }
                    Effect::NotWaitedFor(_) => self.let_past += 1,
                    Effect::ReachedUntil(_) => self.has_reached_until = true,
                    Effect::Changed(_) | Effect::Refused(_) => {}
                }
            }
            let at_work = self.lanes.iter().filter(|runner| matches!(runner.doing, Doing::WorkingUntil(_))).count();
            self.most_at_once = self.most_at_once.max(at_work);
            if self.has_finished() {
                break;
            }
        }
        self
    }

    fn order(&mut self, order: Order) -> &mut Self {
        self.gate.order(order);
        self
    }

    fn has_finished(&self) -> bool {
        self.lanes.iter().all(|runner| runner.doing == Doing::Gone)
    }
}

fn strict(on: bool) -> Change {
    Change::Strict { who: None, on: Some(on) }
}

#[test]
fn a_step_lets_one_through_and_an_instant_all_of_one_time() {
    let mut world = World::new(Plan { starts_paused: true, ..Plan::default() }, &[5, 5, 5], true);
    assert_eq!(world.run_for(100).begun, []);
    assert_eq!(world.order(Order::Step).run_for(100).begun, [(0, 1)]);
    assert_eq!(world.order(Order::Instant).run_for(100).begun, [(0, 1), (1, 1), (2, 1)]);
    assert_eq!(world.gate.status().held.iter().map(|held| held.time).collect::<Vec<_>>(), [second(2); 3]);
    assert!(world.order(Order::Continue).run_for(100).has_finished());
    assert_eq!(world.gate.epoch(), 0);
}

#[test]
fn a_breakpoint_holds_before_the_step_that_would_pass_it_and_only_once() {
    let plan = Plan { breakpoints: vec![Breakpoint::Time(SimTime(3_500 * MS))], ..Plan::default() };
    let mut world = World::new(plan, &[2, 9], true);
    assert_eq!(world.run_for(500).begun.last(), Some(&(1, 3)));
    let status = world.gate.status();
    assert!(status.paused.unwrap().contains("3.5 s"));
    assert_eq!(Vec::from_iter(status.held.iter().map(|held| held.time)), [second(4); 2]);
    assert!(world.order(Order::Continue).run_for(500).has_finished());
}

#[test]
fn lanes_that_are_behind_come_up_to_a_breakpoint() {
    let mut world =
        World::new(Plan { breakpoints: vec![Breakpoint::Time(second(4))], ..Plan::default() }, &[1, 50], false);
    assert_eq!(world.run_for(500).gate.status().held.iter().map(|held| held.time).collect::<Vec<_>>(), [second(4); 2]);
}

#[test]
fn strict_timing_goes_by_time_and_then_by_name_whatever_the_costs() {
    for costs in [[1, 40, 3], [40, 1, 1], [2, 2, 700]] {
        let mut world = World::new(Plan { changes: vec![strict(true)], ..Plan::default() }, &costs, false);
        let in_order: Vec<_> = (1..=STEPS).flat_map(|step| (0..3).map(move |lane| (lane, step))).collect();
        assert_eq!(world.run_for(60_000).begun, in_order);
        assert_eq!((world.most_at_once, world.let_past), (1, 0));
    }
}

#[test]
fn a_lane_that_blocks_on_a_held_one_gets_it_let_through() {
    let mut world = World::new(Plan { changes: vec![strict(true)], ..Plan::default() }, &[1, 1], true);
    world.lanes[0].blocks_on = Some(1);
    assert!(world.run_for(60_000).has_finished());
    assert_eq!(world.let_past, STEPS as usize);
}

#[test]
fn a_snapshot_and_the_end_wait_for_the_slowest_lane() {
    let at = vec![Timed { time: second(3), change: None }];
    let mut world = World::new(Plan { at, until: Some(second(4)), ..Plan::default() }, &[1, 90], false);
    assert_eq!(world.run_for(5_000).snapshots, [[3, 3]]);
    assert!(world.has_reached_until);
    assert_eq!(world.lanes.iter().map(|runner| runner.step).collect::<Vec<_>>(), [5, 5]);
}

#[test]
fn a_delay_is_for_one_lanes_steps_and_one_that_met_none_is_spoken_of() {
    let delays = ["lane 1=50ms", "lane 7=1s"].map(|text| text.parse().unwrap()).to_vec();
    let mut world = World::new(Plan { delays, ..Plan::default() }, &[1, 1], false);
    assert!(world.run_for(100).lanes[0].doing == Doing::Gone && world.lanes[1].step == 2);
    assert!(world.gate.unused_delays(&world.names).concat().starts_with("--delay lane 7=1 s delayed nothing"));
}

fn any_order() -> impl Strategy<Value = Order> {
    let breakpoint = prop_oneof![
        (0..8_i64).prop_map(|step| Breakpoint::Time(second(step))),
        (0..4).prop_map(|lane| Breakpoint::Participant(format!("lane {lane}"))),
    ];
    prop_oneof![
        prop::sample::select(vec![Order::Pause, Order::Continue, Order::Step, Order::Instant]),
        any::<bool>().prop_map(|on| Order::Change(strict(on))),
        prop::sample::select(vec!["clock=fast", "clock=realtime", "clock=owned:x"])
            .prop_map(|it| Order::Change(it.parse().unwrap())),
        prop::collection::vec(breakpoint, 0..3).prop_map(Order::Breakpoints),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: prop::test_runner::RngSeed::Fixed(19), ..ProptestConfig::default() })]
    #[test]
    fn no_order_of_orders_and_arrivals_leaves_a_program_stuck(
        lanes in prop::collection::vec((0..40_i64, any::<bool>()), 1..5),
        is_lockstep: bool,
        snapshot in 0..8_i64,
        orders in prop::collection::vec((any_order(), 0..60_i64), 0..25),
    ) {
        let costs: Vec<i64> = lanes.iter().map(|(cost, _)| *cost).collect();
        let plan = Plan { at: vec![Timed { time: second(snapshot), change: None }], ..Plan::default() };
        let mut world = World::new(plan, &costs, is_lockstep);
        for (index, (_, blocks)) in lanes.iter().enumerate().rev().skip(1) {
            world.lanes[index].blocks_on = blocks.then_some(index + 1);
        }
        for (order, wait) in orders {
            let (is_pause, before) = (order == Order::Pause, world.begun.len());
            world.order(order).run_for(wait);
            prop_assert!(!is_pause || world.begun.len() == before, "a step began in a pause");
        }
        // Strict timing and real time stay as they were left.
        world.order(Order::Breakpoints(Vec::new())).order(Order::Continue).run_for(60_000);
        prop_assert!(world.has_finished());
        prop_assert_eq!(world.begun.len(), costs.len() * STEPS as usize);
    }
}

#[test]
fn a_pause_names_a_lane_only_if_its_breakpoint_does() {
    let status = |breakpoint| {
        World::new(Plan { breakpoints: vec![breakpoint], ..Plan::default() }, &[9, 1], false).run_for(100).gate.status()
    };
    let at_time = status(Breakpoint::Time(second(3)));
    assert_eq!(at_time.paused.as_deref(), Some("Paused at a breakpoint on the clock at 3 s"));
    assert_eq!((at_time.held[0].who.as_str(), at_time.stopped_for), ("lane 0", None));
    let at_lane = status(Breakpoint::Participant("lane 1".to_owned()));
    assert_eq!((at_lane.held[0].who.as_str(), at_lane.stopped_for.as_deref()), ("lane 0", Some("lane 1")));
}
