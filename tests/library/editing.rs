//! The form's edits keep everything else in the file.

use clockscope_engine::scenario::edit::{Field, add_participant, participants, set_field};

use crate::support::*;

const TEXT: &str = r#"// top
Scenario(until: "200ms", clock: RealTime(), participants: [
    (name: "a" /* why */, cost: /* measured */ "1ms", start: [Send(to: "b", message: "m"), Stop]), // first
    (name: "b", on: {"m": []}) // last, with no comma
])"#;

#[test]
fn a_value_is_replaced_in_place() {
    assert_eq!(set_field(TEXT, 0, &Field::Cost, "9ms").unwrap(), TEXT.replace("\"1ms\"", "\"9ms\""));
}

#[test]
fn new_fields_and_participants_keep_every_comment() {
    let mut text = add_participant(&TEXT.replace(", Stop", ""), "c \"quoted\"").unwrap();
    for (index, field, value) in [
        (0, Field::Latency, "2ms"),
        (1, Field::Period("tick".into()), "150ms"),
        (0, Field::Period("tick".into()), "90ms"),
        (2, Field::Period("tick".into()), "70ms"),
    ] {
        text = set_field(&text, index, &field, value).unwrap();
        assert!(participants(&text).unwrap()[index].fields.contains(&(field, value.to_owned())), "{text}");
    }
    assert_says(&text, &["// top", "/* why */", "/* measured */", "// first", "), // last, with no comma"]);
    let run = run(&text, &[]);
    assert_eq!(
        [story(&run, "a"), story(&run, "b"), story(&run, "c \"quoted\"")],
        ["tick@90 tick@180", "m@150 tick@150", "tick@70 tick@140"]
    );
}
