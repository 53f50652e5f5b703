use super::*;
use clockscope_trace::Traits;

fn helics(name: &str) -> Run {
    import(&sample(&format!("helics/{name}.txt")))
}

#[test]
fn each_federate_joins_initializes_and_leaves() {
    for name in ["slow-sink", "tie", "off-path", "slow-init", "realtime", "overhead", "iterating", "end-of-time"] {
        let run = helics(name);
        assert!(run.trace.traits().contains(Traits::SLEEPS_IN_STEPS));
        for lane in run.trace.names.participants() {
            let own: Vec<_> = run.trace.iter().filter(|record| record.lane == lane).collect();
            assert_eq!((own[0].kind, own[1].kind), (Kind::Join, Kind::Grant), "{name}");
            assert!(own[1].wall.0 <= 5 * MS, "{name}");
            assert_eq!(own[1].flags, Flags::INITIAL | Flags::INFERRED, "{name}");
            assert!(own.last().is_some_and(|last| last.kind == Kind::Leave && !last.is(Flags::FAILED)), "{name}");
        }
        assert!(flagged(&run, Flags::JUMP).is_empty() && run.trace.iter().all(|record| record.sim.0 <= 120_000 * MS));
    }
}

#[test]
fn wall_time_agrees_with_the_federates_own_measure() {
    for (name, truth) in truths("helics").into_iter().filter(|(_, truth)| truth["wall_ns"].is_i64()) {
        let measured = truth["wall_ns"].as_i64().unwrap() + truth["init_ns"].as_i64().unwrap();
        let wall = import(&sample(&name)).trace.last().unwrap().wall.0;
        assert!((wall - measured).abs() < 3 * MS, "{name}: {wall} against {measured}");
    }
}

#[test]
fn in_a_run_that_hung_nobody_is_taken_to_have_left() {
    for name in ["hang", "crash", "deadlock", "never-enters"] {
        assert_eq!(records(&helics(name), Kind::Leave), [], "{name}");
    }
    let run = helics("never-enters");
    let network = run.trace.names.find_lane("network").unwrap();
    let kinds: Vec<_> = run.trace.iter().filter(|record| record.lane == network).map(|record| record.kind).collect();
    assert_eq!(kinds, [Kind::Join, Kind::Grant]);
}

#[test]
fn an_error_is_a_death_with_its_message() {
    let run = helics("local-error");
    let leaves = records(&run, Kind::Leave);
    assert_eq!((whose(&run, &leaves), leaves[0].flags), (vec!["tank"], Flags::FAILED));
    assert_eq!(run.trace.names.word(leaves[0].note), "HELICS reported an error: boom");
}

#[test]
fn an_exit_after_disconnecting_is_no_grant() {
    let clean = sample("helics/tie.txt");
    let late = "<PROFILING>grid[131072](disconnected)HELICS CODE EXIT<688151256226>[t=30]</PROFILING>\n";
    let (run, clean) = (import(&format!("{clean}{late}")), import(&clean));
    assert_eq!(
        (records(&run, Kind::Grant).len(), records(&run, Kind::Leave).len()),
        (records(&clean, Kind::Grant).len(), 3)
    );
}

#[test]
fn appended_runs_stay_apart() {
    let appended = sample("helics/appended.txt");
    for number in [1, 2] {
        let run = import_run(&appended, Some(number)).unwrap();
        assert_eq!((run.trace.origin.run, records(&run, Kind::Grant).len()), (Some((number, 2)), 3 * 7));
    }
    let other_names = import_run(&(sample("helics/hang.txt") + &sample("helics/tie.txt")), Some(2)).unwrap();
    assert!(other_names.trace.iter().eq(helics("tie").trace.iter()));
}

#[test]
fn federates_that_have_no_ids_yet_are_one_run() {
    let unnumbered = |log: String, id| log.replace(&format!("[{id}](created)"), "[-2010000000](created)");
    let run = import(&(131_072..131_075).fold(sample("helics/tie.txt"), unnumbered));
    assert!(run.trace.origin.run.is_none() && run.trace.iter().eq(helics("tie").trace.iter()));
}

#[test]
fn markers_align_a_federate_on_another_machine() {
    let moved = |line: &str| if line.contains(">meter[") { line.replacen("<68", "<468", 1) } else { line.to_owned() };
    let run = import(&sample("helics/tie.txt").lines().map(moved).collect::<Vec<_>>().join("\n"));
    assert_says(&notices(&run), &["2 machines"]);
    let (wall, clean) = (run.trace.last().unwrap().wall, helics("tie").trace.last().unwrap().wall);
    assert!((wall - clean).0.abs() < MS / 10 && records(&run, Kind::Leave).len() == 3);
}

#[test]
fn markers_alone_open_and_say_so() {
    let run = import(&sample("helics/hang.txt").lines().take(2).collect::<Vec<_>>().join("\n"));
    assert_eq!((records(&run, Kind::Join).len(), records(&run, Kind::Grant).len()), (2, 0));
    assert_says(&notices(&run), &["never connected"]);
}
