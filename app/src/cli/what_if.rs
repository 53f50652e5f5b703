use std::collections::BTreeSet;

use anyhow::{Result, bail};
use clockscope_core::{FindingKind, ParticipantTotals, Report};
use rayon::prelude::*;
use serde::Serialize;

use super::flags::RunFlags;
use super::{Passed, input, terminal, text};
use crate::analysis::{Basis, Blame, FasterFunction, Instances, Prediction, Run, Tally, lanes_named, ranked_together};
use crate::files::{Content, Location, parse_scenario};
use crate::progress::Progress;
use crate::time::{Span, Speed};
use crate::trace::{Kind, Lane, Names, Traits};
use crate::what_if::{Rerunnable, prediction_of};
use crate::words::{grouped, list, unknown};

/// So many participants are each tried, when they are ranked.
const RANKED: usize = 16;

/// From this share of the run, unexplained waiting could put a prediction out by more than a few points.
const UNEXPLAINED_PERCENT_TOLD: i64 = 5;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  clockscope what-if run.clockscope
  clockscope what-if profile.txt --faster grid=2 --faster market=inf

NAME is all the instances of a function or class: oven, oven #2 and so on. `oven #1` is the first alone.
NAME:FUNCTION is one function of a recorded participant, with all that it calls.
On a log, --speed says that the run was meant to keep to real time at that speed.")]
pub struct Args {
    /// A session, a log or a scenario
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: Location,
    /// Divide a participant's work by a factor; `inf` makes it free. With none, everyone is ranked
    #[arg(long, value_name = "NAME=FACTOR", value_parser = parse_speed_up)]
    faster: Vec<SpeedUp>,
    /// Which of a file's runs to read, from 1
    #[arg(long, value_name = "N")]
    run: Option<usize>,
    /// Print the prediction as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: RunFlags,
}

#[derive(Clone)]
struct SpeedUp {
    who: String,
    factor: f64,
}

fn parse_speed_up(text: &str) -> Result<SpeedUp> {
    let Some((who, factor)) = text.rsplit_once('=') else { bail!("write it as NAME=FACTOR, such as {text}=2") };
    match factor.trim().trim_end_matches(['x', 'X', '×']).parse::<f64>() {
        Ok(factor) if factor >= 0.001 => Ok(SpeedUp { who: who.to_owned(), factor }),
        _ => bail!("the factor must be a number from 0.001 up, or `inf`"),
    }
}

enum Subject {
    Scenario(Rerunnable),
    Recorded(Box<Run>, Blame),
}

struct Asked {
    subject: Subject,
    report: Report,
}

#[derive(Serialize)]
struct Answer {
    wall_ns: i64,
    predicted_ns: i64,
    /// Both of those include these two as they were.
    held_by_user_ns: i64,
    unexplained_ns: i64,
    basis: Basis,
    text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ranking: Vec<Rank>,
}

#[derive(Serialize)]
struct Rank {
    name: String,
    /// How many lanes have that name.
    instances: usize,
    /// The wall time with its work halved, and with none.
    predicted_ns: Option<i64>,
    free_ns: Option<i64>,
}

pub fn what_if(args: &Args) -> Result<Passed> {
    let content = input::content(&args.file, args.run)?;
    let is_foreign = matches!(&content, Content::Session(run, _) | Content::Log(run) if !run.trace.traits().contains(Traits::MASTER_CLOCK));
    input::check_flags_apply(&[&content], &if is_foreign { args.flags.without_speed() } else { args.flags.clone() })?;
    let answer = terminal::with_progress("Working it out", |progress| {
        let asked = Asked::of(args, content, progress)?;
        if asked.report.coordination_ns.is_none() || asked.report.participants.is_empty() {
            bail!(
                "{} does not show how long its participants work, so it cannot tell what a speed-up would gain",
                args.file
            );
        }
        if args.faster.is_empty() { asked.ranking(progress) } else { asked.answer(&args.faster, progress) }
    })?;
    if args.json {
        return terminal::print_json(&answer).map(|()| true);
    }
    terminal::print(&(text::paragraph(&answer.text, "") + &table(&answer))).map(|()| true)
}

fn report_of(run: &Run, speed: Option<Speed>) -> Report {
    let Some(mut tally) = speed.map(Tally::paced_at) else { return run.report() };
    run.trace.batches().for_each(|batch| tally.fold(&batch.records, &run.trace.names));
    tally.report_of(&run.trace.names, &run.trace.origin)
}

