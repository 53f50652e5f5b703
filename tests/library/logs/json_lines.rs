use proptest::prelude::*;

use super::*;
use serde_json::json;

/// Lanes in step for `steps` of 10 ms, from a wall time in ms.
fn lockstep(lanes: &[&str], steps: i64, from: Option<i64>) -> String {
    let line = |ev, who, step: i64, late: i64| {
        json!({"ev": ev, "who": who, "t": step * 10 * MS, "wall": from.map(|from| (from + step * 2 - late) * MS)})
            .to_string()
            + "\n"
    };
    let turn = |step| lanes.iter().map(move |who| line("request", who, step, 1) + &line("grant", who, step, 0));
    (1..=steps).flat_map(turn).collect()
}

#[test]
fn a_time_that_goes_back_or_is_a_date_stays_off_the_axis() {
    for (name, jumps, displaced) in
        [("clock-relayed-twice", 6, 6), ("calendar-time-at-start", 1, 5), ("jump-after-pause", 0, 0)]
    {
        let run = import(&sample(&format!("faults/{name}.jsonl")));
        assert_eq!(
            (flagged(&run, Flags::JUMP).len(), flagged(&run, Flags::DISPLACED).len()),
            (jumps, displaced),
            "{name}"
        );
        assert!(
            run.trace.origin.run.is_none()
                && run.report().sim_ns < 10_000 * MS
                && flagged(&run, Flags::PAST).is_empty()
        );
    }
    for (name, _) in truths("faults") {
        let twin = import(&sample(&format!("{name}-ok.jsonl")));
        assert_eq!(
            (flagged(&twin, Flags::DISPLACED), notices(&twin), twin.trace.origin.run),
            (vec![], String::new(), None)
        );
    }
}

#[test]
fn a_run_that_is_all_in_calendar_time_is_on_the_axis() {
    let run = import("{\"ev\":\"grant\",\"who\":\"a\",\"t\":0}\n{\"ev\":\"grant\",\"who\":\"a\",\"t_s\":1790000000}\n");
    assert_eq!((flagged(&run, Flags::DISPLACED).len(), run.report().sim_ns), (0, 1_790_000_000_000 * MS));
}

#[test]
fn a_new_run_in_the_same_file_is_no_jump() {
    let both = |steps, from| lockstep(&["a", "b"], steps, from);
    let apart = |who| lockstep(&[who], 9, Some(0)) + &lockstep(&[who], 5, Some(900));
    let later_wall = both(9, Some(0)) + &both(5, Some(900));
    for log in
        [later_wall, both(9, Some(0)) + &both(5, Some(0)), both(9, None) + &both(5, None), apart("a") + &apart("b")]
    {
        for (number, steps) in [(1, 9), (2, 5)] {
            let run = import_run(&log, Some(number)).unwrap();
            assert_eq!(
                (run.trace.origin.run, records(&run, Kind::Grant).len()),
                (Some((number, 2)), 2 * steps),
                "{log}"
            );
            assert!(flagged(&run, Flags::JUMP).is_empty() && run.trace.last().unwrap().wall.0 < 20 * MS);
        }
    }
    let twice = sample("faults/rounded-step-ok.jsonl");
    assert_eq!(import(&(twice.clone() + &twice.replace(":5630", ":5640"))).trace.origin.run, Some((1, 2)));
}

#[test]
fn one_lane_that_starts_again_while_others_go_on_has_jumped() {
    let run = import(&(lockstep(&["a"], 30, Some(0)) + &lockstep(&["b"], 9, Some(0)) + &lockstep(&["b"], 9, Some(20))));
    assert_eq!((run.trace.origin.run, whose(&run, &flagged(&run, Flags::JUMP))), (None, vec!["b"]));
}

#[test]
fn a_lane_whose_lines_end_early_has_an_inferred_leave() {
    let run = import(&(lockstep(&["long"], 9, Some(0)) + &lockstep(&["short"], 3, Some(0))));
    let leaves = flagged(&run, Flags::INFERRED);
    assert_eq!((whose(&run, &leaves), leaves[0].kind, leaves[0].wall.0), (vec!["short"], Kind::Leave, 5 * MS));
}

pub const EVERY_NEW_KIND: &str = r#"{"ev":"join","who":"script","wall":5,"groups":["pid 7"]}
{"ev":"depends","who":"sumo","on":"script","wall":5}
{"ev":"pace","speed":0.5,"wall":5}
{"ev":"call","who":"sumo","from":"script","t":100000,"wall":10,"cars":3}
{"ev":"return","who":"sumo","wall":30}
{"ev":"call","who":"sumo","from":"script","t":50000,"wall":40}
{"ev":"return","who":"sumo","t":40000,"wall":50}
{"ev":"request","who":"'=script","wall":55}
{"ev":"stack","who":"sumo","text":"main\n  step, \"deep\"","wall":60}
"#;

