//! One answer, worked out on a thread of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crossbeam_channel::{Receiver, TryRecvError};
use egui::{Context, Id};

/// Dropping it tells the work to give up.
pub struct Background<T> {
    answer: Receiver<Option<T>>,
    is_wanted: Arc<AtomicBool>,
    under_way: Arc<AtomicUsize>,
}

pub enum Polled<T> {
    Working,
    /// `None` if it gave up or broke down.
    Done(Option<T>),
}

fn under_way(context: &Context) -> Arc<AtomicUsize> {
    context.data_mut(|data| data.get_temp_mut_or_default::<Arc<AtomicUsize>>(Id::unique("under way")).clone())
}

/// Whether any panel waits for an answer.
pub fn is_working(context: &Context) -> bool {
    under_way(context).load(Ordering::Relaxed) > 0
}

impl<T: Send + 'static> Background<T> {
    /// `work` may ask whether it is still wanted.
    pub fn start(
        context: &Context,
        work: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> Option<T> + Send + 'static,
    ) -> Self {
        let (sender, answer) = crossbeam_channel::bounded(1);
        let (is_wanted, under_way) = (Arc::new(AtomicBool::new(true)), under_way(context));
        let (flag, context) = (is_wanted.clone(), context.clone());
        under_way.fetch_add(1, Ordering::Relaxed);
        std::thread::spawn(move || {
            if sender.send(work(&|| flag.load(Ordering::Relaxed))).is_ok() {
                context.request_repaint();
            }
        });
        Self { answer, is_wanted, under_way }
    }

    pub fn poll(&self) -> Polled<T> {
        match self.answer.try_recv() {
            Ok(answer) => Polled::Done(answer),
            Err(TryRecvError::Empty) => Polled::Working,
            Err(TryRecvError::Disconnected) => Polled::Done(None),
        }
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.is_wanted.store(false, Ordering::Relaxed);
        self.under_way.fetch_sub(1, Ordering::Relaxed);
    }
}
