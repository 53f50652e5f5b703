//! Where a scenario uses each name: to rename or remove a participant everywhere, and to find all that is missing.

use std::collections::{BTreeMap, BTreeSet};

use super::{ActionKind, Draft, Item, Node, Sort};

/// A place that names a participant or an event.
struct Mention<'a> {
    /// The action, outside event, period or expectation that it is part of.
    item: &'a Item,
    value: &'a Node,
    /// The participant that it names, or whose event it names.
    participant: &'a str,
    is_event: bool,
}

/// Every action in a list, and those inside them.
fn actions_in<'a>(list: &'a [Item], found: &mut Vec<&'a Item>) {
    for item in list {
        match ActionKind::of(&item.value) {
            Some(_) => found.push(item),
            None => actions_in(&item.value.items, found),
        }
    }
}

fn actions_of(participant: &Node) -> Vec<&Item> {
    let mut found = Vec::new();
    actions_in(participant.items_of("start"), &mut found);
    actions_in(participant.items_of("on"), &mut found);
    found
}

impl Draft {
    fn mentions(&self) -> Vec<Mention<'_>> {
        let mut mentions = Vec::new();
        for participant in self.participants() {
            let own = participant.word_of("name");
            for item in participant.items_of("every") {
                mentions.extend(item.key.as_ref().map(|value| Mention {
                    item,
                    value,
                    participant: own,
                    is_event: true,
                }));
            }
            for item in actions_of(participant) {
                let arguments = ActionKind::of(&item.value).into_iter().flat_map(|kind| kind.values(&item.value));
                for (sort, value) in arguments.filter_map(|(argument, value)| Some((argument.sort, value?))) {
                    let (participant, is_event) = match sort {
                        Sort::Participant => (value.word.as_str(), false),
                        Sort::Event => (own, true),
                        Sort::Message => (item.value.word_of("to"), true),
                        Sort::Duration | Sort::Word | Sort::Words => continue,
                    };
                    mentions.push(Mention { item, value, participant, is_event });
                }
            }
        }
        for item in self.root.items_of("external") {
            for (key, is_event) in [("to", false), ("event", true)] {
                let participant = item.value.word_of("to");
                mentions.extend(item.value.get(key).map(|value| Mention { item, value, participant, is_event }));
            }
        }
        for item in self.root.items.iter().filter(|item| item.name() == "clock" && item.value.word == "Owned") {
            let owner = item.value.items.first().map(|owner| &owner.value);
            mentions.extend(owner.map(|value| Mention { item, value, participant: &value.word, is_event: false }));
        }
        for item in self.root.items_of("expect") {
            for value in item.value.items.iter().map(|argument| &argument.value) {
                let participant = value.word.split_once('/').map(|(participant, _)| participant.trim());
                mentions.extend(participant.map(|participant| Mention { item, value, participant, is_event: false }));
            }
        }
        mentions
    }

    /// Whether `name` is this participant, or one of its copies.
    fn is_called(participant: &Node, name: &str) -> bool {
        let is_a_copy = |rest: &str| rest.strip_prefix('-').is_some_and(|number| number.parse::<u64>().is_ok());
        let rest = name.strip_prefix(participant.word_of("name"));
        rest.is_some_and(|rest| rest.is_empty() || participant.get("copies").is_some() && is_a_copy(rest))
    }

    pub fn with_participant_renamed(&self, participant: &Node, new: &str) -> String {
        let old = participant.word_of("name");
        let mentions =
            self.mentions().into_iter().filter(|one| !one.is_event && Self::is_called(participant, one.participant));
        let values = mentions.map(|mention| mention.value).chain(participant.get("name"));
        let renamed = |value: &Node| (value.range.clone(), format!("{:?}", value.word.replacen(old, new.trim(), 1)));
        self.spliced(values.map(renamed).collect())
    }

    /// And without whatever is sent to it, asked of it or expected of it.
    pub fn without_participant(&self, participant: &Node) -> String {
        let own = self.root.items_of("participants").iter().filter(|item| item.value.range == participant.range);
        let mentions = self.mentions().into_iter().filter(|mention| Self::is_called(participant, mention.participant));
        // An expectation may name one of its events without saying whose it is.
        let handles = |one: &Node, event: &str| one.items_of("on").iter().any(|on| on.name() == event);
        let is_only_its =
            |event: &str| self.participants().all(|one| handles(one, event) == (one.range == participant.range));
        let expected = self.root.items_of("expect").iter();
        let expected =
            expected.filter(|item| item.value.items.iter().any(|argument| is_only_its(&argument.value.word)));
        self.spliced(
            own.chain(expected).chain(mentions.map(|mention| mention.item)).map(|item| self.removing(item)).collect(),
        )
    }

    /// And without whatever would run it. Where it is only an action's `then`, the action stays.
    pub fn without_event(&self, participant: &Node, event: &str) -> String {
        let is_it = |one: &Mention<'_>| {
            one.is_event && one.value.word == event && Self::is_called(participant, one.participant)
        };
        let to_remove = |Mention { item, value, .. }: Mention<'_>| {
            let is_optional = |field: &&Item| {
                ["then", "otherwise", "rejected"].contains(&field.name())
                    && field.value.range.contains(&value.range.start)
            };
            self.removing(item.value.items.iter().find(is_optional).unwrap_or(item))
        };
        let own = participant.items_of("on").iter().filter(|item| item.name() == event).map(|item| self.removing(item));
        self.spliced(own.chain(self.mentions().into_iter().filter(is_it).map(to_remove)).collect())
    }

    /// By the participant's place in the file, the events that are used but are not in its `on`; and the names that no one has.
    fn undeclared(&self) -> (BTreeMap<usize, BTreeSet<&str>>, BTreeSet<&str>) {
        let participants: Vec<&Node> = self.participants().collect();
        let by_name: BTreeMap<&str, usize> = participants.iter().map(|one| one.word_of("name")).zip(0..).collect();
        let handlers = participants
            .iter()
            .zip(0..)
            .flat_map(|(one, index)| one.items_of("on").iter().map(move |on| (index, on.name())));
        let handlers: BTreeSet<(usize, &str)> = handlers.collect();
        let (mut events, mut strangers) = (BTreeMap::<_, BTreeSet<_>>::new(), BTreeSet::new());
        for Mention { value, participant, is_event, .. } in self.mentions() {
            let of_a_copy = || {
                by_name
                    .get(participant.rsplit_once('-')?.0)
                    .filter(|index| participants[**index].get("copies").is_some())
            };
            match by_name.get(participant).or_else(of_a_copy).copied() {
                Some(index) if !is_event || participants[index].word_of("remote") == "true" => {}
                Some(index) if !handlers.contains(&(index, &value.word)) => {
                    events.entry(index).or_default().insert(value.word.as_str());
                }
                None if value.word == participant && !is_event => drop(strangers.insert(participant)),
                _ => {}
            }
        }
        (events, strangers)
    }

    /// Each event that nothing in the scenario runs, after its participant's name.
    pub fn unused_events(&self) -> BTreeSet<(String, String)> {
        let mut users = BTreeMap::<&str, BTreeSet<&str>>::new();
        for mention in self.mentions().into_iter().filter(|mention| mention.is_event) {
            users.entry(&mention.value.word).or_default().insert(mention.participant);
        }
        // A real program may send any message.
        let may_get_any = self.participants().any(|one| one.word_of("remote") == "true");
        let handlers = self.participants().flat_map(|one| one.items_of("on").iter().map(move |on| (one, on.name())));
        let is_run = |(one, event): &(&Node, &str)| {
            may_get_any || users.get(event).is_some_and(|names| names.iter().any(|name| Self::is_called(one, name)))
        };
        handlers
            .filter(|handler| !is_run(handler))
            .map(|(one, event)| (one.word_of("name").to_owned(), event.to_owned()))
            .collect()
    }

    /// Without the events that have no actions, and that the edit since `before` has left with no use.
    pub fn without_leftovers(&self, before: &Self) -> String {
        let (unused, were_unused) = (self.unused_events(), before.unused_events());
        let is_leftover = |(one, on): &(&Node, &Item)| {
            let key = (one.word_of("name").to_owned(), on.name().to_owned());
            // One whose period is being typed anew stays, and so does one that an expectation names.
            let was_periodic = || {
                before.participants().any(|old| old.get("every").is_some_and(|every| every.get(on.name()).is_some()))
            };
            let is_expected = || self.root.get("expect").is_some_and(|all| self.source_of(all).contains(on.name()));
            on.value.items.is_empty()
                && unused.contains(&key)
                && !were_unused.contains(&key)
                && !was_periodic()
                && !is_expected()
        };
        let handlers = self.participants().flat_map(|one| one.items_of("on").iter().map(move |on| (one, on)));
        self.spliced(handlers.filter(is_leftover).map(|(_, on)| self.removing(on)).collect())
    }

    /// All that must be added before the scenario can run, a line each.
    pub fn missing(&self) -> Vec<String> {
        let (events, strangers) = self.undeclared();
        let mut lines: Vec<String> =
            strangers.iter().map(|name| format!("There is no participant `{name}`.")).collect();
        for (index, participant) in self.participants().enumerate() {
            let name = participant.word_of("name");
            lines.extend(
                events.get(&index).into_iter().flatten().map(|event| format!("{name} has no `{event}` in its `on`.")),
            );
            for action in actions_of(participant).into_iter().map(|item| &item.value) {
                let arguments = ActionKind::of(action).into_iter().flat_map(|kind| kind.values(action));
                let lacking = arguments.filter(|(argument, value)| argument.example.is_some() && value.is_none());
                lines.extend(
                    lacking.map(|(argument, _)| format!("{name}'s {} needs `{}`.", action.word, argument.name)),
                );
            }
        }
        lines
    }

    /// With an empty entry in `on` for every event that lacks one. `None` if none does.
    pub fn with_events_declared(&self) -> Option<String> {
        let (events, _) = self.undeclared();
        let declarations = self.participants().enumerate().filter_map(|(index, participant)| {
            let entries: Vec<String> = events.get(&index)?.iter().map(|event| format!("{event:?}: []")).collect();
            Some(self.appending_in(participant, "on", ['{', '}'], &entries.join(", ")))
        });
        Some(self.spliced(declarations.flatten().collect())).filter(|_| !events.is_empty())
    }
}
