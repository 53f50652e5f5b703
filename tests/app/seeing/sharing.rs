//! Pictures and the report, through the command line.

use crate::support::*;

const MARKUP: &str = r#"<img src=//example.invalid/x onerror=alert(1)></svg><script>"#;

#[test]
fn the_report_has_findings_time_statistics_and_a_picture_for_each_finding() {
    let folder = Folder::new();
    folder.fetch("tests/samples/faults/rare-slow-step.jsonl");
    folder.run("export rare-slow-step.jsonl -o report.HTML", 0);
    let (html, report) = (folder.read("report.HTML"), folder.json("report rare-slow-step.jsonl", 0));
    let findings = report["findings"].as_array().unwrap();
    assert_says(&html, &["<h2>Findings", "<h2>Where the ", "<h2>Statistics", "steps of valve", " at 17.2 s"]);
    assert_says(&html, &findings.iter().map(|finding| finding["title"].as_str().unwrap()).collect::<Vec<_>>());
    assert_eq!(html.matches("<figure>").count(), findings.len() + 1);
}

#[test]
fn markup_in_names_stays_text_and_the_report_loads_nothing() {
    let folder = Folder::new();
    let log = format!(
        r#"{{"ev":"grant","who":"{MARKUP}","wall":0,"t":0}}
{{"ev":"send","who":"{MARKUP}","wall":1,"t":0,"name":"{MARKUP}","to":"b","id":1}}
{{"ev":"request","who":"{MARKUP}","wall":5000000,"t":1000}}
{{"ev":"grant","who":"b","wall":6000000,"t":1000}}
{{"ev":"recv","who":"b","wall":6000001,"name":"{MARKUP}","from":"{MARKUP}","id":1,"sent":0}}
{{"ev":"request","who":"b","wall":7000000,"t":2000}}
{{"ev":"grant","who":"{MARKUP}","wall":8000000,"t":1000}}
{{"ev":"stack","who":"{MARKUP}","wall":9000000000,"text":"{MARKUP}"}}
"#
    );
    folder.write("odd.jsonl", log);
    folder.run("export odd.jsonl -o odd.html", 0);
    let html = folder.read("odd.html");
    assert_says(&html, &["steps of &lt;img src=", "age of &lt;img src=", "<pre>&lt;img src=", "default-src 'none'"]);
    let ours = "!doctype html head meta title style body h1 h2 h3 p ul li pre article figure div span table tr th td dl dt dd \
                svg rect text circle polyline polygon";
    for tag in
        html.replace("<!-- Drawn by Clockscope -->", "").split('<').skip(1).map(|rest| rest.split('>').next().unwrap())
    {
        let name = tag.trim_start_matches('/').split([' ', '/']).next().unwrap();
        assert!(ours.split(' ').any(|known| known == name), "<{tag}>");
        assert!(!["src=", "href=", "url(", " on"].iter().any(|part| tag.contains(part)), "<{tag}>");
    }
    assert_eq!(html.matches("<svg").count(), html.matches("</svg>").count());
}

#[test]
fn a_png_is_the_figure_at_twice_its_size() {
    let folder = Folder::new();
    for output in ["k.png", "k.svg"] {
        folder.run(&format!("export example:key-press -o {output}"), 0);
    }
    let svg = folder.read("k.svg");
    assert_says(&svg, &[">A key press that outruns its actuator<", ">Drift<", ">An extension of a phase<"]);
    let image = eframe::icon_data::from_png_bytes(&std::fs::read(folder.path("k.png")).unwrap()).unwrap();
    assert!(svg.starts_with(&format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="{}""#, image.width / 2)));
    let share_in = |color: [u8; 3]| {
        image.rgba.chunks(4).filter(|pixel| pixel[..3] == color).count() as f64 * 4.0 / image.rgba.len() as f64
    };
    let (white, execution, text) = (share_in([255; 3]), share_in([0x1f, 0x80, 0x64]), share_in([0x1b, 0x1f, 0x27]));
    assert!(white > 0.7 && execution > 0.005 && text > 0.0005, "{white} {execution} {text}");
}

#[test]
fn a_twin_is_a_scenario_that_runs() {
    let folder = Folder::new();
    folder.fetch("tests/samples/multirate.txt");
    folder.run("export multirate.txt -o twin.ron", 0);
    assert_eq!(finding(&folder.json("run twin.ron", 0), "bottleneck")["who"][0], "physics");
}

#[test]
fn the_statistics_of_a_longer_run_cover_only_what_the_other_reached() {
    let folder = Folder::new();
    for (name, until) in [("short", "1s"), ("long", "3s")] {
        let lane = r#"(name: "a", cost: "1ms", every: {"e": "100ms"}, on: {"e": []})"#;
        folder.write(&format!("{name}.ron"), format!(r#"(until: "{until}", participants: [{lane}])"#));
    }
    folder.run("run short.ron --save short.clockscope", 0);
    folder.run("run long.ron --save long.clockscope --max-records 100", 1);
    folder.run("export long.clockscope --compare short.clockscope -o both.html", 0);
    let html = folder.read("both.html");
    let (_, statistics) = html.split_once("<h2>Statistics").unwrap();
    assert_says(statistics, &["All are for the first 1 s, which both reached."]);
    assert!(!statistics.contains('→'), "{statistics}");
}

#[test]
fn a_picture_and_the_report_have_the_run_that_is_compared() {
    let folder = Folder::new();
    folder.run("run example:key-press --strict on --save strict.clockscope", 0);
    folder.fetch("tests/sessions/format-2.clockscope");
    for (runs, other) in
        [("strict.clockscope --compare example:key-press", "“key-press”"), ("format-2.clockscope", "run 2")]
    {
        for output in ["both.html", "both.svg"] {
            folder.run(&format!("export {runs} -o {output}"), 0);
            assert_says(&folder.read(output), &[&format!("under each lane, {other}")]);
        }
        assert_says(&folder.read("both.html"), &[&format!("Compared with {other}"), "First difference", " ms → "]);
    }
    assert_says(&folder.run("export strict.clockscope --compare example:key-press -o both.csv", 2).1, &["--compare"]);
}
