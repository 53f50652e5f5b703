//! The report as one HTML file, which needs no network and has no script.

use egui::{Rect, Vec2};

use super::SIGNATURE;
use super::svg::{escaped, hex};
use super::{Drawing, Figure, Layer};
use crate::view::View;
use crate::{
    HistogramScale, LaneChange, Palette, PlotKind, Plotted, Viewport, figures_of, held_note, is_read_in_part,
    measure_name, part_name, parts_of_wall_time, span_compared,
};
use clockscope_analysis::{Comparison, Finding, FindingKind, Measure, Report, Scope, Severity, unheld_wall, why};
use clockscope_trace::time::Span;
use clockscope_trace::words::{count, grouped};
use clockscope_trace::{Axis, Lane, Outcome, Pos, Traits};

const PALETTE: &Palette = &Palette::LIGHT;

/// Past these, the report counts what it leaves out.
const MOST_FINDINGS: usize = 100;
const MOST_PICTURES: usize = 50;
const MOST_ROWS: usize = 200;

/// A close-up shows about this many of its lane's records on either side.
const CONTEXT_RECORDS: usize = 30;

/// The run that the report's own is compared with.
#[derive(Clone, Copy)]
pub struct Against<'a> {
    pub other: Plotted<'a>,
    /// The other's, and then the report's own, as in the comparison.
    pub labels: [&'a str; 2],
    pub comparison: &'a Comparison,
}

struct Page<'a> {
    against: Option<Against<'a>>,
    html: String,
    run: Plotted<'a>,
    view: &'a View,
}

pub fn html_report(title: &str, run: Plotted<'_>, view: &View, against: Option<Against<'_>>) -> String {
    let (title, style) = (escaped(title), include_str!("report.css"));
    let html = format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="{SIGNATURE}">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<h1>{title}</h1>
"#
    );
    let mut page = Page { against, html, run, view };
    page.summary();
    page.comparison();
    page.findings();
    page.time();
    page.statistics();
    page.bookmarks();
    page.html + "</body>\n</html>\n"
}

fn severity_name(finding: &Finding) -> &'static str {
    match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        _ => "note",
    }
}

fn all_clear(report: &Report) -> &'static str {
    if is_read_in_part(report) { "No fault was found in the part that could be read." } else { "No fault was found." }
}

