//! Random durations. Each place has its own stream, so changing one cost reshuffles no other.

use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use twox_hash::XxHash64;

use crate::scenario::{Place, Settings, Source};
use clockscope_trace::time::{Duration, Span};

#[derive(Clone)]
struct Stream {
    random: Pcg64Mcg,
    turns: u64,
}

/// The streams of one participant, each made when it is first drawn from.
#[derive(Clone)]
pub(super) struct Streams {
    seed: u64,
    count: u32,
    streams: Vec<Option<Stream>>,
}

pub(super) fn duration_at<'a>(place: &'a Place, settings: &'a Settings) -> &'a Duration {
    match &place.source {
        Source::Written(duration) => duration,
        Source::Param(index) => &settings.params[*index].1,
    }
}

impl Streams {
    pub fn new(seed: u64, owner: &str, count: u32) -> Self {
        Self { seed: XxHash64::oneshot(seed, owner.as_bytes()), count, streams: Vec::new() }
    }

    #[inline(always)]
    pub fn draw(&mut self, place: &Place, settings: &Settings) -> Span {
        match duration_at(place, settings) {
            Duration::Fixed(span) => *span,
            duration => self.draw_from(duration, place),
        }
    }

    fn draw_from(&mut self, duration: &Duration, place: &Place) -> Span {
        duration.fixed().unwrap_or_else(|| self.stream(place).draw(duration))
    }

    pub fn len(&self) -> usize {
        self.streams.len()
    }

    pub fn happens(&mut self, place: &Place, probability: f64) -> bool {
        self.stream(place).fraction() < probability
    }

    /// 0, then 1, then 2…
    pub fn turn(&mut self, place: &Place) -> u64 {
        self.stream(place).turn()
    }

    #[inline(always)]
    fn stream(&mut self, place: &Place) -> &mut Stream {
        if self.streams.is_empty() {
            self.streams.resize_with(self.count as usize, || None);
        }
        self.streams[place.stream as usize]
            .get_or_insert_with(|| Stream { random: Pcg64Mcg::seed_from_u64(self.seed ^ place.key), turns: 0 })
    }
}

impl Stream {
    /// Floats go through libm, whose results are the same on every platform.
    fn draw(&mut self, duration: &Duration) -> Span {
        let nanos = |float: f64| Span((float + 0.5).max(0.0) as i64);
        match duration {
            Duration::Uniform(low, high) => {
                let width = u128::from(high.0.abs_diff(low.0)) + 1;
                *low + Span(((u128::from(self.random.next_u64()) * width) >> 64) as i64)
            }
            Duration::Normal { mean, deviation } => {
                let radius = libm::sqrt(-2.0 * libm::log(1.0 - self.fraction()));
                let gauss = radius * libm::cos(std::f64::consts::TAU * self.fraction());
                nanos(mean.0 as f64 + gauss * deviation.0 as f64)
            }
            Duration::Exponential(mean) => nanos(-libm::log(1.0 - self.fraction()) * mean.0 as f64),
            Duration::Cycle(spans) => spans[(self.turn() % spans.len() as u64) as usize],
            Duration::Fixed(_) | Duration::Rate { .. } | Duration::Param(_) => duration.typical(),
        }
    }

    /// From 0, up to but not including 1.
    fn fraction(&mut self) -> f64 {
        (self.random.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn turn(&mut self) -> u64 {
        self.turns += 1;
        self.turns - 1
    }
}
