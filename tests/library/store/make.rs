use crate::support::*;
use clockscope_engine::Input;
use clockscope_formats::session::{self, RunToSave};
#[test]
fn make_samples() {
    let original = run(&example("key-press"), &[]);
    let (mut engine, trace) = begin(&example("key-press"), &setup(&[]));
    take_steps(&mut engine, 300);
    engine.apply(engine.wall(), Input::Change("answer=3ms".parse().unwrap())).unwrap();
    let fork = finish(engine, trace);
    let runs = [RunToSave { name: "Original", parent: None, view: Some("(cursor: 12)"), recording: &original.trace },
      RunToSave { name: "answer = 3 ms", parent: Some(0), view: None, recording: &fork.trace }];
    session::write(std::fs::File::create(path("tests/sessions/format-2.clockscope")).unwrap(), &runs, 1, Some("(compared:Some(0))"), |_| Ok(())).unwrap();
    let log = import(r#"{"ev":"join","who":"plant","groups":["rig"],"wall_s":0}
{"ev":"call","who":"plant","from":"driver","t_s":0.5,"wall_s":1,"solver":"rk4"}
{"ev":"return","who":"plant","t_s":0.5,"wall_s":3}
{"ev":"depends","who":"driver","on":"plant","wall_s":3}
{"ev":"stack","who":"driver","text":"in step()","wall_s":9}
not a line of JSON
"#);
    std::fs::write(path("tests/sessions/format-2-log.clockscope"), session_bytes(&log.trace)).unwrap();
    for r in [&original, &fork, &log] { println!("{} {} {:?} {:?}", r.trace.len(), r.report().fingerprint, r.trace.inputs.iter().collect::<Vec<_>>(), r.trace.common_with(&original.trace)); }
    for r in log.trace.iter() { println!("{r:?}"); }
    println!("{:?} {:?} {:?}", log.trace.origin, log.trace.names.since(&mut Default::default()), log.trace.side.fields_in(0..99).collect::<Vec<_>>());
}
