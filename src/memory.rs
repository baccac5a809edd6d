//! How much memory the system offers, and the one allowance that all running work shares.
#![allow(unsafe_code, reason = "std does not wrap these system calls")]

use std::sync::{Condvar, LazyLock, Mutex};
use std::time::{Duration, Instant};

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::diagnostic::{Result, fail, thousands};
use crate::job::{Job, lock};

pub const MEGABYTE: u64 = 1 << 20;

/// Two pieces of work may each wait for the other's share, so waiting must end.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// How often waiting work looks whether it was cancelled.
const WAIT_STEP: Duration = Duration::from_millis(20);

static SHARED: LazyLock<Allowance> = LazyLock::new(|| Allowance::new(available()));

/// An amount of memory, from which running work takes shares.
#[derive(Debug)]
pub struct Allowance {
    pub bytes: u64,
    taken: Mutex<u64>,
    given_back: Condvar,
}

/// A part of an allowance. Dropping it gives the part back.
#[derive(Debug)]
pub struct Share<'a> {
    allowance: &'a Allowance,
    bytes: u64,
}

/// The allowance of this process.
pub fn allowance() -> &'static Allowance {
    &SHARED
}

impl Allowance {
    fn new(bytes: u64) -> Self {
        Self {
            bytes,
            taken: Mutex::new(0),
            given_back: Condvar::new(),
        }
    }

    pub fn empty_share(&self) -> Share<'_> {
        Share {
            allowance: self,
            bytes: 0,
        }
    }

    /// Takes a share, once other work has left room for it.
    pub fn take(&self, bytes: u64, job: &Job) -> Result<Share<'_>> {
        let mut share = self.empty_share();
        share.grow_to(bytes, job)?;
        Ok(share)
    }
}

impl Share<'_> {
    /// Waits while other work is in the way. Fails if the whole allowance is too small, or the job is cancelled.
    pub fn grow_to(&mut self, bytes: u64, job: &Job) -> Result<()> {
        let allowance = self.allowance;
        let more = bytes.saturating_sub(self.bytes);
        let began = Instant::now();

        let mut taken = lock(&allowance.taken);
        while taken.saturating_add(more) > allowance.bytes {
            job.check()?;
            if bytes > allowance.bytes || began.elapsed() > LONGEST_WAIT {
                fail!(
                    OverLimit,
                    "it needs {} MB, which is more memory than there is",
                    thousands(bytes / MEGABYTE)
                );
            }
            let woken = allowance.given_back.wait_timeout(taken, WAIT_STEP);
            (taken, _) = woken.unwrap_or_else(std::sync::PoisonError::into_inner);
        }

        *taken += more;
        self.bytes += more;
        Ok(())
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        *lock(&self.allowance.taken) -= self.bytes;
        self.allowance.given_back.notify_all();
    }
}

/// The bytes that work may fill without endangering the machine or running into a container's or a shell's cap.
fn available() -> u64 {
    // A growing array reserves up to twice what it holds, and `ulimit -v` counts the reservation.
    (installed().unwrap_or(u64::MAX) / 4 * 3).min(address_space_limit() / 3)
}

/// The memory of the machine, or of the control group that this process runs in.
fn installed() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());

    let of_machine = Some(system.total_memory()).filter(|&bytes| bytes > 0)?;
    Some(of_machine.min(control_group_limit(&mut system).unwrap_or(u64::MAX)))
}

fn control_group_limit(system: &mut System) -> Option<u64> {
    if !cfg!(target_os = "linux") {
        return None;
    }

    let own = sysinfo::get_current_pid().ok()?;
    let nothing_else = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, nothing_else);

    Some(system.process(own)?.cgroup_limits()?.total_memory)
}

#[cfg(target_os = "linux")]
fn address_space_limit() -> u64 {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: libc::RLIM_INFINITY,
    };
    // SAFETY: `limit` is a valid place for the answer.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &raw mut limit) };
    limit.rlim_cur
}

#[cfg(not(target_os = "linux"))]
fn address_space_limit() -> u64 {
    u64::MAX
}

/// Returns freed memory to the system. The allocators would keep what a load has left for a while, or for good.
#[cfg(feature = "viewer")]
pub fn release_unused() {
    // Each thread has a heap of its own.
    rayon::spawn_broadcast(|_| mimalloc::collect(true));
    mimalloc::collect(true);

    // The C libraries use glibc's.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and touches only blocks that are free.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Lets the C libraries keep what they free, until [`release_unused`].
///
/// Software GL frees its queue of triangles many times a frame. Faulting it in again takes a quarter of the time.
#[cfg(feature = "viewer")]
pub fn keep_freed_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const KEPT_BYTES: std::ffi::c_int = 128 << 20;

        // SAFETY: it takes no pointer, and changes only when free memory goes back to the system.
        unsafe { libc::mallopt(libc::M_TRIM_THRESHOLD, KEPT_BYTES) };
    }
}

/// Does work for which the peak of memory counts more than time: large blocks go back to the system as they are freed.
#[cfg(feature = "viewer")]
pub fn frugally<T>(work: impl FnOnce() -> T) -> T {
    use mimalloc::sys::mi_option_arena_purge_immediate_size as PURGED_AT_ONCE;

    const LARGE_BLOCK_KILOBYTES: std::ffi::c_long = 4096;
    static USUAL: LazyLock<std::ffi::c_long> =
        LazyLock::new(|| mimalloc::option_get(PURGED_AT_ONCE));

    let usual = *USUAL;
    mimalloc::option_set(PURGED_AT_ONCE, LARGE_BLOCK_KILOBYTES);
    let result = work();
    mimalloc::option_set(PURGED_AT_ONCE, usual);
    result
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    use super::*;

    #[test]
    fn work_takes_turns_within_the_allowance() {
        let allowance = Allowance::new(100);
        let in_use = AtomicU64::new(0);

        std::thread::scope(|scope| {
            for _ in 0..20 {
                scope.spawn(|| {
                    let _share = allowance.take(40, &Job::default()).unwrap();
                    assert!(in_use.fetch_add(40, SeqCst) <= 40);
                    std::thread::sleep(Duration::from_millis(2));
                    in_use.fetch_sub(40, SeqCst);
                });
            }
        });

        assert!(allowance.take(100, &Job::default()).is_ok());
        assert!(allowance.take(101, &Job::default()).is_err());
    }

    #[test]
    fn cancelled_work_stops_waiting() {
        let allowance = Allowance::new(100);
        let job = Job::default();
        let _all = allowance.take(100, &job).unwrap();

        job.cancel();

        assert_eq!(
            allowance.take(1, &job).unwrap_err(),
            job.check().unwrap_err()
        );
    }
}
