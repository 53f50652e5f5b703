//! FMUs, HELICS and MuJoCo, under masters in C.

use super::*;

fn tanks() -> Option<(Folder, &'static str)> {
    let folder = Folder::new();
    for (fmu, sleep) in [("fast", 0), ("slow", 100)] {
        let library = format!(
            "gcc -shared -fPIC -DSLEEP_MS={sleep} $PROGRAMS/compiled/fmu_tank.c -o {fmu}/binaries/linux64/tank.so"
        );
        let description = format!("cp $PROGRAMS/compiled/fmu_tank.xml {fmu}/modelDescription.xml");
        build(&folder, "gcc", &format!("mkdir -p {fmu}/binaries/linux64 && {library} && {description}"))?;
    }
    build(&folder, "gcc", "gcc -std=gnu17 $PROGRAMS/compiled/fmi_master.c -ldl -o master")?;
    Some((folder, "./master fast/binaries/linux64/tank.so slow/binaries/linux64/tank.so"))
}

#[test]
fn each_fmu_has_its_steps_its_variables_and_its_early_return() {
    let Some((folder, master)) = tanks() else { return };
    let run = record_unchanged(&folder, "", master);
    assert_eq!(run.lanes(), ["lower", "master", "upper", "valve"]);
    assert_eq!(run.times("return", "lower"), [100, 200, 300, 400, 500]);
    assert_eq!(run.times("return", "valve"), [100, 200, 250, 350, 450]);
    run.assert_blames("bottleneck", "lower");
    let session = run.lines.iter().map(Value::to_string).collect::<String>();
    assert_says(&session, &["upper.level", "lower.inflow"]);
}

#[test]
fn an_fmu_is_delayed_at_the_gate() {
    let Some((folder, master)) = tanks() else { return };
    let run = record_unchanged(&folder, "--delay upper=300ms", master);
    assert_eq!(run.spans("upper", "call", "return").iter().filter(|length| **length >= 299).count(), 5);
}

#[test]
fn federates_have_their_requests_values_messages_and_dependencies() {
    let folder = Folder::new();
    let compile = format!("{SITE}; gcc $PROGRAMS/compiled/helics_pair.c {WITH_HELICS} -o pair");
    let Some(()) = build(&folder, "gcc, and Python with helics", &compile) else { return };
    let run = record_unchanged(&folder, "", "./pair");
    assert_eq!(run.lanes(), ["grid", "house"]);
    assert_eq!(run.times("request", "house"), [0, 1000, 2000, 3000, 4000]);
    assert_eq!(run.times("grant", "house"), [0, 1000, 2000, 3000, 4000]);
    assert_eq!(run.depends("house"), ["grid"]);
    let volts = Vec::from_iter(run.of_kind("read", "house").map(|read| run.cause_of(read)["data"].as_f64()));
    assert_eq!(volts, [231.0, 232.0, 233.0, 234.0].map(Some));
    run.assert_blames("bottleneck", "grid");

    let run = record_unchanged(&folder, "--strict on", "./pair mail");
    let mail: Vec<_> = run.of_kind("recv", "house").filter(|line| line["name"] == "outbox").collect();
    assert_eq!(
        mail.iter().map(|line| run.cause_of(line)).collect::<Vec<_>>(),
        Vec::from_iter(run.of_kind("send", "grid").filter(|line| line["name"] == "outbox"))
    );
    assert_eq!(mail.len(), 4);
}

#[test]
fn a_summed_input_reads_each_publication_and_a_grant_that_overflows_is_the_end_of_time() {
    let folder = Folder::new();
    let compile = format!("{SITE}; gcc $PROGRAMS/compiled/helics_meter.c {WITH_HELICS} -o meter");
    let Some(()) = build(&folder, "gcc, and Python with helics", &compile) else { return };
    let run = record_unchanged(&folder, "", "./meter");
    run.assert_healthy();
    for name in ["east/watts", "south/watts"] {
        let row = run.report["connections"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
        assert_eq!((&row["to"], &row["sent"], &row["read"]), (&"meter".into(), &3.into(), &3.into()), "{row}");
    }
    assert_eq!(run.times("grant", "meter"), [0, 60_000, 120_000, 180_000, 240_000]);
}

#[test]
fn a_hang_with_no_stack_to_read_still_has_its_length() {
    let Some((folder, master)) = tanks() else { return };
    let stuck = "gcc -shared -fPIC -DSLEEP_MS=3600000 $PROGRAMS/compiled/fmu_tank.c -o slow/binaries/linux64/tank.so";
    build(&folder, "gcc", stuck).unwrap();
    let run = record(&folder, &format!("--stall-after 1s -- {master}"), 1);
    run.assert_blames("stall", "lower");
    assert!(run.report["wall_ns"].as_i64().unwrap() > 1_000 * MS, "{:#}", run.report);
}

#[test]
fn a_federate_that_asks_on_after_the_end_of_time_is_a_livelock() {
    let folder = Folder::new();
    let compile = format!("{SITE}; gcc $PROGRAMS/compiled/helics_endless.c {WITH_HELICS} -o listener");
    let Some(()) = build(&folder, "gcc, and Python with helics", &compile) else { return };
    let run = record(&folder, "--stall-after 1s -- ./listener", 1);
    assert_eq!((run.lanes(), &run.report["sim_ns"]), (vec!["listener"], &(4_000 * MS).into()));
    assert_eq!(finding(&run.report, "livelock")["title"], "listener goes on asking after the end of time");
}

#[test]
fn mujoco_has_its_models_name_and_its_episodes_but_not_its_compilers_steps() {
    let folder = Folder::new();
    let paths = "-I$SITE/mujoco/include $SITE/mujoco/libmujoco.so.* -Wl,-rpath,$SITE/mujoco";
    let compile = format!("{SITE}; gcc $PROGRAMS/compiled/mujoco_ball.c {paths} -o ball");
    let Some(()) = build(&folder, "gcc, and Python with mujoco", &compile) else { return };
    let run = record_unchanged(&folder, "", "./ball");
    assert_eq!(run.lanes(), ["ball", "ball (program)"]);
    assert_eq!(run.times("return", "ball"), Vec::from_iter((1..=100).map(|step| 2 * step)));
    run.assert_healthy_but_for(&["Time started again."]);
}
