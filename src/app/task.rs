//! Work on other threads. Whoever holds a task polls it; dropping it cancels the work, so no stale result can arrive.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, TryRecvError};

use crate::diagnostic::{Error, ErrorKind, Result};
use crate::job::Job;

const STACK_BYTES: usize = 8 << 20;

/// Starts tasks, and wakes the event loop when one has news.
#[derive(Clone)]
pub struct Workers(Arc<dyn Fn() + Send + Sync>);

impl Workers {
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self(Arc::new(wake))
    }

    pub fn wake(&self) {
        (self.0)();
    }

    pub fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Job) -> Result<T> + Send + 'static,
    ) -> Task<T> {
        let job = Arc::new(Job::default());
        let (sender, outcome) = mpsc::channel();

        let thread_job = job.clone();
        let workers = self.clone();
        let run = move || {
            let caught = catch_unwind(AssertUnwindSafe(|| work(&thread_job)));
            let outcome = caught.unwrap_or_else(|_| Err(broke_off()));
            if sender.send(outcome).is_ok() {
                workers.wake();
            }
        };

        // If the thread cannot start, the sender drops, and the task fails like one that panicked.
        _ = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(run);
        Task { job, outcome }
    }

    /// Whether no task is running.
    #[cfg(test)]
    pub fn are_idle(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

/// Does work whose parallel loops run on threads of their own. On the shared ones, a long loop would keep the short
/// ones of the window waiting.
pub fn apart<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build()
    {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    }
}

fn broke_off() -> Error {
    Error::new(
        ErrorKind::Internal,
        "the work broke off; this is a bug in meshlens",
    )
}

pub struct Task<T> {
    job: Arc<Job>,
    outcome: Receiver<Result<T>>,
}

impl<T> Task<T> {
    /// The outcome, once. The task is of no use after that.
    pub fn poll(&self) -> Option<Result<T>> {
        match self.outcome.try_recv() {
            Ok(outcome) => Some(outcome),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Err(broke_off())),
        }
    }

    pub fn wait(self) -> Result<T> {
        self.outcome.recv().unwrap_or_else(|_| Err(broke_off()))
    }

    pub fn job(&self) -> Job {
        Job::clone(&self.job)
    }

    pub fn fraction(&self) -> f32 {
        self.job.fraction()
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.job.cancel();
    }
}

/// A value that follows from a key, and is worked out again in the background whenever that has changed.
pub struct Derived<K, T> {
    running: Option<(K, Task<T>)>,
    done: Option<(K, Result<T>)>,
}

impl<K, T> Default for Derived<K, T> {
    fn default() -> Self {
        Self {
            running: None,
            done: None,
        }
    }
}

impl<K: PartialEq, T> Derived<K, T> {
    /// Work that is under way finishes first, so a key that changes in every frame still gets results.
    /// Returns whether a result has just come.
    pub fn update(&mut self, key: K, start: impl FnOnce() -> Task<T>) -> bool {
        let outcome = self.running.as_ref().and_then(|(_, task)| task.poll());
        let has_come = outcome.is_some();
        if let Some(outcome) = outcome {
            self.done = self.running.take().map(|(key, _)| (key, outcome));
        }

        if self.running.is_none() && self.outcome(&key).is_none() {
            self.running = Some((key, start()));
        }
        has_come
    }

    pub fn outcome(&self, key: &K) -> Option<&Result<T>> {
        let (known, outcome) = self.done.as_ref()?;
        (known == key).then_some(outcome)
    }

    pub fn get(&self, key: &K) -> Option<&T> {
        self.outcome(key)?.as_ref().ok()
    }

    /// How far the work that is under way has come.
    pub fn progress(&self) -> Option<f32> {
        self.running.as_ref().map(|(_, task)| task.fraction())
    }

    /// The last result, which may be for an earlier key.
    pub fn latest(&self) -> Option<&T> {
        let (_, outcome) = self.done.as_ref()?;
        outcome.as_ref().ok()
    }
}
