//! The whole window at 1600×900, laid out and tessellated but not handed to a GPU.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clockscope::ui::{App, Host, Launch, Preferences};
use egui::{Context, Event, Key, Modifiers, PointerButton, Pos2, RawInput, Rect, pos2, vec2};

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
        while window.app.document().trace().is_empty() {
            ensure!(!window.app.is_at_rest(), "the file did not open");
            window.paced_frame(vec![]);
        }
        window.frame(vec![Event::PointerMoved(AMONG_THE_LANES)]);
        Ok(window)
    }

    /// Its CPU time in milliseconds.
    fn frame(&mut self, events: Vec<Event>) -> f64 {
        let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, vec2(1600.0, 900.0)));
        let input =
            RawInput { screen_rect, events, time: Some(self.began.elapsed().as_secs_f64()), ..Default::default() };
        cpu_millis(|| {
            let mut output = self.context.run_ui(input, |ui| {
                self.app.keep_up();
                self.app.draw(ui);
            });
            output.textures_delta.clear();
            self.context.tessellate(std::mem::take(&mut output.shapes), 1.0)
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
    let mut small = Window::open(bench, bench.path(&bench.busy_session(100_000)?))?;
    let mut large = Window::open(bench, bench.path(&bench.busy_session(10_000_000)?))?;
    for _ in 0..3 {
        let (axis, [small_fit, small_worst], [fit, worst]) =
            (large.app.document().view.axis, small.zoom_through(), large.zoom_through());
        println!(
            "  {axis:?}: whole run {fit:.1} ms ({:.2}× that of 100,000 records), dearest zoom {worst:.1} ms ({:.2}×)",
            fit / small_fit,
            worst / small_worst
        );
        small.frame(press(Key::X));
        large.frame(press(Key::X));
    }
    jumps(&mut large);
    drop((small, large));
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
    println!("  jumps and steps back to {} places: median {middle:.1} ms, worst {worst:.1} ms", visited.len());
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
        while !window.app.is_at_rest() {
            window.paced_frame(vec![]);
        }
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
    let [scrolling, stepping] =
        [Key::PageDown, Key::ArrowLeft].map(|key| median((0..100).map(|_| window.frame(press(key)))));
    println!("  10,000 lanes: {scrolling:.1} ms while scrolling, {stepping:.1} ms while stepping");
    Ok(())
}
