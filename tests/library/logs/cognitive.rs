use super::*;
use serde_json::json;

/// Each bar's name, start and end.
fn bars(run: &Run) -> Vec<(&str, [i64; 2])> {
    records(run, Kind::Phase)
        .iter()
        .map(|phase| (run.trace.names.word(phase.name), [phase.value, phase.sim.0]))
        .collect()
}

fn spans(run: &Run, name: &str) -> Vec<[i64; 2]> {
    bars(run).into_iter().filter(|(bar, _)| *bar == name).map(|(_, span)| span).collect()
}

#[test]
fn pyactr_gives_its_events_and_bars() {
    let (name, truth) = truths("pyactr").remove(0);
    let run = import(&sample(&name));
    let events = records(&run, Kind::Event);
    for (lane, count) in truth["events_by_lane"].as_object().unwrap() {
        assert_eq!(whose(&run, &events).iter().filter(|own| *own == lane).count(), *count, "{lane}");
    }
    assert_eq!((json!(events.len()), json!(run.report().sim_ns)), (truth["events"].clone(), truth["last_ns"].clone()));
    let phases = ["preparation", "initiation", "execution", "retrieval"];
    for (bar, key) in phases.into_iter().zip(["preparation_ns", "initiation_ns", "execution_ns", "retrievals_ns"]) {
        assert_eq!(json!(spans(&run, bar)), truth[key], "{bar}");
    }
    let productions = bars(&run).into_iter().filter(|(bar, _)| !phases.contains(bar));
    assert_eq!(productions.map(|(name, ns)| json!({"name": name, "ns": ns})).collect::<Value>(), truth["productions"]);
    let presses = events.iter().filter_map(|event| {
        Some(json!({"key": run.trace.names.word(event.name).strip_prefix("KEY PRESSED: ")?, "ns": event.sim}))
    });
    assert_eq!(presses.collect::<Value>(), truth["key_presses"]);
    assert_eq!(import(&sample(&name).repeat(2)).trace.origin.run, Some((1, 2)));
}

#[test]
fn actions_in_json_lines_give_the_same_bars() {
    let printed = import(&sample("pyactr/typing.txt"));
    let line = |event: &Record| {
        let (who, name) = (printed.trace.names.lane(event.lane), printed.trace.names.word(event.name));
        json!({"ev": "actr", "who": who, "name": name, "t": event.sim}).to_string() + "\n"
    };
    assert_eq!(bars(&import(&records(&printed, Kind::Event).iter().map(line).collect::<String>())), bars(&printed));
}

#[test]
fn a_prepared_movement_is_initiated_only_when_it_is_executed() {
    let run = import(
        "0.050 MOTOR PREPARE PUNCH\n0.200 MOTOR PREPARATION-COMPLETE\n0.900 MOTOR PECK\n1.000 MOTOR PREPARATION-COMPLETE\n\
         1.050 MOTOR INITIATION-COMPLETE\n1.300 MOTOR FINISH-MOVEMENT\n2.000 MOTOR PREPARE PUNCH\n\
         2.150 MOTOR PREPARATION-COMPLETE\n3.000 MOTOR EXECUTE\n3.050 MOTOR INITIATION-COMPLETE\n",
    );
    assert_eq!(spans(&run, "initiation"), [[1000 * MS, 1050 * MS], [3000 * MS, 3050 * MS]]);
}

#[test]
fn a_model_may_be_named_like_a_module() {
    let run = import(
        "0.000 MOTOR PROCEDURAL CONFLICT-RESOLUTION\n0.050 MOTOR PROCEDURAL PRODUCTION-FIRED GO\n0.050 MOTOR HOMEMADE DOES THIS\n0.050 B MOTOR PUNCH\n",
    );
    assert_eq!(whose(&run, &records(&run, Kind::Event))[1..], ["MOTOR/PROCEDURAL", "MOTOR/HOMEMADE", "B/MOTOR"]);
    assert_eq!(&*run.trace.names.groups(run.trace.last().unwrap().lane)[0], "B");
}

#[test]
fn a_bar_longer_than_what_is_held_is_still_whole() {
    let between = "0.100 PROCEDURAL CONFLICT-RESOLUTION\n".repeat(5_000);
    let run = import(&format!("0.050 DECLARATIVE START-RETRIEVAL\n{between}0.700 DECLARATIVE RETRIEVAL-FAILURE\n"));
    assert_eq!(bars(&run), [("retrieval", [50 * MS, 700 * MS])]);
}
