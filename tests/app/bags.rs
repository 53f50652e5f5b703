//! ROS 2 bags in SQLite, written by SQLite itself.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

fn write_bag(styles: &str) -> Folder {
    let (folder, mut python) = (Folder::new(), Command::new("python3"));
    python.arg(project_file("tests/programs/write_bag.py")).arg(folder.path("bag")).args(styles.split_whitespace());
    assert!(python.status().unwrap().success());
    folder
}

fn topics(report: &Value) -> Value {
    let topic = |one: &Value| json!([one["name"], one["events"], one["median_age_ns"]]);
    report["participants"].as_array().unwrap().iter().map(topic).collect()
}

#[test]
fn every_style_of_bag_gives_the_same_run() {
    for styles in ["", "defined", "compressed", "split", "trimmed", "killed", "small-pages compressed trimmed"] {
        let folder = write_bag(styles);
        let report = folder.json("report bag --fail-on warning", 0);
        assert_eq!(topics(&report), json!([["/image", 100, 20 * MS], ["/grip", 100, 10 * MS]]), "{styles}");
        assert_eq!([&report["sim_ns"], &report["real_time_factor"]], [&json!(10_000 * MS), &json!(0.5)], "{styles}");
        let notices = report["notices"].to_string();
        assert_says(&notices, &["left out: /cmd_vel, /job and /parameter_events."]);
        assert!(notices.contains("have a header: /grip.") == (styles != "defined") && !notices.contains("damaged"));
        if styles != "split" {
            assert_eq!(folder.json("report bag/bag_0.db3", 0), report, "{styles}");
        }
    }
}

#[test]
fn a_topic_on_calendar_time_is_found_with_no_definition_of_its_type() {
    let report = write_bag("calendar").json("report bag", 0);
    assert_eq!(finding(&report, "clock-jump")["title"], "/image runs on calendar time");
}

#[test]
fn a_bag_logged_in_simulated_time_claims_no_speed() {
    let report = write_bag("sim-time").json("report bag", 0);
    assert_eq!([&report["wall_ns"], &report["real_time_factor"]], [&Value::Null; 2]);
    assert_eq!(topics(&report), json!([["/image", 100, 20 * MS], ["/grip", 100, 10 * MS]]));
    assert_says(&report["notices"].to_string(), &["--use-sim-time"]);
}

#[test]
fn a_database_that_is_cut_or_damaged_opens_with_a_notice_or_is_refused() {
    let whole = std::fs::read(write_bag("small-pages").path("bag/bag_0.db3")).unwrap();
    let open = |bytes: &[u8]| match clockscope_formats::open(bytes, None) {
        Ok(clockscope_formats::Opened::Log(trace)) => Some((trace.len(), trace.origin.notices.concat())),
        _ => None,
    };
    let (records, notices) = open(&whole[..whole.len() * 3 / 4]).unwrap();
    assert!(notices.contains("damaged") && (500..open(&whole).unwrap().0).contains(&records));
    // A page that is its own last child.
    let mut circular = whole.clone();
    for (page, number) in circular.chunks_mut(512).zip(1_u32..).filter(|(page, number)| page[0] == 5 && *number > 99) {
        page[8..12].copy_from_slice(&number.to_be_bytes());
    }
    assert_says(&open(&circular).unwrap().1, &["damaged"]);
    let opened = (1..40).filter_map(|seed| {
        let mut bytes = whole.clone();
        bytes.iter_mut().skip(100 + seed).step_by(509 * seed).for_each(|byte| *byte = byte.wrapping_mul(31) ^ 0x85);
        open(&bytes)
    });
    assert!(opened.count() > 20);
}
