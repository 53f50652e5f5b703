use clockscope_trace::Lane;
use clockscope_trace::terms::WAITS_FOR_CURRENT_TIME;
use clockscope_trace::words::{excerpt, list};

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::complaints::LibraryError;

/// The first is quoted up to this many characters.
const QUOTED: usize = 400;

impl Wording for LibraryError {
    fn words(&self, context: &Context<'_>) -> Words {
        let sort = if self.is_error { "an error" } else { "a warning" };
        let for_whom = |lane: Lane| lane.participant().map(|lane| format!(" for {}", context.name(lane)));
        let about = for_whom(self.first.lane).unwrap_or_default();
        let said: String = context.names.word(self.first.note).chars().take(QUOTED).collect();
        let (mut others, mut quoted) = (Vec::new(), Vec::new());
        for other in &self.others {
            let quote = excerpt(context.names.word(other.note));
            if other.note != self.first.note && !quoted.contains(&quote) {
                let whose = for_whom(other.lane).filter(|_| other.lane != self.first.lane).unwrap_or_default();
                others.push(format!("“{quote}”{whose}"));
                quoted.push(quote);
            }
        }
        let words = Words::new(format!("The library reports {sort}{about}"), format!("It said: “{said}”."))
            .and((!others.is_empty()).then(|| format!("It also said {}.", list(&others))));
        match self.go_last.is_empty() {
            true => words.remedy("If the program does not expect that, look there first."),
            false => words
                .and(format!(
                    "{} each have {WAITS_FOR_CURRENT_TIME} set, so each waits for the other to finish an instant.",
                    context.listed(self.go_last.iter().copied())
                ))
                .remedy("Among federates that feed each other, set that flag on one only."),
        }
    }
}
