use clockscope_trace::words::{count, grouped};

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::unread::MostlyUnread;

impl Wording for MostlyUnread {
    fn words(&self, _: &Context<'_>) -> Words {
        let cause = format!(
            "{} of about {} were not understood. This report covers only the rest, so a fault could be missing from it.",
            grouped(self.unread),
            count(self.lines, "line")
        );
        Words::new("Most of the log was not understood", cause)
            .remedy("`clockscope report --unread` lists the first of those lines.")
    }
}
