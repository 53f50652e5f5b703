//! The whole window at 1600×900, laid out and tessellated but not handed to a GPU.

pub mod large;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use clockscope::ui::{App, Host, Launch, Preferences};
use egui::{Context, Event, FullOutput, Key, Modifiers, PointerButton, Pos2, RawInput, Rect, pos2, vec2};

use crate::measure::{Bench, cpu_millis, median, quantile};

const AMONG_THE_LANES: Pos2 = pos2(800.0, 300.0);

/// A screen's refresh, so that the worker gets the time between frames as it would in use.
const REFRESH: Duration = Duration::from_micros(16_667);

struct Window {
    context: Context,
    app: App,
    began: Instant,
}

fn press(key: Key) -> Vec<Event> {
    let event = |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE };
    vec![event(true), event(false)]
}

fn click(pos: Pos2) -> Vec<Event> {
    let event =
        |pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE };
    vec![Event::PointerMoved(pos), event(true), event(false)]
}

impl Window {
    fn open(bench: &Bench, file: PathBuf) -> Result<Self> {
        let (context, host) =
            (Context::default(), Host { recovery_folder: Some(bench.path("recovery")), ..Host::default() });
        let app = App::in_context(&context, Preferences::default(), Launch::open(file), host)?;
        let mut window = Self { context, app, began: Instant::now() };
        // Until then, it shows a blank scenario.
        while window.app.document().trace().names.participants().next().is_none() {
            ensure!(!window.app.is_at_rest(), "the file did not open");
            window.paced_frame(vec![]);
        }
        window.frame(vec![Event::PointerMoved(AMONG_THE_LANES)]);
        Ok(window)
    }

    fn seconds_until(&mut self, is_done: impl Fn(&App) -> bool) -> f64 {
        while !is_done(&self.app) {
            self.paced_frame(vec![]);
        }
        self.began.elapsed().as_secs_f64()
    }

    /// Waits for the critical path and the statistics, and shows both.
    fn studied(mut self) -> Result<Self> {
        self.seconds_until(App::is_at_rest);
        self.click_on("Statistics")?;
        self.frame([press(Key::C), vec![Event::PointerMoved(AMONG_THE_LANES)]].concat());
        Ok(self)
    }

    fn click_on(&mut self, label: &str) -> Result<()> {
        // A drawer that has just opened is still sliding.
        (0..30).for_each(|_| _ = self.paced_frame(vec![]));
        self.context.enable_accesskit();
        let mut output = self.output(vec![]);
        self.context.disable_accesskit();
        let nodes = output.platform_output.accesskit_update.take().into_iter().flat_map(|update| update.nodes);
        let tab = nodes.filter(|(_, node)| node.label() == Some(label)).find_map(|(_, node)| node.bounds());
        let tab = tab.with_context(|| format!("there is no {label}"))?;
        self.frame(click(pos2(tab.x0 as f32 + 4.0, tab.y0 as f32 + 4.0)));
        Ok(())
    }

    fn output(&mut self, events: Vec<Event>) -> FullOutput {
        let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, vec2(1600.0, 900.0)));
        let input =
            RawInput { screen_rect, events, time: Some(self.began.elapsed().as_secs_f64()), ..Default::default() };
        let mut output = self.context.run_ui(input, |ui| {
            self.app.keep_up();
            self.app.draw(ui);
        });
        output.textures_delta.clear();
        output
    }

    /// Its CPU time in milliseconds.
    fn frame(&mut self, events: Vec<Event>) -> f64 {
        cpu_millis(|| {
            let shapes = self.output(events).shapes;
            self.context.tessellate(shapes, 1.0)
        })
    }

    fn paced_frame(&mut self, events: Vec<Event>) -> f64 {
        let began = Instant::now();
        let cost = self.frame(events);
        std::thread::sleep(REFRESH.saturating_sub(began.elapsed()));
        cost
    }

    fn steady_frame(&mut self) -> f64 {
        median((0..15).map(|_| self.frame(vec![])))
    }

    /// The frame with the whole run in view, and the dearest on the way in from there.
    fn zoom_through(&mut self) -> [f64; 2] {
        self.frame(press(Key::F));
        let mut costs = Vec::new();
        while self.app.document().viewport().span() > 10.0 {
            costs.push(self.steady_frame());
            self.frame(press(Key::W));
        }
        [costs[0], quantile(costs, 1.0)]
    }
}

