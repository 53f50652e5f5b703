use clockscope_trace::words::{count, list, times};

use super::{STRICT_FOR_ALL, Wording, Words};
use crate::findings::Context;
use crate::findings::drift::{Drifting, LateAnswer, Spread};

impl Wording for Drifting<'_> {
    fn words(&self, context: &Context<'_>) -> Words {
        let (who, drifter) = (context.name(self.lane), self.drifter);
        let described = self.causes.iter().map(|(peer, phase, count)| {
            let waiting = peer.participant().map(|peer| format!(" for {}", context.name(peer))).unwrap_or_default();
            format!("{} {}{waiting}", context.names.word(*phase), times(*count))
        });
        let extended = format!("{who} extended {}", list(&described.collect::<Vec<_>>()));
        let (total, latest) = (drifter.total, drifter.longest_chain.late);
        let (title, cause) = match self.spread {
            Spread::Unknown => {
                (format!("{who} drifts {total}"), format!("{extended}, adding {total} of simulated time."))
            }
            Spread::BuildsUp => (
                format!("{who} drifts {latest}"),
                format!(
                    "{extended}, adding {total} of simulated time. Each delay carries over to what follows, so the last ends {latest} late."
                ),
            ),
            Spread::EachAlone => (
                format!("{who} ends phases up to {latest} late"),
                format!(
                    "{extended}, by {total} in all. No delay carries over to what follows: each is late only by its own extensions, up to {latest}."
                ),
            ),
        };
        let peer = self.causes.first().and_then(|(peer, ..)| peer.participant());
        let remedy = match peer.map(|peer| (context.name(peer), &context.totals[peer])) {
            Some((peer, totals)) if totals.is_hung => {
                format!("{peer} is hung, so the answer will never come; that is the fault to mend.")
            }
            Some((peer, totals)) if totals.grants == 0 => {
                format!("{peer} has not joined, so it cannot answer; start it.")
            }
            // The gate's strict timing orders steps, and knows nothing of a real program's asks.
            _ if !context.totals.master_clock => {
                "A quicker answer, a longer planned phase or a slower clock gives it the time.".to_owned()
            }
            Some((peer, totals)) if totals.joined > drifter.first_wall => format!(
                "{peer} joined only after {} of wall time. Start it sooner. Strict timing would also wait for it.",
                totals.joined
            ),
            _ => {
                let other = match self.was_given_no_time {
                    true => {
                        format!("A quicker answer would not help, since {who} looks for it as soon as it has asked.")
                    }
                    false => "A quicker answer or a longer planned phase also helps.".to_owned(),
                };
                format!(
                    "Strict timing makes {who} wait for each answer, which removes the extensions and costs wall time. {other}"
                )
            }
        };
        let peer_is_there = peer.is_none_or(|peer| !context.totals[peer].is_hung && context.totals[peer].grants > 0);
        Words::new(title, cause)
            .and(drifter.worst.map(|late| shortfall(context, late)))
            .remedy_by(remedy, context.settable(self.lane, STRICT_FOR_ALL).filter(|_| peer_is_there))
    }
}

fn shortfall(context: &Context<'_>, LateAnswer { peer, needed, had, behind }: LateAnswer) -> String {
    let queue = peer.participant().filter(|_| behind > 0).map(|peer| {
        format!(" When it was asked, {} still owed {}.", context.name(peer), count(behind, "earlier answer"))
    });
    format!("An answer needed {needed} of wall time and had {had}.{}", queue.unwrap_or_default())
}