#[test]
fn calls_dependencies_pace_and_stacks() {
    let run = import(EVERY_NEW_KIND);
    let (trace, lane) = (&run.trace, |name| run.trace.names.find_lane(name).unwrap());
    let (call, returns) = (records(&run, Kind::Call)[0], records(&run, Kind::Return));
    assert_eq!((call.peer, call.sim.0, call.value), (lane("script"), 0, 100_000));
    assert_eq!(
        (returns[0].peer, returns[0].sim.0, trace.get(returns[0].cause.unwrap())),
        (lane("script"), 100_000, call)
    );
    assert_eq!(
        (returns[1].flags, returns[1].sim.0, returns[1].stated().0),
        (Flags::JUMP | Flags::DISPLACED, 100_000, 40_000)
    );
    assert_eq!(
        records(&run, Kind::Depends).iter().map(|edge| (edge.lane, edge.peer)).collect::<Vec<_>>(),
        [(lane("sumo"), lane("script"))]
    );
    assert_eq!((records(&run, Kind::Pace)[0].value, &*trace.names.groups(lane("script"))[0]), (500 * MS, "pid 7"));
    assert_eq!(trace.names.word(trace.last().unwrap().note), "main\n  step, \"deep\"");
    assert_eq!((trace.side.fields_of(4), notices(&run)), (Some("cars=3"), String::new()));
}

#[test]
fn an_id_need_only_be_unique_for_its_sender() {
    let run = import(
        r#"{"ev":"send","who":"a","to":"c","id":1,"t":1,"wall":1}
{"ev":"send","who":"b","to":"c","id":1,"t":2,"wall":2}
{"ev":"send","who":"c","to":"d","id":1,"t":3,"wall":3}
{"ev":"recv","who":"d","id":1,"wall":4}
{"ev":"recv","who":"c","from":"b","id":1,"wall":5}
{"ev":"recv","who":"c","id":1,"wall":6}"#,
    );
    let sends: Vec<_> = records(&run, Kind::Recv).iter().map(|recv| run.trace.get(recv.cause.unwrap())).collect();
    assert_eq!(whose(&run, &sends), ["c", "b", "a"]);
}

#[test]
fn names_are_taken_letter_for_letter_with_a_notice_for_near_twins() {
    for twins in [["a", " a"], ["Pump", "pump"], ["caf\u{e9}", "cafe\u{301}"]] {
        let run = import(&lockstep(&twins, 2, Some(0)));
        assert_eq!(run.trace.names.participant_names().collect::<Vec<_>>(), twins);
        assert_says(&notices(&run), &["differ only in"]);
    }
    assert_says(&notices(&import(r#"{"ev":"grant","t":1}"#)), &["1 line has no `who`"]);
    assert_says(&import_run(&lockstep(&[&"x".repeat(1025)], 1, None), None).err().unwrap(), &["1,024 bytes"]);
}

#[test]
fn an_array_reads_as_its_lines_do() {
    let lines = sample("faults/input-waits-for-step.jsonl");
    let objects: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let spread: String = objects.iter().map(|object| format!("{object:#}\n")).collect();
    for text in [json!(objects).to_string(), format!("{:#}", json!(objects)), spread] {
        assert_eq!(import(&text).report(), import(&lines).report());
        assert_says(&notices(&import(&text[..text.len() - 20])), &["cut off"]);
    }
}

fn step_line() -> impl Strategy<Value = String> {
    let number = prop_oneof![8 => "[1-9][0-9]{0,18}", 1 => "0|null|-3|2\\.5e9|[1-9][0-9]{19}"];
    let name = prop_oneof![8 => "[abé ]{0,12}", 1 => Just("a\\\"b".to_owned())].prop_map(|name| format!("\"{name}\""));
    let field = prop_oneof![("t|t|wall|start", number), ("who|who|from", name)];
    ("request|grant|call|return|leave", proptest::collection::vec(field, 0..5), " ?").prop_map(|(ev, fields, space)| {
        let fields: String = fields.iter().map(|(key, value)| format!(",{space}\"{key}\":{space}{value}")).collect();
        format!("{{\"ev\":{space}\"{ev}\"{fields}}}\n")
    })
}

proptest! {
    #![proptest_config(crate::generate::config(200))]

    /// A space before a colon keeps a line from every short cut.
    #[test]
    fn the_quick_parsers_agree_with_serde(lines in proptest::collection::vec(step_line(), 1..12)) {
        let text = format!("{{\"ev\":\"join\",\"who\":\"a\"}}\n{}", lines.concat());
        let [quick, slow] = [text.clone(), text.replace("\"ev\":", "\"ev\" :")].map(|text| import(&text).trace);
        prop_assert_eq!(quick.iter().collect::<Vec<_>>(), slow.iter().collect::<Vec<_>>());
        prop_assert_eq!(quick.origin.unread.count, slow.origin.unread.count);
        prop_assert!(quick.names.participants().all(|lane| quick.names.lane(lane) == slow.names.lane(lane)));
    }
}
