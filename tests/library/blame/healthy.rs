//! Trying to make it cry wolf: healthy logs of many shapes must give no warning.

use clockscope_core::Severity;

use super::write::{Dice, Log};
use crate::support::{MS, import};

struct Machine {
    dice: Dice,
    /// The share of steps that the machine holds up, by up to 4 ms.
    noise: f64,
}

impl Machine {
    fn takes(&mut self, usual: i64) -> i64 {
        let held_up = if self.dice.chance(self.noise) { self.dice.between(0, 4 * MS) } else { 0 };
        self.dice.between(usual * 8 / 10, usual * 12 / 10) + held_up
    }
}

/// The simulated times of one lane: regular, irregular or in bursts, and perhaps not from start to end.
fn times(dice: &mut Dice, base: i64, end: i64) -> Vec<i64> {
    let period = dice.pick(&[base, base, 2 * base, 5 * base, base * 10 / 3, base * 7 / 5]);
    let (shape, burst) = (dice.between(0, 5), dice.between(3, 30));
    let mut time = if dice.chance(0.2) { dice.between(1, end / 2) } else { 0 };
    let last = if dice.chance(0.2) { dice.between(time + period, end) } else { end };
    let mut times = Vec::new();
    while time <= last {
        times.push(time);
        time += match shape {
            0 => (-(1.0 - dice.unit()).ln() * period as f64) as i64 + base / 2,
            1 if times.len() as i64 % burst == 0 => dice.between(8, 30) * base,
            _ => period,
        };
    }
    times
}

/// Lanes on one clock, paced or not, some of which send to the next at each step.
fn on_one_clock(machine: &mut Machine) -> Log {
    let dice = &mut machine.dice;
    let speed = dice.pick(&[None, None, Some(1.0), Some(1.0), Some(0.5), Some(2.0)]);
    let base = dice.pick(if speed.is_some() { &[40 * MS, 100 * MS] } else { &[MS, 10 * MS, 1000 * MS] });
    let end = base * dice.between(20, 150);
    let lanes: Vec<Vec<i64>> = (0..dice.between(1, 6)).map(|_| times(dice, base, end)).collect();
    let costs: Vec<i64> =
        lanes.iter().map(|_| dice.between(20_000, if speed.is_some() { MS } else { 8 * MS })).collect();
    let sends: Vec<bool> = lanes.iter().map(|_| dice.chance(0.5) && lanes.len() > 1).collect();
    let (latency, says_leave, iterates) =
        (dice.pick(&[5_000, 50_000, 400_000]), dice.chance(0.7), dice.chance(0.15) && speed.is_none());
    let mut due: Vec<(i64, usize, usize)> = Vec::new();
    for (lane, times) in lanes.iter().enumerate() {
        due.extend(times.iter().enumerate().map(|(index, time)| (*time, lane, index)));
    }
    due.sort_unstable();
    let (mut log, mut wall, mut inboxes) = (Log::default(), 0, vec![Vec::new(); lanes.len()]);
    for instant in due.chunk_by(|a, b| a.0 == b.0) {
        let granted = wall.max(speed.map_or(0, |speed| (instant[0].0 as f64 / speed) as i64));
        let mut sent = Vec::new();
        for &(time, lane, index) in instant {
            let (who, to) = (format!("p{lane}"), (lane + 1) % lanes.len());
            let mut now = granted + machine.takes(latency);
            for _ in 0..if iterates && lane == 0 { machine.dice.between(0, 9) } else { 0 } {
                now = log.step(now, &who, time, machine.takes(costs[lane]), Some(time)) + 1000;
            }
            log.line(now, "grant", &who, Some(time), "");
            inboxes[lane].drain(..).for_each(|more: String| log.line(now + 1, "recv", &who, Some(time), &more));
            now += machine.takes(costs[lane]);
            if sends[lane] {
                log.line(now - 1, "send", &who, Some(time), &format!(r#","name":"m","id":{index},"to":"p{to}""#));
                sent.push((to, format!(r#","name":"m","id":{index},"from":"{who}","sent":{time}"#)));
            }
            match lanes[lane].get(index + 1) {
                Some(next) => log.line(now, "request", &who, Some(*next), ""),
                None if says_leave => log.line(now, "leave", &who, None, ""),
                None => {}
            }
            wall = wall.max(now);
        }
        sent.into_iter().for_each(|(to, more)| inboxes[to].push(more));
    }
    log
}

/// A script that calls its simulators in turn, each at a rate of its own.
fn called_in_turn(machine: &mut Machine) -> Log {
    let dice = &mut machine.dice;
    let (hertz, ticks, own) = (dice.pick(&[10, 30, 60, 1000]), dice.between(15, 300), dice.between(10_000, 3 * MS));
    let is_paced = hertz <= 30 && dice.chance(0.4);
    let callees: Vec<(i64, i64)> =
        (0..dice.between(1, 3)).map(|_| (dice.pick(&[1, 1, 2, 7]), dice.between(50_000, 3 * MS))).collect();
    let (mut log, mut wall) = (Log::default(), 0);
    for tick in 1..=ticks {
        let time = (tick * 1000 * MS + hertz / 2) / hertz;
        wall = (wall + machine.takes(own)).max(if is_paced { time + machine.takes(60_000) } else { 0 });
        for (index, (_, cost)) in callees.iter().enumerate().filter(|(_, (every, _))| tick % every == 0) {
            let loading = if tick == 1 { 200 * MS * i64::from(!is_paced) } else { 0 };
            wall = log.call(wall + 2000, "script", &format!("sim{index}"), time, machine.takes(*cost) + loading);
        }
    }
    log
}

/// A publisher that waits for no one, and a subscriber that may fall far behind it.
fn run_ahead(machine: &mut Machine) -> Log {
    let dice = &mut machine.dice;
    let (steps, costs) = (dice.between(10, 200), [dice.between(100_000, 9 * MS), dice.between(100_000, 9 * MS)]);
    let (mut log, mut source, mut sink) = (Log::default(), 0, 0);
    for step in 0..steps {
        let (time, next) = (step * 10 * MS, Some((step + 1) * 10 * MS).filter(|_| step + 1 < steps));
        sink = log.step(sink.max(source) + machine.takes(30_000), "sink", time, machine.takes(costs[1]), next);
        source = log.step(source + machine.takes(30_000), "source", time, machine.takes(costs[0]), next);
    }
    log
}

#[test]
fn a_thousand_healthy_logs_give_no_warning() {
    let first: u64 = std::env::var("FIRST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let mut cries = Vec::new();
    // The last three once gave false warnings.
    for seed in (first..first + 1000).chain([300_392, 300_877, 600_930]) {
        let mut dice = Dice(seed);
        let mut machine = Machine { noise: dice.pick(&[0.0, 0.01, 0.1]), dice };
        let log =
            [on_one_clock, on_one_clock, on_one_clock, called_in_turn, run_ahead][seed as usize % 5](&mut machine);
        let report = import(&log.text()).report();
        super::samples::assert_parts_add_up(&report, &format!("seed {seed}"));
        let warnings = report.findings.iter().filter(|finding| finding.severity != Severity::Note);
        cries.extend(warnings.map(|finding| format!("seed {seed}: {}", finding.cause())));
    }
    assert!(cries.is_empty(), "{} false warnings:\n{}", cries.len(), cries[..cries.len().min(20)].join("\n"));
}
