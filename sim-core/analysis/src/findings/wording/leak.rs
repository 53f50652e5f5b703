use clockscope_trace::words::count;

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::leak::{DroppedTimeout, How, Leak, Lost};

impl Wording for Leak {
    fn words(&self, context: &Context<'_>) -> Words {
        let Lost { lane, asked, given, .. } = self.first;
        let (who, resource) = (context.set_name(lane), context.names.word(self.resource));
        let slots = count(self.count, "slot");
        let verb = if self.waiting == 1 { "waits" } else { "wait" };
        let waiting = format!("At the end {} still {verb} for {resource}.", count(self.waiting, "request"));
        match self.how {
            How::Kept => Words::new(
                format!("{who} never releases {resource}"),
                format!("{who} got {resource} at {given} and ended without releasing it, so {slots} of it can never be had again."),
            )
            .and(waiting)
            .remedy("Release each request, as `with resource.request() as turn:` does."),
            How::GivenToNoOne => Words::new(
                format!("{who}'s abandoned requests take {slots} of {resource}"),
                format!(
                    "{who} made a request at {asked} and stopped waiting for it, but left it in the queue. It was granted at \
                     {given}, and no one ever released it."
                ),
            )
            .and(waiting)
            .remedy("Cancel a request on giving up, as `with resource.request() as turn:` does."),
            How::Swallowed => Words::new(
                format!("{who}'s abandoned gets swallow {} of {resource}", count(self.count, "item")),
                format!(
                    "{who} made a get at {asked} and stopped waiting for it, but left it in the queue. At {given} it took an \
                     item, which no process received."
                ),
            )
            .and((self.count > 1).then(|| format!("In all {} went that way.", count(self.count, "item"))))
            .remedy("Call `cancel()` on a get that has timed out or been interrupted, or wait for the same one again."),
        }
    }
}

impl Wording for DroppedTimeout {
    fn words(&self, context: &Context<'_>) -> Words {
        let (who, place) = (context.set_name(self.told.lane), context.names.word(self.told.note));
        Words::new(
            format!("{who} does not wait for its timeout"),
            format!("At {place}, {who} makes a timeout and throws it away, so it goes on with no time having passed."),
        )
        .remedy("Put `yield` in front of it.")
    }
}