impl Page<'_> {
    /// `opening` is a tag's name and attributes, which are ours; `text` may be anyone's.
    fn element(&mut self, opening: &str, text: &str) {
        let name = opening.split(' ').next().unwrap_or(opening);
        self.html += &format!("<{opening}>{}</{name}>\n", text.lines().map(escaped).collect::<Vec<_>>().join("\n"));
    }

    fn list<'t>(&mut self, items: impl IntoIterator<Item = &'t str>) {
        self.html += "<ul>\n";
        items.into_iter().for_each(|item| self.element("li", item));
        self.html += "</ul>\n";
    }

    fn left_out(&mut self, all: usize, shown: usize, noun: &str) {
        if all > shown {
            self.element(r#"p class="faint""#, &format!("Not shown: {}.", count((all - shown) as u64, noun)));
        }
    }

    fn figure(&mut self, view: &View, selected: Option<Pos>) {
        let comparison = self.against.map(|against| (against.other, against.labels[0]));
        let figure =
            Figure { title: "", selected, comparison, width: 1000.0, most_rows: 24, ..Figure::of(self.run, view) };
        self.html += &format!("<figure>{}</figure>\n", figure.draw().svg());
    }

    fn summary(&mut self) {
        let Plotted { trace, report, .. } = self.run;
        match report.findings.first().filter(|gravest| gravest.severity != Severity::Note) {
            Some(fault) => self.element(&format!(r#"p class="verdict {}""#, severity_name(fault)), &fault.title),
            None => self.element(r#"p class="verdict fine""#, all_clear(report)),
        }
        let figures = [
            ("simulated", Some(Span(report.sim_ns).to_string())),
            ("wall time", report.wall_ns.map(|wall| Span(wall).to_string())),
            ("participants", Some(grouped(report.participants.len() as u64))),
            ("records", Some(grouped(report.records))),
            ("outcome", (report.outcome != Outcome::Open).then(|| report.outcome.to_string())),
        ];
        self.html += "<dl>\n";
        for (name, figure) in figures.into_iter().filter_map(|(name, figure)| Some((name, figure?))) {
            self.html += "<div>";
            self.element("dt", name);
            self.element("dd", &figure);
            self.html += "</div>\n";
        }
        self.html += "</dl>\n";
        trace.origin.notices.iter().for_each(|notice| self.element("p", notice));
        self.figure(&View { cursor: trace.len(), viewport: None, range: None, ..self.view.clone() }, None);
    }

    fn row<'t>(&mut self, cell: &str, texts: impl IntoIterator<Item = &'t str>) {
        self.html += "<tr>";
        texts.into_iter().for_each(|text| self.element(cell, text));
        self.html += "</tr>\n";
    }

    fn comparison(&mut self) {
        let Some(Against { labels, comparison, .. }) = self.against else { return };
        self.element("h2", &format!("Compared with {}", labels[0]));
        self.element("h3", &comparison.headline);
        comparison.details.iter().for_each(|detail| self.element("p", detail));
        match &comparison.difference {
            Some(difference) => self.element("p", &format!("First difference: {}", difference.text)),
            None => self.element("p", "No difference was found in their simulated behaviour."),
        }
        if let Some(until) = comparison.until.filter(|_| comparison.compared.is_some()) {
            self.element(r#"p class="faint""#, &span_compared(until));
        }
        self.html += "<table>\n";
        self.row("th", ["in all", labels[0], labels[1]]);
        for cells in comparison.rows.iter().filter(|[_, before, after]| before != after) {
            self.row("td", cells.iter().map(String::as_str));
        }
        self.html += "</table>\n";
        let changes =
            comparison.compared.as_ref().map(|[other, own]| LaneChange::between(other, own)).unwrap_or_default();
        if !changes.is_empty() {
            self.html += "<table>\n";
            self.row("th", ["participant"].into_iter().chain(LaneChange::FIGURES));
            for LaneChange { name, figures } in changes {
                let cells = figures.map(|pair| {
                    pair.map(|[before, after]| format!("{before} → {after}")).unwrap_or("no change".to_owned())
                });
                self.row("td", [&name].into_iter().chain(&cells).map(String::as_str));
            }
            self.html += "</table>\n";
        }
    }

    fn findings(&mut self) {
        let report = self.run.report;
        self.element("h2", "Findings");
        if report.findings.iter().all(|finding| finding.severity == Severity::Note) {
            self.element("p", all_clear(report));
            if !report.checked.is_empty() {
                self.element("p", "It was checked for:");
                self.list(report.checked.iter().map(String::as_str));
            }
        }
        for (index, finding) in report.findings.iter().take(MOST_FINDINGS).enumerate() {
            let severity = severity_name(finding);
            self.html += &format!("<article class=\"{severity}\">\n");
            self.element(r#"span class="badge""#, severity);
            self.element("h3", &finding.title);
            self.element("p", finding.cause());
            if !finding.remedies.is_empty() {
                self.list(finding.remedies.iter().map(|remedy| remedy.text.as_str()));
            }
            finding.stack.iter().for_each(|stack| self.element("pre", stack));
            if index < MOST_PICTURES && finding.record < self.run.trace.len() {
                self.figure(&self.view_of(finding), Some(finding.record));
            }
            self.html += "</article>\n";
        }
        self.left_out(report.findings.len(), MOST_FINDINGS, "more finding");
        if !report.cannot_tell.is_empty() {
            self.element("p", "What this run cannot tell:");
            self.list(report.cannot_tell.iter().map(String::as_str));
        }
    }

    fn view_of(&self, finding: &Finding) -> View {
        use FindingKind::{Bottleneck, ClockJump, Died, Lag, Livelock, Missing, SlowStep, Stall};
        let has_wall = self.run.trace.traits().contains(Traits::WALL) && self.run.trace.extent(Axis::Wall) > 0;
        let is_of_wall =
            matches!(finding.kind, Bottleneck | ClockJump | Died | Lag | Livelock | Missing | SlowStep | Stall);
        let mut view = self.close_up(finding.record, if is_of_wall && has_wall { Axis::Wall } else { Axis::Simulated });
        // It is a slow parting that shows only over the whole run.
        if finding.kind == FindingKind::ClocksDiverge {
            view.viewport = None;
        }
        view.lanes.pinned.extend(finding.who.iter().take(8).cloned());
        View {
            plot: PlotKind::about(finding.kind).unwrap_or_default(),
            tracks: None,
            critical_path: finding.kind == Bottleneck,
            ..view
        }
    }

    fn close_up(&self, pos: Pos, axis: Axis) -> View {
        let (trace, lane) = (self.run.trace, self.run.trace.get(pos).lane);
        let kinds = trace.lane_kinds(lane);
        let first = trace.find(lane, 0..pos, kinds).rev().take(CONTEXT_RECORDS).last().map_or(pos, |(at, _)| at);
        let last = trace.find(lane, pos..trace.len(), kinds).take(CONTEXT_RECORDS).last().map_or(pos, |(at, _)| at);
        let [from, to] = [first, last].map(|pos| trace.place(pos).on(axis));
        let viewport = if to > from { Some(Viewport::placing(from, 0.02, (to - from) as f64 * 1.15)) } else { None };
        let mut view = View { cursor: trace.len(), axis, viewport, range: None, ..self.view.clone() };
        if lane != Lane::CLOCK && trace.names.lane_count() > 20 {
            view.lanes.pinned.push(trace.names.lane(lane).to_owned());
        }
        view
    }

    fn time(&mut self) {
        let Plotted { trace, report, .. } = self.run;
        let (parts, wall) = (parts_of_wall_time(report), unheld_wall(report).unwrap_or_default());
        if parts.is_empty() {
            return;
        }
        // No speed-up would have ended such a run.
        let is_stuck = report.findings.iter().any(|one| matches!(one.kind, FindingKind::Stall | FindingKind::Livelock));
        self.element("h2", &format!("Where the {wall} went"));
        held_note(report).inspect(|note| self.element(r#"p class="faint""#, note));
        self.html += "<div class=\"bar\">";
        for share in parts.iter().take(MOST_ROWS) {
            self.html += &format!(
                r#"<span style="flex: {}; background: {}"></span>"#,
                share.time.0,
                hex(PALETTE.part(share.part))
            );
        }
        self.html +=
            "</div>\n<table>\n<tr><th>waited for</th><th>time</th><th>share</th><th>twice as fast saves</th></tr>\n";
        for share in parts.iter().take(MOST_ROWS) {
            self.html += &format!(
                "<tr><td><span class=\"swatch\" style=\"background: {}\"></span>{}</td><td>{}</td><td>{}%</td><td>{}</td></tr>\n",
                hex(PALETTE.part(share.part)),
                escaped(part_name(share.part, &trace.names)),
                share.time,
                share.time.percent_of(wall),
                share.gain.filter(|_| !is_stuck).map(|gain| gain.to_string()).unwrap_or_default(),
            );
        }
        self.html += "</table>\n";
        self.left_out(parts.len(), MOST_ROWS, "more participant");
    }

    fn statistics(&mut self) {
        let (trace, Some(study)) = (self.run.trace, self.run.study) else { return };
        let measures: Vec<Measure> = study.statistics.measures().collect();
        if measures.is_empty() {
            return;
        }
        let comparison = self.against.map(|against| against.comparison).filter(|it| it.compared.is_some());
        let until = comparison.and_then(|comparison| comparison.until);
        let scope = Scope::compared(until);
        let spread_of = |measure: &Measure| (*measure, study.statistics.spread(trace, *measure, &scope, 1));
        let spreads: Vec<_> = measures.iter().take(MOST_ROWS).map(spread_of).collect();
        let in_other = |measure: &Measure| self.against?.other.histogram_like(*measure, &trace.names, &scope);
        let others: Vec<_> = spreads.iter().map(|(measure, _)| in_other(measure)).collect();
        let scale =
            HistogramScale::over(spreads.iter().map(|(_, spread)| &spread.histogram).chain(others.iter().flatten()));
        self.element("h2", "Statistics");
        if let Some(against) = self.against {
            let span = until.map(|until| format!(" All are for the first {until}, which both reached."));
            let (other, span) = (against.labels[0], span.unwrap_or_default());
            self.element(
                r#"p class="faint""#,
                &format!("The fainter bars, and the figures before an arrow, are of {other}.{span}"),
            );
        }
        self.html += "<table>\n<tr><th>of</th><th>count</th><th>median</th><th>99%</th><th>longest</th>";
        self.element("th", &scale.label());
        self.html += "</tr>\n";
        for ((measure, spread), other) in spreads.iter().zip(&others) {
            let (histogram, size) = (&spread.histogram, Vec2::new(320.0, 22.0));
            let scene = scale.scene(
                histogram,
                other.as_ref(),
                Rect::from_min_size(Default::default(), size),
                *measure,
                PALETTE,
            );
            let bars = Drawing { title: "histogram".to_owned(), size, layers: vec![Layer { clip: None, scene }] };
            let longest =
                spread.longest.first().map(|one| format!("{} at {}", Span(one.value), trace.place(one.record).sim));
            self.html += "<tr>";
            self.element("td", &measure_name(*measure, &trace.names, true));
            let before = other.as_ref().map(figures_of);
            for (index, figure) in figures_of(histogram).iter().enumerate() {
                let before = before.as_ref().map(|before| &before[index]).filter(|before| *before != figure);
                self.element("td", &before.map_or(figure.clone(), |before| format!("{before} → {figure}")));
            }
            self.element("td", &longest.unwrap_or_default());
            self.html += &format!("<td>{}</td></tr>\n", bars.svg());
        }
        self.html += "</table>\n";
        self.left_out(measures.len(), MOST_ROWS, "more row");
    }

    fn bookmarks(&mut self) {
        let (trace, view) = (self.run.trace, self.view);
        if !view.notes.bookmarks.is_empty() {
            self.element("h2", "Bookmarks");
        }
        for (index, bookmark) in view.notes.bookmarks.iter().filter(|one| one.record < trace.len()).enumerate() {
            let why = why(trace, bookmark.record);
            self.html += "<article>\n";
            let note = if bookmark.note.is_empty() { &why.title } else { &bookmark.note };
            self.element("h3", &format!("{}: {note}", trace.place(bookmark.record).sim));
            self.element("p", &why.text);
            if index < MOST_PICTURES {
                self.figure(
                    &View { cursor: bookmark.record, ..self.close_up(bookmark.record, view.axis) },
                    Some(bookmark.record),
                );
            }
            self.html += "</article>\n";
        }
    }
}
