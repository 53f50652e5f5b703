//! Each dimension of a run grown tenfold, for each command. Cost in proportion gives a ratio near 10.

use std::time::Duration;

use anyhow::Result;

use crate::measure::Bench;

/// Caches and sorting take a ratio somewhat past 10; a quadratic cost takes it toward 100.
const TARGET: f64 = 25.0;
const PATIENCE: Duration = Duration::from_secs(60);

/// Below this, a time is mostly the start of the process.
const SHORTEST_SECONDS: f64 = 0.004;

struct Dimension {
    name: &'static str,
    size: usize,
    scenario: fn(usize) -> String,
}

fn each(count: usize, item: impl Fn(usize) -> String) -> String {
    (1..=count).map(item).collect::<Vec<_>>().join(", ")
}

/// `fields` are the scenario's, and `own` those of `a`. Its peer `h` answers asks and reads `m`.
fn with_peer(fields: &str, own: &str) -> String {
    format!(r#"({fields} participants: [(name: "a", {own}), (name: "h", answer: "1us", on: {{"m": []}})])"#)
}

const TICKING: &str = r#"cost: "10us", every: {"t": "1ms"}, on: {"t": []}"#;

const DIMENSIONS: &[Dimension] = &[
    Dimension { name: "length", size: 5_000, scenario: |n| with_peer(&format!(r#"until: "{n}ms","#), TICKING) },
    Dimension {
        name: "copies",
        size: 2_000,
        scenario: |n| with_peer(r#"until: "3ms","#, &format!("copies: {n}, {TICKING}")),
    },
    Dimension {
        name: "strict copies",
        size: 500,
        scenario: |n| {
            let asking = r#"every: {"t": "200ms"}, on: {"t": [Ask(to: "h", phase: "p", planned: "10ms")]}"#;
            with_peer(r#"until: "1s","#, &format!(r#"copies: {n}, strict: true, cost: "10us", {asking}"#))
        },
    },
    Dimension {
        name: "peers of a sync",
        size: 2_000,
        scenario: |n| {
            let asks = each(n, |peer| format!(r#"Ask(to: "h-{peer}", phase: "p", planned: "1ms")"#));
            format!(r#"(participants: [(name: "a", strict: true, start: [{asks}]), (name: "h", copies: {n})])"#)
        },
    },
    Dimension { name: "hangs", size: 3_000, scenario: |n| with_peer("", &format!("copies: {n}, start: [Hang]")) },
    Dimension {
        name: "open phases",
        size: 3_000,
        scenario: |n| {
            with_peer("", &format!(r#"start: [Repeat({n}, [Ask(to: "h", phase: "p", planned: "10ms..900ms")])]"#))
        },
    },
    Dimension {
        name: "messages in flight",
        size: 5_000,
        scenario: |n| with_peer("", &format!(r#"latency: "1ms", start: [Repeat({n}, [Send(to: "h", message: "m")])]"#)),
    },
    Dimension {
        name: "pending events",
        size: 5_000,
        scenario: |n| with_peer("", &format!(r#"start: [Repeat({n}, [Schedule("e", "0..1s")])], on: {{"e": []}}"#)),
    },
    Dimension {
        name: "Happens",
        size: 3_000,
        scenario: |n| {
            let expect = each(n, |event| format!(r#"Happens("e{event}")"#));
            let start = each(n, |event| format!(r#"ScheduleNow("e{event}")"#));
            let on = each(n, |event| format!(r#""e{event}": []"#));
            with_peer(&format!("expect: [{expect}],"), &format!("start: [{start}], on: {{{on}}}"))
        },
    },
    Dimension {
        name: "At",
        size: 3_000,
        scenario: |n| {
            let expect = each(n, |tick| format!(r#"At("t", "{tick}ms")"#));
            with_peer(&format!(r#"until: "{n}ms", expect: [{expect}],"#), TICKING)
        },
    },
    Dimension {
        name: "external events",
        size: 3_000,
        scenario: |n| {
            let external = each(n, |at| format!(r#"(at: "{at}us", to: "a", event: "e")"#));
            let last = r#"(at: "1s", to: "h", event: "m")"#;
            with_peer(&format!("external: [{external}, {last}],"), r#"start: [Leave], on: {"e": []}"#)
        },
    },
    Dimension {
        name: "parameters",
        size: 3_000,
        scenario: |n| {
            let params = each(n, |param| format!(r#""w{param}": "1us""#));
            let start = each(n, |param| format!(r#"Work("$w{param}")"#));
            with_peer(&format!("params: {{{params}}},"), &format!("start: [{start}]"))
        },
    },
];

/// The first writes the session that the others read.
const COMMANDS: &[(&str, &str)] = &[
    ("run", "run g.ron --save g.clockscope"),
    ("report", "report g.clockscope"),
    ("replay", "replay g.clockscope"),
    ("diff", "diff g.clockscope g.clockscope"),
    ("what-if", "what-if g.clockscope"),
    ("hunt", "hunt g.ron --seeds 2"),
    (".jsonl", "export g.clockscope -o out.jsonl"),
    ("import", "report out.jsonl"),
    (".csv", "export g.clockscope -o out.csv"),
    (".json", "export g.clockscope -o out.json"),
    (".svg", "export g.clockscope -o out.svg"),
    (".png", "export g.clockscope -o out.png"),
    (".html", "export g.clockscope -o out.html"),
    (".ron", "export g.clockscope -o out.ron"),
];

pub fn each_dimension(bench: &Bench) -> Result<()> {
    println!("  CPU time at ten times the size, over that at the size given, from one run each.");
    println!("  The target is {TARGET} at most, and ! marks a miss. - is a command that refuses the run.");
    println!("  {:26}{}", "", COMMANDS.iter().map(|(name, _)| format!("{name:>8}")).collect::<String>());
    for Dimension { name, size, scenario } in DIMENSIONS {
        let seconds_at = |size: usize| -> Result<Vec<Option<f64>>> {
            bench.write("g.ron", &scenario(size))?;
            COMMANDS.iter().map(|(_, arguments)| bench.cpu_seconds(arguments, PATIENCE)).collect()
        };
        let (small, large) = (seconds_at(*size)?, seconds_at(10 * size)?);
        let cells = small.into_iter().zip(large).map(|times| match times {
            (Some(small), Some(large)) => {
                let ratio = large / small.max(SHORTEST_SECONDS);
                format!("{ratio:>7.1}{}", if ratio <= TARGET { ' ' } else { '!' })
            }
            _ => format!("{:>7} ", "-"),
        });
        println!("  {name:20}{size:>6} {}", cells.collect::<String>());
    }
    Ok(())
}
