use super::*;

fn numbers(list: &Value) -> Vec<i64> {
    list.as_array().unwrap().iter().map(|number| number.as_i64().unwrap()).collect()
}

#[test]
fn every_log_gives_the_events_that_its_program_saw() {
    for (name, truth) in truths("ns3").into_iter().filter(|(name, _)| name != "ns3/cancelled.log") {
        for (truth, number) in truth["each_run"].as_array().unwrap().iter().zip(1..) {
            let run = import_run(&sample(&name), Some(number)).unwrap();
            let events = records(&run, Kind::Event);
            let times: Vec<_> = events.iter().map(|event| event.sim.0).collect();
            assert_eq!(times, numbers(&truth["executed_at_ns"]), "{name}");
            for (lane, count) in truth["executed_by_lane"].as_object().unwrap() {
                assert_eq!(whose(&run, &events).iter().filter(|own| *own == lane).count(), *count, "{name}, {lane}");
            }
            let uid = |cancel: &Record| run.trace.names.word(cancel.name)[4..].parse().unwrap();
            let mut dropped: Vec<i64> = records(&run, Kind::Cancel).iter().map(uid).collect();
            let mut expected = [numbers(&truth["cancelled_uids"]), numbers(&truth["removed_uids"])].concat();
            dropped.sort();
            expected.sort();
            assert_eq!(dropped, expected, "{name}");
            assert_eq!(records(&run, Kind::Schedule).len(), truth["scheduled"], "{name}");
            assert_eq!(*advances(&run).last().unwrap(), truth["clock_at_end_ns"], "{name}");
            assert_eq!(run.trace.origin.unread.lines, [], "{name}");
        }
    }
}

#[test]
fn what_a_log_cannot_tell_is_said() {
    let said = |name: &str| notices(&import(&sample(&format!("ns3/{name}.log"))));
    assert_says(&said("cancelled"), &["cannot tell", "EventImpl"]);
    assert_says(&said("no-prefix"), &["nanoseconds are assumed"]);
    assert_eq!(said("cancelled-eventimpl"), "");
    assert!(!said("resolution-ms").contains("assumed"));
}

#[test]
fn runs_are_counted() {
    assert_eq!(import(&sample("ns3/two-runs.log")).trace.origin.run, Some((1, 2)));
    assert_says(&import_run(&sample("ns3/heap.log"), Some(2)).err().unwrap(), &["1 run", "no run 2"]);
}
