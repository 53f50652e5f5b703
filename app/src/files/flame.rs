//! A call tree as a flame graph.

use anyhow::Result;
use inferno::flamegraph::{Options, from_lines};

use crate::analysis::{Call, CallTree};
use crate::timeline::share::SIGNATURE;
use crate::words::printable;

/// As SVG. A tree with no samples is an error.
pub(super) fn flame_graph(tree: &CallTree, title: &str, subtitle: &str) -> Result<Vec<u8>> {
    // A semicolon parts the frames of a line.
    let label = |call: &&Call| match call.place.as_str() {
        "" => printable(&call.name).replace(';', ","),
        place => printable(&format!("{} ({place})", call.name)).replace(';', ","),
    };
    let microseconds = |nanos: i64| (nanos / 1000).max(1);
    let lines = tree.stacks().map(|(chain, own)| {
        format!("{} {}", chain.iter().map(label).collect::<Vec<_>>().join(";"), microseconds(own.0))
    });
    let lines: Vec<String> = lines.collect();
    let mut options = Options::default();
    options.title = printable(title);
    options.subtitle = Some(subtitle.to_owned());
    options.count_name = "µs".to_owned();
    options.notes = SIGNATURE.to_owned();
    options.deterministic = true;
    let mut svg = Vec::new();
    from_lines(&mut options, lines.iter().map(String::as_str), &mut svg)?;
    Ok(svg)
}
