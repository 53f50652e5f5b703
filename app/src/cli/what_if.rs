use anyhow::{Result, bail};
use clockscope_core::{FindingKind, ParticipantTotals, Report};
use rayon::prelude::*;
use serde::Serialize;

use super::flags::RunFlags;
use super::{Passed, input, terminal, text};
use crate::analysis::{Basis, Blame, Prediction, Run};
use crate::files::{Content, Location, parse_scenario};
use crate::progress::Progress;
use crate::time::Span;
use crate::trace::{Lane, Names};
use crate::what_if::{Rerunnable, prediction_of};
use crate::words::{grouped, list, unknown};

/// So many participants are each tried, when they are ranked.
const RANKED: usize = 16;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  clockscope what-if run.clockscope
  clockscope what-if profile.txt --faster grid=2 --faster market=inf")]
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
    basis: Basis,
    text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ranking: Vec<Rank>,
}

#[derive(Serialize)]
struct Rank {
    name: String,
    /// The wall time with its work halved, and with none.
    predicted_ns: Option<i64>,
    free_ns: Option<i64>,
}

pub fn what_if(args: &Args) -> Result<Passed> {
    let content = input::content(&args.file, args.run)?;
    input::check_flags_apply(&[&content], &args.flags)?;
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

impl Asked {
    fn of(args: &Args, content: Content, progress: &Progress) -> Result<Self> {
        let (report, subject) = match content {
            Content::Scenario(text) => {
                let scenario = parse_scenario(&args.file, &text)?;
                let run = Rerunnable { setup: args.flags.setup_keeping_nothing(&scenario)?, scenario };
                (run.report(&[], progress)?, Subject::Scenario(run))
            }
            Content::Session(run, _) | Content::Log(run) => match (run.report(), Rerunnable::of(&run.trace)) {
                (report, Some(run)) => (report, Subject::Scenario(run)),
                (report, None) => {
                    progress.begin(run.trace.len() as u64);
                    let blame = Blame::of(&run.trace, &|records| progress.advance(records).is_ok());
                    progress.advance(0)?;
                    (report, Subject::Recorded(run, blame))
                }
            },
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

    /// A name is a participant's, or else that of a group, such as a set of copies.
    fn lanes_named(&self, name: &str) -> Result<Vec<Lane>> {
        let names = self.names();
        if let Some(lane) = names.find_lane(name).or_else(|| names.find_lane(name.trim())) {
            return Ok(vec![lane]);
        }
        let members: Vec<Lane> =
            names.participants().filter(|lane| names.groups(*lane).iter().any(|group| **group == *name)).collect();
        if members.is_empty() {
            bail!(unknown("participant", name, names.participant_names()));
        }
        Ok(members)
    }

    fn answer(&self, speed_ups: &[SpeedUp], progress: &Progress) -> Result<Answer> {
        let (mut faster, mut clauses, mut named) = (Vec::new(), Vec::new(), std::collections::HashSet::new());
        for SpeedUp { who, factor } in speed_ups {
            for lane in self.lanes_named(who)? {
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
        let (prediction, changes) = self.predict(&faster, progress)?;
        let next =
            prediction.next.map(|lane| format!(" Of the others, it would wait most for {}.", self.names().lane(lane)));
        let text = format!(
            "With {}, the run would take {}.{}{changes}",
            list(&clauses),
            outcome(&prediction),
            next.unwrap_or_default()
        );
        Ok(self.answer_of(&prediction, text, Vec::new()))
    }

    fn ranking(&self, progress: &Progress) -> Result<Answer> {
        let mut lanes: Vec<_> = self.names().participants().zip(&self.report.participants).collect();
        lanes.sort_by_key(|(_, one)| std::cmp::Reverse((one.gain_ns, one.critical_ns)));
        let try_one = |(lane, one): &(Lane, &ParticipantTotals)| {
            let (halved, changes) = self.predict(&[(*lane, 2.0)], progress)?;
            let (free, _) = self.predict(&[(*lane, f64::INFINITY)], progress)?;
            let (predicted_ns, free_ns) = (Some(halved.predicted.0), Some(free.predicted.0));
            Ok((halved, changes, Rank { name: one.name.clone(), predicted_ns, free_ns }))
        };
        let mut tried = lanes[..lanes.len().min(RANKED)].par_iter().map(try_one).collect::<Result<Vec<_>>>()?;
        tried.sort_by_key(|(.., rank)| (rank.predicted_ns, rank.free_ns));
        let (best, changes, _) = tried[0];
        let mut ranking: Vec<Rank> = tried.into_iter().map(|(.., rank)| rank).collect();
        for (_, one) in &lanes[ranking.len()..] {
            ranking.push(Rank {
                name: one.name.clone(),
                predicted_ns: one.gain_ns.map(|gain| best.wall.0 - gain),
                free_ns: None,
            });
        }
        let bottleneck = self.report.findings.iter().find(|finding| finding.kind == FindingKind::Bottleneck);
        let verdict = bottleneck.map(|finding| format!(" {}.", finding.title)).unwrap_or_default();
        let text = format!(
            "With one participant twice as fast, the run would at best take {}.{changes}{verdict}",
            outcome(&best)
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
        Answer {
            wall_ns: wall.0,
            predicted_ns: predicted.0,
            basis: prediction.basis,
            text: format!("{text} {basis}"),
            ranking,
        }
    }
}

/// `633 ms instead of 1.239 s, 49% less`.
fn outcome(Prediction { wall, predicted, .. }: &Prediction) -> String {
    match (*wall - *predicted).percent_of(*wall) {
        0 => format!("{predicted} instead of {wall}, about the same"),
        saved => format!("{predicted} instead of {wall}, {}% {}", saved.abs(), if saved > 0 { "less" } else { "more" }),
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
    let wall = Span(answer.wall_ns);
    let cell = |nanos: Option<i64>| nanos.map(Span).map_or_else(|| "-".to_owned(), |time| with_change(time, wall));
    let heading = ["participant", "twice as fast", "at no cost"].map(str::to_owned).to_vec();
    let rows = answer
        .ranking
        .iter()
        .take(RANKED)
        .map(|rank| vec![rank.name.clone(), cell(rank.predicted_ns), cell(rank.free_ns)]);
    let more = match answer.ranking.len().saturating_sub(RANKED) {
        0 => String::new(),
        rest => format!("and {} more; --json has them all\n", grouped(rest as u64)),
    };
    format!("\n{}{more}", text::table(&std::iter::once(heading).chain(rows).collect::<Vec<_>>()))
}
