//! One answer, worked out on a thread of its own.

use std::sync::Arc;

use crossbeam_channel::{Receiver, TryRecvError};
use egui::{Context, Id};

use crate::progress::Progress;

/// Dropping it cancels the work.
pub struct Background<T> {
    answer: Receiver<Option<T>>,
    progress: Progress,
}

pub enum Polled<T> {
    Working,
    /// `None` if it gave up or broke down.
    Done(Option<T>),
}

/// Each thread holds one of these while it works.
fn token(context: &Context) -> Arc<()> {
    context.data_mut(|data| data.get_temp_mut_or_default::<Arc<()>>(Id::unique("under way")).clone())
}

/// Whether any answer is being worked out.
pub fn is_working(context: &Context) -> bool {
    // The context has one, and this is another.
    Arc::strong_count(&token(context)) > 2
}

impl<T: Send + 'static> Background<T> {
    pub fn start(context: &Context, work: impl FnOnce(&Progress) -> Option<T> + Send + 'static) -> Self {
        let ((sender, answer), progress) = (crossbeam_channel::bounded(1), Progress::default());
        let (token, watched, context) = (token(context), progress.clone(), context.clone());
        std::thread::spawn(move || {
            if sender.send(work(&watched)).is_ok() {
                context.request_repaint();
            }
            drop(token);
        });
        Self { answer, progress }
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
        self.progress.cancel();
    }
}
