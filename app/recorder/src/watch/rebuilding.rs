//! Decides whether a finished recording must be [made again](crate::rebuild), and from which parts.

use anyhow::Result;

use clockscope_analysis::Report;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Kind, Lane, Outcome, Record, Recording, Traits};

use super::Watch;
use crate::Update;
use crate::ledger::Close;
use crate::rebuild::{Part, merge};
use crate::sources::{Log, WholeRun};

/// A longer log that came in order is not read again, since that takes memory and would only tidy its lanes' ends.
const RECORDS_READ_AGAIN: usize = 20_000_000;

impl Watch {
    /// Replaces the session if its records are not as they should be, and then gives the new report.
    pub(super) fn rebuild(&mut self, live_records: usize, close: &Close) -> Result<Option<Report>> {
        let is_due = |log: &Log| log.has_lanes() && (log.records() < RECORDS_READ_AGAIN || !log.came_in_order());
        if !self.logs.all.iter().any(is_due)
            && self.observer.axis.divisor().is_none()
            && !self.observer.has_other_traits()
        {
            return Ok(None);
        }
        let logs = self.logs.all.iter_mut().filter(|log| log.has_lanes());
        let logs: Vec<Vec<WholeRun>> = logs.map(Log::read_whole).collect::<Result<_>>()?;
        // A session that is no file, such as /dev/null, cannot be read, and nobody will read it.
        let Some(live) = self.sink.read_back().or_else(|| (!self.observer.has_had_lanes()).then(Recording::default))
        else {
            return Ok(None);
        };
        let mut runs = self.merged_runs(&live, live_records.min(live.len()), &logs, close);
        // Only the last run can have ended badly.
        let is_well = runs.last().is_some_and(|(_, report)| report.passed);
        let (count, shown) = (runs.len(), if is_well { 0 } else { runs.len() - 1 });
        for (number, (recording, _)) in (1..).zip(&mut runs) {
            recording.origin = self.sink.origin.clone();
            recording.origin.run = Some((number, count)).filter(|_| count > 1);
        }
        let (mut recordings, mut reports): (Vec<Recording>, Vec<Report>) = runs.into_iter().unzip();
        self.sink.with_session(|session| session.replace(&recordings, shown));
        self.sink.origin.run = recordings[shown].origin.run;
        if count > 1 {
            self.sink
                .say(format!("The session holds {count} runs, and this is run {}; --run N picks another.", shown + 1));
        }
        self.sink.send(Update::Replaced(Box::new(recordings.swap_remove(shown))));
        Ok(Some(reports.swap_remove(shown)))
    }

    /// A log that is all there is keeps its runs apart, as it would in a file. Among others, its runs are episodes.
    fn merged_runs(
        &self,
        live: &Recording,
        records: usize,
        logs: &[Vec<WholeRun>],
        close: &Close,
    ) -> Vec<(Recording, Report)> {
        let observer = &self.observer;
        let is_own = |record: &Record| match record.lane {
            Lane::CLOCK if record.kind == Kind::Pace && self.request.speed.is_some() => true,
            Lane::CLOCK => observer.has_own_clock_records(record.kind),
            lane => observer.is_a_probes(lane) || !self.logs.all.iter().any(|log| log.has_lane(live.names.lane(lane))),
        };
        let own = |wall_zero| Part {
            records: 0..records,
            keeps: Box::new(is_own),
            place: Box::new(|time| observer.axis.scaled(time)),
            ..Part::whole(live, wall_zero)
        };
        let traits = logs.iter().flatten().fold(observer.traits(), |traits, run| traits | run.recording.traits());
        let traits = traits - Traits::MASTER_CLOCK;
        let merged = |parts, close| merge(parts, &self.request.title(), traits, close, &observer.masker);
        let live_zero = observer.trace.wall_zero();
        if let ([runs], false) = (logs, observer.has_steps_of_its_own()) {
            let finished =
                Close { outcome: Outcome::Finished, reason: "the next run began".to_owned(), waited: Span::ZERO };
            let each = |index: usize| {
                let run = &runs[index];
                let is_last = index + 1 == runs.len();
                let mut own = own(live_zero);
                if !is_last {
                    own.keeps = Box::new(|record| record.lane == Lane::CLOCK && is_own(record));
                }
                own.wall_zero = own.wall_zero.filter(|_| run.wall_zero.is_some());
                merged(vec![Part::whole(&run.recording, run.wall_zero), own], if is_last { close } else { &finished })
            };
            return (0..runs.len()).map(each).collect();
        }
        let mut parts = vec![own(live_zero)];
        for runs in logs {
            let mut begins = SimTime::ZERO;
            for run in runs {
                let place = Box::new(move |time: SimTime| begins.checked_add(Span(time.0)).unwrap_or(SimTime::MAX));
                begins = place(run.recording.iter().map(|record| record.sim).max().unwrap_or_default());
                parts.push(Part { place, ..Part::whole(&run.recording, run.wall_zero) });
            }
        }
        vec![merged(parts, close)]
    }
}
