//! Lets ufbx inflate the arrays of a binary file on every core.
#![allow(unsafe_code, reason = "ufbx takes a thread pool only as C callbacks")]

use std::ffi::c_void;

use rayon::prelude::*;
use ufbx::{RawThreadPool, ThreadPool, ThreadPoolContext, Unsafe};

pub fn pool() -> ThreadPool {
    let callbacks = RawThreadPool {
        run_fn: Some(run),
        wait_fn: Some(wait),
        ..RawThreadPool::default()
    };

    // SAFETY: ufbx asks that each task runs once, and is done when `wait` returns. `run` finishes them all.
    ThreadPool::Raw(unsafe { Unsafe::new(callbacks) })
}

unsafe extern "C" fn run(
    _user: *mut c_void,
    context: ThreadPoolContext,
    _group: u32,
    first: u32,
    count: u32,
) {
    (0..count)
        .into_par_iter()
        .with_max_len(1)
        .for_each(|number| {
            // SAFETY: ufbx has just handed out the context and this index, and its tasks may run on any thread.
            unsafe { ufbx::thread_pool_run_task(context, first.wrapping_add(number)) }
        });
}

/// There is nothing to wait for, since `run` returns only when its tasks are done.
extern "C" fn wait(_user: *mut c_void, _context: ThreadPoolContext, _group: u32, _end: u32) {}