pub fn all(bench: &Bench) -> Result<()> {
    let open = |records| Window::open(bench, bench.path(&bench.busy_session(records)?))?.studied();
    let (mut small, mut large) = (open(100_000)?, open(10_000_000)?);
    println!("  10 million records, with the critical path and statistics (target 4 ms, and 2× that of 100,000):");
    for _ in 0..3 {
        let (axis, [small_fit, small_worst], [fit, worst]) =
            (large.app.document().view.axis, small.zoom_through(), large.zoom_through());
        let (fit_ratio, worst_ratio) = (fit / small_fit, worst / small_worst);
        println!(
            "    {axis:?}: whole run {fit:.1} ms ({fit_ratio:.2}×), dearest zoom {worst:.1} ms ({worst_ratio:.2}×)"
        );
        small.frame(press(Key::X));
        large.frame(press(Key::X));
    }
    jumps(&mut large);
    drop((small, large));
    a_million_values(bench)?;
    flat_out(bench)?;
    many_lanes(bench)
}

/// Each frame shows the state at a new cursor, and its Why.
fn jumps(window: &mut Window) {
    let (mut costs, mut visited) = (Vec::new(), std::collections::BTreeSet::new());
    window.frame(press(Key::F));
    for index in 0..500 {
        let somewhere = pos2(460.0 + (index * 613 % 700) as f32, 230.0 + (index * 37 % 260) as f32);
        for events in [click(somewhere), press(Key::ArrowLeft), vec![]] {
            costs.push(window.frame(events));
            visited.insert(window.app.document().cursor());
        }
    }
    let (middle, worst) = (median(costs.clone()), quantile(costs, 1.0));
    println!(
        "  jumps and steps back to {} places: median {middle:.1} ms, worst {worst:.1} ms (target 16 ms)",
        visited.len()
    );
}

fn a_million_values(bench: &Bench) -> Result<()> {
    let mut window = Window::open(bench, bench.path(&crate::values::wave(bench, 1_000_000)?))?;
    window.seconds_until(App::is_at_rest);
    ensure!(!window.app.document().tracks().is_empty(), "the value was not plotted");
    let [fit, worst] = window.zoom_through();
    println!("  A million values, plotted: whole run {fit:.1} ms, dearest zoom {worst:.1} ms (target 4 ms)");
    Ok(())
}

fn flat_out(bench: &Bench) -> Result<()> {
    let mut window = Window::open(bench, bench.path("busy.ron"))?;
    while window.app.document().speed().is_finite() {
        window.frame(press(Key::Period));
    }
    window.frame(press(Key::F));
    let (mut costs, mut pauses) = (Vec::new(), Vec::new());
    while window.app.document().trace().len() < 10_000_000 {
        costs.extend((0..30).map(|_| window.paced_frame(vec![])));
        let began = Instant::now();
        window.frame(press(Key::Space));
        window.seconds_until(|app| app.document().runs.stands_still());
        pauses.push(began.elapsed().as_secs_f64() * 1e3);
        window.frame(press(Key::Space));
    }
    println!(
        "  flat out to 10 million records: median {:.1} ms, 99th percentile {:.1} ms; Pause {:.0} ms, at worst {:.0} ms",
        median(costs.clone()),
        quantile(costs, 0.99),
        median(pauses.clone()),
        quantile(pauses, 1.0)
    );
    Ok(())
}

fn many_lanes(bench: &Bench) -> Result<()> {
    bench.write("many.ron", r#"(until: "100ms", participants: [(name: "p", copies: 10000, cost: "exp(1ms)", every: {"e": "1ms"}, on: {"e": []})])"#)?;
    bench.run("run many.ron --save many.clockscope")?;
    let mut window = Window::open(bench, bench.path("many.clockscope"))?;
    window.seconds_until(App::is_at_rest);
    let [scrolling, stepping] =
        [Key::PageDown, Key::ArrowLeft].map(|key| median((0..100).map(|_| window.frame(press(key)))));
    println!("  10,000 lanes: {scrolling:.1} ms while scrolling, {stepping:.1} ms while stepping");
    Ok(())
}
