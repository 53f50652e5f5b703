//! A finding names the real cause, with the real numbers, and only remedies that work.

use clockscope_core::{FindingKind, Severity, Simulation};

use crate::support::*;

const REAL_TIME: &str = r#"until: "1s", clock: RealTime(),"#;
const OWNED: &str = r#"until: "1s", clock: Owned("o"),"#;

/// A participant that steps every 100 ms.
fn stepping(name: &str, fields: &str, actions: &str) -> String {
    format!(r#"(name: "{name}", {fields} every: {{"s": "100ms"}}, on: {{"s": [{actions}], "m": []}}),"#)
}

#[track_caller]
fn says(fields: &str, cast: &[String], kind: FindingKind, parts: &[&str]) -> String {
    let text = finding(&run(&scenario(fields, &cast.concat()), &[]), kind).text;
    assert_says(&text, parts);
    text
}

#[test]
fn an_owner_that_ran_to_the_end_is_not_called_idle() {
    let cast = [stepping("o", "", ""), stepping("f", "", "Hang"), stepping("g", "", "")];
    let findings = run(&scenario(OWNED, &cast.concat()), &[]).report().findings;
    let stalls: Vec<_> = findings.iter().filter(|finding| finding.kind == FindingKind::Stall).collect();
    assert_eq!((stalls.len(), &stalls[0].who), (1, &vec!["f".to_owned()]));
    assert_says(&stalls[0].text, &["o went on without it"]);

    let cast = [stepping("o", "", ""), stepping("f", "", r#"Await(from: "o", message: "m")"#)];
    says(OWNED, &cast, FindingKind::Stall, &["Have o send it"]);
}

#[test]
fn equal_rates_are_healthy_however_they_round() {
    for rate in ["10Hz", "30Hz", "60Hz", "7Hz"] {
        let cast = [stepping("a", r#"cost: "1ms","#, r#"Send(to: "b", message: "m")"#), stepping("b", "", "")];
        let report = run(&scenario(r#"until: "1s","#, &cast.concat().replace("100ms", rate)), &[]).report();
        assert!(report.findings.iter().all(|finding| finding.severity == Severity::Note), "{rate}");
    }
}

#[test]
fn a_message_sent_at_a_later_simulated_time_is_no_race() {
    let sender = r#"(name: "b", start: [Schedule("s", "450ms")], on: {"s": [Send(to: "a", message: "m")]})"#;
    let cast = [stepping("a", "", r#"Require(from: "b", message: "m")"#), sender.to_owned()];
    assert!(!says(r#"until: "1s","#, &cast, FindingKind::Missing, &["first sends it at 450 ms"]).contains("Strict"));
}

#[test]
fn a_follower_that_cannot_keep_up_is_told_so() {
    for (follower, cause) in [(r#"cost: "35ms","#, "35 ms a step"), (r#"latency: "17ms","#, "34 ms is its link")] {
        let cast = [stepping("o", r#"cost: "10ms","#, ""), stepping("f", follower, "")];
        says(OWNED, &cast, FindingKind::LateFollower, &["cannot keep up", cause]);
    }
}

#[test]
fn a_slow_link_is_not_taken_for_slow_answers() {
    let asker = stepping("model", "strict: true,", r#"Ask(to: "k", phase: "p", planned: "50ms")"#);
    for (peer, remedy) in [
        (r#"answer: "1ms", latency: "70ms""#, "A shorter link to k"),
        (r#"answer: "140ms", latency: "1ms""#, "Quicker answers"),
    ] {
        says(REAL_TIME, &[asker.clone(), format!(r#"(name: "k", {peer})"#)], FindingKind::Lag, &[remedy]);
    }
}

#[test]
fn a_late_joiner_or_a_hung_peer_is_named_as_the_cause() {
    let late = stepping("b", r#"joins_at: "450ms", wake_on_message: true,"#, "");
    let sender = stepping("a", "", r#"Send(to: "b", message: "m")"#);
    says(REAL_TIME, &[sender, late.clone()], FindingKind::StaleMessage, &["waited for b to join"]);
    let asker = stepping("o", r#"cost: "1ms","#, r#"Ask(to: "b", phase: "p", planned: "50ms")"#);
    says(REAL_TIME, &[asker.clone(), late], FindingKind::Drift, &["b joined only after 450 ms"]);
    says(OWNED, &[asker, r#"(name: "b", start: [Hang])"#.to_owned()], FindingKind::Drift, &["b is hung"]);
}

#[test]
fn a_steps_length_is_given_as_it_was_written() {
    let spiky =
        stepping("spiky", r#"start: [Schedule("gc", "500ms")],"#, "").replace(r#""m": []"#, r#""gc": [Work("300ms")]"#);
    says(
        REAL_TIME,
        &[stepping("steady", r#"cost: "40ms","#, ""), spiky],
        FindingKind::Lag,
        &["step at 500 ms takes 300 ms"],
    );
    says(
        REAL_TIME,
        &[stepping("a", r#"start: [Work("150ms")], cost: "20ms","#, "")],
        FindingKind::Lag,
        &["step at 0 ms takes 170 ms"],
    );
    says(REAL_TIME, &[stepping("a", "", r#"Work("130ms")"#)], FindingKind::Lag, &["130 ms a step"]);
    let limited = r#"until: "1s", clock: RealTime(hard_limit: "20ms"),"#;
    says(limited, &[stepping("a", r#"latency: "30ms","#, "")], FindingKind::Lag, &["60 ms is its link"]);
}

#[test]
fn a_traced_program_that_finishes_early_is_not_at_work_for_ever() {
    let steps = |who: &str, count: i64| -> String {
        let line = |ev: &str, step: i64, wall: i64| {
            format!("{{\"ev\":\"{ev}\",\"who\":\"{who}\",\"t\":{step},\"wall\":{wall}}}\n")
        };
        (1..=count).map(|step| line("request", step, step * 100) + &line("grant", step, step * 100 + 70)).collect()
    };
    let whole = steps("sumo", 10) + &steps("carla", 5);
    assert_eq!(import(&whole).report().participants[1].busy_ns, Some(4 * 30));
    let left_waiting = whole + "{\"ev\":\"request\",\"who\":\"sumo\",\"t\":11,\"wall\":1100}\n";
    assert_eq!(finding(&import(&left_waiting), FindingKind::Stall).who, ["carla"]);
}

#[test]
fn slips_of_the_hand_at_either_end_of_a_file_are_put_in_plain_words() {
    for (text, part) in
        [("# Mine\n(participants: [])", "starts with //"), ("(participants: []\n", "brackets are closed")]
    {
        assert_says(&Simulation::new(text).unwrap_err().message, &[part]);
    }
}

#[test]
fn a_quicker_answer_is_advised_only_where_one_could_be_in_time() {
    assert_says(
        &finding(&run(&example("key-press"), &[]), FindingKind::Drift).text,
        &["A quicker answer would not help"],
    );
    assert_eq!(run(&example("key-press"), &["answer=0"]).report().participants[0].drift_ns, 350 * MS);
    let cast = [
        stepping("a", r#"cost: "1ms","#, r#"Ask(to: "b", phase: "p", planned: "50ms")"#),
        r#"(name: "b", answer: "1500us")"#.to_owned(),
    ];
    says(r#"until: "1s","#, &cast, FindingKind::Drift, &["A quicker answer or"]);
}
