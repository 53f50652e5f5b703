use super::*;
use clockscope_trace::Lane;
use serde_json::json;

#[test]
fn each_bag_gives_its_topics_stamps_and_jumps() {
    for (name, truth) in truths("ros2") {
        let run = import_bytes(&sample_bytes(&name));
        let zero = truth["first_log_time_ns"].as_i64().unwrap();
        for (topic, expected) in truth["topics"].as_object().unwrap() {
            let lane = run.trace.names.find_lane(topic).unwrap_or(Lane::CLOCK);
            let stamp = |record: Record| if lane == Lane::CLOCK { record.stated().0 } else { record.value };
            let stamps: Vec<_> = run.trace.iter().skip(1).filter(|record| record.lane == lane).map(stamp).collect();
            let wanted = json!([expected["messages"], expected["first_stamp_ns"], expected["last_stamp_ns"]]);
            assert_eq!(json!([stamps.len(), stamps[0], stamps.last()]), wanted, "{name} {topic}");
        }
        let jump =
            |jump: &Record| json!({"log_time_ns": zero + jump.wall.0, "from_ns": jump.sim, "to_ns": jump.stated()});
        assert_eq!(flagged(&run, Flags::JUMP).iter().map(jump).collect::<Value>(), truth["jumps"], "{name}");
        let mut dated = whose(&run, &flagged(&run, Flags::DISPLACED));
        dated.retain(|lane| *lane != "clock");
        dated.dedup();
        assert_eq!(json!(dated), truth["calendar_stamped_topics"], "{name}");
        let report = run.report();
        assert_eq!(json!(report.sim_ns), truth["last_clock_ns"]);
        assert_eq!(json!(report.sim_ns as f64 / report.wall_ns.unwrap() as f64), truth["real_time_factor"]);
        assert_eq!((run.trace.origin.run, notices(&run)), (None, String::new()));
    }
}

#[test]
fn a_bag_cut_anywhere_keeps_what_came_before() {
    for (name, _) in truths("ros2") {
        let (bytes, mut kept) = (sample_bytes(&name), 0);
        for cut in (100..bytes.len() - 40).step_by(97) {
            match read_log(LogFile::new(&bytes[..cut], None)) {
                Ok(trace) => {
                    assert!(trace.len() >= kept, "{name} at {cut}");
                    assert_says(&trace.origin.notices.concat(), &["cut short"]);
                    kept = trace.len();
                }
                Err(error) => assert!(kept == 0 && error.to_string().contains("cut short"), "{name} at {cut}: {error}"),
            }
        }
        assert_eq!(kept, import_bytes(&bytes).trace.len());
    }
}

#[test]
fn a_damaged_chunk_costs_only_itself() {
    let mut bytes = sample_bytes("ros2/wall-stamps.mcap");
    let middle = bytes.windows(4).enumerate().filter(|(_, bytes)| bytes == b"\0\x01\0\0").nth(130).unwrap().0;
    bytes[middle + 5] ^= 0xff;
    let run = import_bytes(&bytes);
    assert_says(&notices(&run), &["damaged: 1 part"]);
    assert!((60..170).contains(&run.trace.len()));
}

#[test]
fn a_part_that_is_cut_short_does_not_spoil_the_next() {
    let bytes = sample_bytes("ros2/healthy.mcap");
    let parts = [bytes[..20].to_vec(), bytes.clone()].map(|part| Ok(std::io::Cursor::new(part)));
    let trace = read_log(LogFile::in_parts(parts.into_iter(), None)).unwrap();
    assert!(trace.iter().eq(import_bytes(&bytes).trace.iter()));
}

/// A bag of nothing but `/clock`: each tick's value, log time and publish time, in ms.
fn clock_bag(ticks: impl Iterator<Item = [i64; 3]>) -> Run {
    let text = |text: &str| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    let record = |opcode, body: Vec<u8>| [vec![opcode], (body.len() as u64).to_le_bytes().to_vec(), body].concat();
    let mut bytes = b"\x89MCAP0\r\n".to_vec();
    bytes.extend(record(3, [vec![1, 0], text("rosgraph_msgs/msg/Clock"), text("ros2msg"), text("")].concat()));
    bytes.extend(record(4, [vec![1, 0, 1, 0], text("/clock"), text("cdr"), text("")].concat()));
    for [value, logged, published] in ticks {
        let times = [logged, published].map(|time| (time * MS).to_le_bytes()).concat();
        let stamp = [value / 1000, value % 1000 * MS].map(|part| (part as u32).to_le_bytes()).concat();
        bytes.extend(record(5, [vec![1, 0, 0, 0, 0, 0], times, vec![0, 1, 0, 0], stamp].concat()));
    }
    import_bytes(&[bytes, record(2, Vec::new())].concat())
}

#[test]
fn log_times_that_are_simulated_are_not_taken_for_wall_time() {
    const DATE: i64 = 1_790_000_000_000;
    let ticks = || (1..200).map(|tick| tick * 10);
    // The recorder's own clock may have heard a tick, or not yet, or a later one too.
    for lag in [0, 10, -10] {
        let from_jazzy = clock_bag(ticks().map(|now| [now, now - lag, DATE + 2 * now]));
        let earlier = clock_bag(ticks().map(|now| [now, now - lag, now - lag]));
        assert_eq!([&from_jazzy, &earlier].map(|run| run.report().real_time_factor), [Some(0.5), None]);
        assert_says(&(notices(&from_jazzy) + &notices(&earlier)), &["was published", "no wall time"]);
    }
    let stale = clock_bag(ticks().map(|now| [if now == 900 { 500 } else { now }; 3]));
    assert_eq!(flagged(&stale, Flags::JUMP).len(), 1);
    // A machine with no calendar counts from its start.
    let uptime = clock_bag(ticks().map(|now| [now, 2 * now + 3, 0]));
    assert_eq!((uptime.report().real_time_factor, notices(&uptime)), (Some(0.5), String::new()));
}
