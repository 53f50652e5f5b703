//! These logs are typed, in the layouts of real ones from each version.

use super::*;

const VERSION_5: &str = r#"E # 0 t 0 m 1 ce -1 msg -1
SB v 1286 rid General-0-20260101-10:00:00-1 b 1000
MC id 1 c omnetpp::cModule t Plant n Plant cm 1
MC id 2 c omnetpp::cModule t Line pid 1 n line[0] cm 1
MC id 3 c Press t Press pid 2 n press
MC id 4 c Store t Store pid 1 n store
CC sm 3 sg 0 dm 2 dg 0
CC sm 2 sg 0 dm 4 dg 0
MB sm 1 tm 3 m initialize(0)
BS id 0 c omnetpp::cMessage n "next \"part\"" pe 0
ES t 0.25
BS id 1 c omnetpp::cMessage n jam pe 0
ES t 9
ME

E # 1 t 0.25 m 3 ce 0 msg 0
- pressing
CE id 1
BS id 0 c omnetpp::cMessage n part pe 1
SH sm 3 sg 0
SH sm 2 sg 0 pd 0.5
ES t 0.750000000001

E # 2 t 0.750000000001 m 4 ce 1 msg 0
SE e 0 c 13 m "No more events"
"#;

const VERSION_6: &str = r#"SB ov 1536 ev 2 rid General-0-20260101-10:00:00-1

E # 0 t 0 m 1 ce -1 msg -1
MC id 1 c omnetpp::cModule t Plant n Plant cm 1
MC id 2 c omnetpp::cModule t Line pid 1 n line[0] cm 1
MC id 3 c Press t Press pid 2 n press
MC id 4 c Store t Store pid 1 n store
CMB sm 1 tm 3 m initialize(0)
BS id 0 c omnetpp::cMessage n "next \"part\"" m 3 pe 0
ES id 0 sm 3 st 0 am 3 at 0.25 pe 0
BS id 1 c omnetpp::cMessage n jam m 3 pe 0
ES id 1 sm 3 st 0 am 3 at 9 pe 0
CME

E # 1 t 0.25 m 3 ce 0 msg 0
CE id 1
BS id 0 c omnetpp::cMessage n part m 3 pe 1
SD sm 3 dm 4 dg 0 pd 0.5
ES id 0 sm 3 st 0.25 am 4 at 0.750000000001 pe 1

I f 100 # 1 t 0.25
RA # 1 eei 2

E # 2 t 0.750000000001 m 4 ce 1 msg 0
SE e 0 c 13 m "No more events"
"#;

#[test]
fn both_versions_give_modules_timers_messages_and_causes() {
    for log in [VERSION_5, VERSION_6] {
        let run = import(log);
        assert_eq!([story(&run, "line[0].press"), story(&run, "store")], ["next \"part\"@250", "part@750"]);
        let last = *records(&run, Kind::Event).last().unwrap();
        let causes = std::iter::successors(Some(last), |record| Some(run.trace.get(record.cause?)));
        let kinds: Vec<_> = causes.map(|record| record.kind).collect();
        assert_eq!(kinds, [Kind::Event, Kind::Recv, Kind::Send, Kind::Event, Kind::Schedule, Kind::Other]);
        assert_eq!((records(&run, Kind::Send)[0].peer, records(&run, Kind::Cancel).len()), (last.lane, 1));
        assert_eq!((run.trace.outcome().to_string(), notices(&run)), ("finished".to_owned(), String::new()));
        assert_eq!(run.report().findings, []);
    }
}

#[test]
fn logs_joined_end_to_end_are_runs() {
    for logs in [[VERSION_5, VERSION_5], [VERSION_5, VERSION_6], [VERSION_6, VERSION_5], [VERSION_6, VERSION_6]] {
        let second = import_run(&logs.concat(), Some(2)).unwrap();
        assert!(second.trace.origin.run == Some((2, 2)) && second.trace.iter().eq(import(logs[1]).trace.iter()));
    }
}