impl Asked {
    fn of(args: &Args, content: Content, progress: &Progress) -> Result<Self> {
        let (report, subject) = match content {
            Content::Scenario(text) => {
                let scenario = parse_scenario(&args.file, &text)?;
                let run = Rerunnable { setup: args.flags.setup_keeping_nothing(&scenario)?, scenario };
                (run.report(&[], progress)?, Subject::Scenario(run))
            }
            Content::Session(run, _) | Content::Log(run) => {
                match (report_of(&run, args.flags.speed), Rerunnable::of(&run.trace)) {
                    (report, Some(run)) => (report, Subject::Scenario(run)),
                    (report, None) => {
                        progress.begin(run.trace.len() as u64);
                        let blame =
                            Blame::paced_at(&run.trace, args.flags.speed, &|records| progress.advance(records).is_ok());
                        progress.advance(0)?;
                        (report, Subject::Recorded(run, blame))
                    }
                }
            }
        };
        Ok(Self { subject, report })
    }

    fn names(&self) -> &Names {
        match &self.subject {
            Subject::Scenario(run) => &run.scenario.names,
            Subject::Recorded(run, _) => &run.trace.names,
        }
    }

    /// With a sentence if a scenario's events would change too.
    fn predict(&self, faster: &[(Lane, f64)], progress: &Progress) -> Result<(Prediction, &'static str)> {
        Ok(match &self.subject {
            Subject::Scenario(run) => {
                let rerun = run.report(faster, progress)?;
                let is_same = (&rerun.fingerprint, rerun.outcome) == (&self.report.fingerprint, self.report.outcome);
                let prediction = prediction_of(Span(self.report.wall_ns.unwrap_or(0)), &rerun, faster);
                (prediction, if is_same { "" } else { " Its simulated behaviour changes too." })
            }
            Subject::Recorded(run, blame) => (blame.what_if(&run.trace, faster), ""),
        })
    }

