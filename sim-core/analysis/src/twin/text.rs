//! A twin, as a person would have written it.

use std::collections::BTreeSet;

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::{list, printable};
use clockscope_trace::{Lane, Traits};

use super::habits::Habit;
use super::{Layout, Twin, bottleneck};
use crate::{Report, Severity};

/// Rust's way of quoting is RON's too.
fn quoted(text: impl ToString) -> String {
    format!("{:?}", text.to_string())
}

fn exactly(time: SimTime) -> String {
    quoted(Span(time.0).exact())
}

impl Twin<'_> {
    fn name(&self, lane: Lane) -> &str {
        self.recording.names.lane(lane)
    }

    fn habit(&self, lane: Lane) -> &Habit {
        &self.habits.lanes[lane.index()]
    }

    fn lanes(&self) -> impl Iterator<Item = Lane> + use<> {
        self.recording.names.participants()
    }

    fn is_left_out(&self, lane: Lane) -> bool {
        let critical = self.report.participants[lane.index() - 1].critical_ns.unwrap_or(0);
        let is_bystander = critical < self.report.wall_ns.unwrap_or(0) / 20
            && !bottleneck(self.report).iter().any(|who| *who == self.name(lane));
        self.layout == Layout::WithoutBystanders && is_bystander && self.habit(lane).total > Span::ZERO
    }

    /// The parameter that holds a lane's cost.
    fn param(&self, lane: Lane) -> String {
        let name = self.name(lane);
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        if is_plain { format!("{name}-work") } else { format!("work{}", lane.0) }
    }

    fn cost(&self, lane: Lane) -> String {
        let habit = self.habit(lane);
        let spikes = habit.spikes().iter().fold(Span::ZERO, |sum, spike| sum + spike.work);
        let mean = (habit.total - spikes - self.slept[lane.index()]).max(Span::ZERO).per(habit.costs.count());
        let deviation = (habit.costs.quantile(0.84) - habit.costs.quantile(0.16)).per(2);
        match deviation {
            _ if deviation <= mean.per(10) || self.slept[lane.index()] > Span::ZERO => mean.to_string(),
            _ if deviation <= mean.per(2) => format!("normal({mean}, {deviation})"),
            _ => format!("exp({mean})"),
        }
    }

    /// The receivers and names of the messages that a lane sends at most of its steps.
    fn routes(&self, lane: Lane) -> impl Iterator<Item = (Lane, String)> {
        let habit = self.habit(lane);
        let regular = habit.sends.iter().filter(|(_, sent)| **sent * 2 > habit.costs.count());
        regular.map(|((to, name), _)| (*to, format!("got {}", self.recording.names.word(*name)).trim_end().to_owned()))
    }

    fn participant(&self, lane: Lane, shared: &str, reads: &BTreeSet<String>) -> String {
        let (habit, mut start, mut step, mut on) = (self.habit(lane), Vec::new(), Vec::new(), Vec::new());
        let stagger = if self.layout == Layout::InTurn { i64::from(lane.0) - 1 } else { 0 };
        let at = |time: SimTime| exactly(SimTime(time.0.saturating_add(stagger)));
        let mut fields = format!("            name: {},\n{shared}", quoted(self.name(lane)));
        if habit.start >= Span::MILLISECOND && !self.is_left_out(lane) {
            start.push(format!("Work({})", quoted(habit.start)));
        }
        if habit.total > Span::ZERO && !self.is_left_out(lane) {
            step.push(format!("Work({})", quoted(format!("${}", self.param(lane)))));
            for (number, spike) in (1..).zip(habit.spikes()) {
                start.push(format!("ScheduleAt(\"slow step {number}\", {})", at(spike.time)));
                on.push(format!("\"slow step {number}\": [Work({})]", quoted(spike.work)));
            }
        }
        step.extend(
            self.routes(lane)
                .map(|(to, name)| format!("Send(to: {}, message: {})", quoted(self.name(to)), quoted(name))),
        );
        if habit.costs.count() > 0 {
            let period = quoted(habit.period().exact());
            if habit.first.0 == habit.period().0 && stagger == 0 {
                fields += &format!("            every: {{\"step\": {period}}},\n");
            } else {
                start.push(format!("ScheduleAt(\"step\", {})", at(habit.first)));
                step.push(format!("Schedule(\"step\", {period})"));
            }
            on.insert(0, format!("\"step\": [{}]", step.join(", ")));
            if SimTime(self.report.sim_ns) - habit.last >= habit.period() {
                start.push(format!(
                    "ScheduleAt(\"done\", {})",
                    at(SimTime(habit.last.0.saturating_add(habit.period().0 / 2)))
                ));
                on.push("\"done\": [Leave]".to_owned());
            }
        }
        on.extend(reads.iter().map(|name| format!("{}: []", quoted(name))));
        if !start.is_empty() {
            fields += &format!("            start: [{}],\n", start.join(", "));
        }
        let on: String = on.iter().map(|handler| format!("                {handler},\n")).collect();
        format!("        (\n{fields}            on: {{\n{on}            }},\n        ),\n")
    }

    pub(super) fn body(&self) -> String {
        let steps: u64 = self.habits.lanes.iter().map(|habit| habit.costs.count()).sum();
        let round_trips = if self.layout == Layout::InTurn { steps } else { self.habits.instants };
        let link = Span(self.report.coordination_ns.unwrap_or(0)).per(2 * (round_trips + 1));
        let mut params = vec![format!("\"link\": {}", quoted(link))];
        let priced = self.lanes().filter(|lane| self.habit(*lane).total > Span::ZERO && !self.is_left_out(*lane));
        params.extend(priced.map(|lane| format!("{}: {}", quoted(self.param(lane)), quoted(self.cost(lane)))));
        let mut shared = "            latency: \"$link\",\n".to_owned();
        let startup = Span(self.report.startup_ns.unwrap_or(0));
        if startup >= Span::MILLISECOND && self.speed.is_none() {
            shared += &format!("            joins_at: {},\n", quoted(startup));
        }
        let mut reads = vec![BTreeSet::new(); self.habits.lanes.len()];
        for (to, name) in self.lanes().flat_map(|lane| self.routes(lane)) {
            reads[to.index()].insert(name);
        }
        let last = self.habits.lanes.iter().map(|habit| habit.last.0).max().unwrap_or(0);
        let stagger = if self.layout == Layout::InTurn { self.habits.lanes.len() as i64 } else { 0 };
        format!(
            "Scenario(\n    name: {},\n{}    until: {},\n    params: {{\n{}    }},\n    participants: [\n{}    ],\n)\n",
            quoted(format!("A twin of {}", self.recording.title())),
            self.speed.map(|speed| format!("    clock: RealTime(speed: {:?}),\n", speed.as_f64())).unwrap_or_default(),
            exactly(SimTime(last.saturating_add(stagger))),
            params.iter().map(|param| format!("        {param},\n")).collect::<String>(),
            self.lanes().map(|lane| self.participant(lane, &shared, &reads[lane.index()])).collect::<String>()
        )
    }

    /// How near it comes, and what it leaves out.
    pub(super) fn comment(&self, tried: Option<&Report>) -> String {
        let mut lines = vec![match (self.report.wall_ns.map(Span), tried.and_then(|tried| tried.wall_ns).map(Span)) {
            (Some(real), Some(twin)) => {
                format!(
                    "Fitted to a run of {real} of wall time. This twin takes {twin} ({:+}%).",
                    (twin - real).percent_of(real)
                )
            }
            (Some(real), None) => format!("Fitted to a run of {real} of wall time. This twin could not be tried."),
            (None, _) => "Fitted to a run that has no wall time, so nothing here costs any.".to_owned(),
        }];
        let names = |is_one: &dyn Fn(Lane) -> bool| {
            list(&self.lanes().filter(|lane| is_one(*lane)).map(|lane| self.name(lane)).collect::<Vec<_>>())
        };
        let mut lacks = vec!["who waits for whom: here one clock waits for everyone".to_owned()];
        lacks.retain(|_| !self.recording.traits().contains(Traits::MASTER_CLOCK));
        for (what, who) in [
            ("work that the run never waited for, which costs nothing here", names(&|lane| self.is_left_out(lane))),
            ("uneven steps, which are even here", names(&|lane| !self.habit(lane).is_regular())),
            (
                "messages that are sent only now and then",
                names(&|lane| self.routes(lane).count() < self.habit(lane).sends.len()),
            ),
        ] {
            if !who.is_empty() {
                lacks.push(format!("{what} ({who})"));
            }
        }
        if self.layout == Layout::InTurn {
            lacks.push("taking turns, but by putting each participant a nanosecond after the one before".to_owned());
        }
        if tried.is_some_and(|tried| bottleneck(tried) != bottleneck(self.report)) {
            lacks.push("the run's bottleneck, which is not this twin's".to_owned());
        }
        let faults = self.report.findings.iter().filter(|finding| finding.severity != Severity::Note);
        let is_lacking = |kind| tried.is_none_or(|tried| tried.findings.iter().all(|finding| finding.kind != kind));
        lacks.extend(
            faults.filter(|fault| is_lacking(fault.kind)).map(|fault| format!("the finding “{}”", fault.title)),
        );
        if !lacks.is_empty() {
            lines.push("It does not express:".to_owned());
            lines.extend(lacks.iter().map(|what| format!("  - {what}")));
        }
        lines.iter().map(|line| format!("// {}\n", printable(line))).collect()
    }
}
