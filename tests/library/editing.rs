//! The form's edits keep everything else in the file.

use clockscope_engine::scenario::Scenario;
use clockscope_engine::scenario::edit::{ACTIONS, Draft, NESTING_ACTIONS, Node};

use crate::support::*;

const TEXT: &str = r#"// top
Scenario(until: "200ms", clock: Owned("b"), participants: [
    (name: "a" /* why */, cost: /* measured */ "1ms", start: [Send(to: "b", message: "m"), Work("1ms")]), // first
    (name: "b", on: {"m": []}) // last, with no comma
], expect: [Happens("b/m")])"#;

fn edited(text: &str, index: usize, edit: impl Fn(&Draft, &Node) -> String) -> String {
    let draft = Draft::parse(text).unwrap();
    edit(&draft, draft.participants().nth(index).unwrap())
}

fn declared(text: String) -> String {
    Draft::parse(&text).unwrap().with_events_declared().unwrap_or(text)
}

#[test]
fn a_value_is_replaced_in_place() {
    let text = edited(TEXT, 0, |draft, a| draft.with_field(a, "cost", Some("\"9ms\"")));
    assert_eq!(text, TEXT.replacen("\"1ms\"", "\"9ms\"", 1));
}

#[test]
fn new_fields_and_participants_keep_every_comment_with_either_line_ending() {
    for newline in ["\n", "\r\n"] {
        let text = TEXT.replace("Owned(\"b\")", "RealTime()").replace('\n', newline);
        let mut text =
            edited(&text, 0, |draft, _| draft.with_item_in(&draft.root, "participants", r#"(name: "c \"quoted\"")"#));
        for (index, period) in [(1, "\"150ms\""), (0, "\"90ms\""), (2, "\"70ms\"")] {
            text = declared(edited(&text, index, |draft, one| draft.with_entry_in(one, "every", "tick", Some(period))));
        }
        assert_says(&text, &["// top", "/* why */", "/* measured */", "// first", "), // last, with no comma"]);
        assert_eq!(text.matches('\n').count(), text.matches(newline).count());
        let run = run(&text, &[]);
        assert_eq!(
            [story(&run, "a"), story(&run, "b"), story(&run, "c \"quoted\"")],
            ["tick@90 tick@180", "m@150 tick@150", "tick@70 tick@140"]
        );
    }
}

#[test]
fn a_participant_is_renamed_and_removed_wherever_it_is_named() {
    let renamed = edited(TEXT, 1, |draft, b| draft.with_participant_renamed(b, "eye"));
    assert_eq!(renamed, TEXT.replace("\"b\"", "\"eye\"").replace("b/m", "eye/m"));
    let removed = edited(TEXT, 1, Draft::without_participant);
    assert_eq!(Scenario::parse(&removed).unwrap().names.participant_names().collect::<Vec<_>>(), ["a"]);
    assert_says(&removed, &["start: [Work(\"1ms\")]", "// first"]);
}

#[test]
fn every_example_still_loads_with_any_one_participant_renamed_or_removed() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/examples");
    for file in std::fs::read_dir(folder).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let draft = Draft::parse(&text).unwrap();
        assert_eq!(draft.missing(), [""; 0], "{text}");
        for participant in draft.participants() {
            let renamed = draft.with_participant_renamed(participant, "someone else");
            Scenario::parse(&renamed).unwrap_or_else(|error| panic!("{error}\n{renamed}"));
            let removed = draft.without_participant(participant);
            Scenario::parse(&removed).unwrap_or_else(|error| panic!("{error}\n{removed}"));
        }
    }
}

#[test]
fn every_actions_example_runs_once_its_events_are_declared() {
    let examples =
        ACTIONS.iter().map(|kind| kind.example("b")).chain(NESTING_ACTIONS.map(|(.., example)| example.to_owned()));
    for example in examples {
        let text = declared(edited(TEXT, 0, |draft, a| draft.with_item_in(a, "start", &example)));
        Scenario::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    }
}

#[test]
fn all_that_is_missing_is_said_at_once() {
    let text = r#"(participants: [(name: "a", every: {"tick": "1s"}, start: [Move(to: "arm", then: "done")])])"#;
    assert_eq!(
        Draft::parse(text).unwrap().missing(),
        [
            "There is no participant `arm`.",
            "a has no `done` in its `on`.",
            "a has no `tick` in its `on`.",
            "a's Move needs `features`.",
            "a's Move needs `execution`."
        ]
    );
}