    /// `NAME`, or `NAME:FUNCTION`. Either may have colons of its own.
    fn meant_by<'a>(&self, text: &'a str) -> Result<(Vec<Lane>, Option<&'a str>)> {
        let splits = text.match_indices(':').map(|(colon, _)| (&text[..colon], Some(text[colon + 1..].trim())));
        let mut readings = std::iter::once((text, None)).chain(splits);
        match readings.find_map(|(name, function)| Some((lanes_named(self.names(), name).ok()?, function))) {
            Some(meant) => Ok(meant),
            None => Ok((lanes_named(self.names(), text.split(':').next().unwrap_or(text))?, None)),
        }
    }

    fn faster_function(&self, lanes: Vec<Lane>, name: &str, factor: f64) -> Result<FasterFunction> {
        let function = FasterFunction { lanes, name: name.to_owned(), factor };
        let who = self.names().lane(function.lanes[0]);
        let Subject::Recorded(run, _) = &self.subject else {
            bail!("a scenario has no functions; write {who}={factor}")
        };
        let samples = function.lanes.iter().flat_map(|lane| run.trace.find(*lane, 0..run.trace.len(), Kind::Sample));
        let stacks: BTreeSet<_> = samples.map(|(_, sample)| (sample.lane, sample.note)).collect();
        if stacks.is_empty() {
            bail!("{who} has no samples of its stack, so its functions are not known");
        }
        if !stacks.iter().any(|(lane, stack)| function.covers(*lane, self.names().word(*stack))) {
            let listed = function.lanes.iter().flat_map(|lane| &self.report.participants[lane.index() - 1].functions);
            bail!(unknown("function", name, listed.map(|listed| listed.name.as_str())));
        }
        Ok(function)
    }

    fn answer(&self, speed_ups: &[SpeedUp], progress: &Progress) -> Result<Answer> {
        let (mut faster, mut clauses, mut named) = (Vec::new(), Vec::new(), std::collections::HashSet::new());
        let mut functions = Vec::new();
        for SpeedUp { who, factor } in speed_ups {
            let (lanes, function) = self.meant_by(who)?;
            if let Some(name) = function {
                functions.push(self.faster_function(lanes.clone(), name, *factor)?);
            }
            for lane in lanes.into_iter().filter(|_| function.is_none()) {
                if !named.insert(lane) {
                    bail!("--faster names {} twice", self.names().lane(lane));
                }
                faster.push((lane, *factor));
            }
            clauses.push(if factor.is_finite() {
                format!("{who} {factor}× as fast")
            } else {
                format!("{who} at no cost")
            });
        }
        let (prediction, changes) = match &self.subject {
            Subject::Recorded(run, blame) if !functions.is_empty() => {
                (blame.what_if_functions(&run.trace, &faster, &functions), " A function's share is taken from samples.")
            }
            _ => self.predict(&faster, progress)?,
        };
        let next = prediction.next.map(|lane| {
            format!(" Of the others, it would wait most for {}.", Instances::of(self.names()).name(self.names(), lane))
        });
        let text = format!(
            "With {}, the run would take {}.{}{changes}",
            list(&clauses),
            self.outcome(&prediction),
            next.unwrap_or_default()
        );
        Ok(self.answer_of(&prediction, text, Vec::new()))
    }

    fn ranking(&self, progress: &Progress) -> Result<Answer> {
        let instances = Instances::of(self.names());
        let sets = instances.firsts().map(|first| instances.lanes_of(first));
        let mut lanes: Vec<_> = sets.zip(ranked_together(&self.report).map(|(one, _)| one)).collect();
        lanes.sort_by_key(|(_, one)| std::cmp::Reverse((one.gain_ns, one.critical_ns)));
        let try_one = |(lanes, one): &(&[Lane], &ParticipantTotals)| {
            let all_by = |factor: f64| lanes.iter().map(|lane| (*lane, factor)).collect::<Vec<_>>();
            let (halved, changes) = self.predict(&all_by(2.0), progress)?;
            let (free, _) = self.predict(&all_by(f64::INFINITY), progress)?;
            let (predicted_ns, free_ns) = (Some(halved.predicted.0), Some(free.predicted.0));
            Ok((halved, changes, Rank { name: one.name.clone(), instances: lanes.len(), predicted_ns, free_ns }))
        };
        let mut tried = lanes[..lanes.len().min(RANKED)].par_iter().map(try_one).collect::<Result<Vec<_>>>()?;
        tried.sort_by_key(|(.., rank)| (rank.predicted_ns, rank.free_ns));
        let (best, changes, _) = tried[0];
        let mut ranking: Vec<Rank> = tried.into_iter().map(|(.., rank)| rank).collect();
        for (lanes, one) in &lanes[ranking.len()..] {
            ranking.push(Rank {
                name: one.name.clone(),
                instances: lanes.len(),
                predicted_ns: one.gain_ns.map(|gain| best.wall.0 - gain),
                free_ns: None,
            });
        }
        let bottleneck = self.report.findings.iter().find(|finding| finding.kind == FindingKind::Bottleneck);
        let verdict = bottleneck.map(|finding| format!(" {}.", finding.title)).unwrap_or_default();
        let text = format!(
            "With one participant twice as fast, the run would at best take {}.{changes}{verdict}",
            self.outcome(&best)
        );
        Ok(self.answer_of(&best, text, ranking))
    }

    fn answer_of(&self, prediction: &Prediction, text: String, ranking: Vec<Rank>) -> Answer {
        let basis = match prediction.basis {
            Basis::Engine => "The scenario was run again.",
            Basis::Observed => "That holds if the order of events stays the same.",
            _ => "That holds if the order of events stays the same; who waits for whom is inferred from the log.",
        };
        let Prediction { wall, predicted, .. } = prediction;
        let held = Some(self.held()).filter(|held| *held > Span::ZERO);
        let held = held
            .map(|held| format!(" These times leave out the {held} for which the run was held."))
            .unwrap_or_default();
        let unexplained = Span(self.report.unexplained_ns.unwrap_or(0));
        let doubt = match unexplained.percent_of(*wall - self.held()) {
            ..UNEXPLAINED_PERCENT_TOLD => String::new(),
            percent => format!(
                " But {percent}% of the run is waiting that the records do not explain, and that is taken to stay as it is."
            ),
        };
        Answer {
            wall_ns: wall.0,
            predicted_ns: predicted.0,
            basis: prediction.basis,
            text: format!("{text} {basis}{doubt}{held}"),
            held_by_user_ns: self.held().0,
            unexplained_ns: unexplained.0,
            ranking,
        }
    }

    fn held(&self) -> Span {
        Span(self.report.held_by_user_ns.unwrap_or(0))
    }

    /// `633 ms instead of 1.239 s, 49% less`.
    fn outcome(&self, prediction: &Prediction) -> String {
        let (wall, predicted) = (prediction.wall - self.held(), prediction.predicted - self.held());
        match (wall - predicted).percent_of(wall) {
            0 => format!("{predicted} instead of {wall}, about the same"),
            saved => {
                format!("{predicted} instead of {wall}, {}% {}", saved.abs(), if saved > 0 { "less" } else { "more" })
            }
        }
    }
}

fn with_change(time: Span, wall: Span) -> String {
    match (time - wall).percent_of(wall) {
        0 => format!("{time} (0%)"),
        change => format!("{time} ({change:+}%)"),
    }
}

fn table(answer: &Answer) -> String {
    if answer.ranking.is_empty() {
        return String::new();
    }
    let unheld = |nanos: i64| Span(nanos) - Span(answer.held_by_user_ns);
    let wall = unheld(answer.wall_ns);
    let cell = |nanos: Option<i64>| nanos.map(unheld).map_or_else(|| "-".to_owned(), |time| with_change(time, wall));
    let heading = ["participant", "twice as fast", "at no cost"].map(str::to_owned).to_vec();
    let rows = answer.ranking.iter().take(RANKED).map(|rank| {
        vec![text::with_instances(&rank.name, rank.instances), cell(rank.predicted_ns), cell(rank.free_ns)]
    });
    let more = match answer.ranking.len().saturating_sub(RANKED) {
        0 => String::new(),
        rest => format!("and {} more; --json has them all\n", grouped(rest as u64)),
    };
    format!("\n{}{more}", text::table(&std::iter::once(heading).chain(rows).collect::<Vec<_>>()))
}
