//! How much memory the system offers, and giving it back.
#![allow(unsafe_code, reason = "std does not wrap these system calls")]

/// The bytes that a model may fill without endangering the machine or running into a `ulimit`.
#[cfg(target_os = "linux")]
pub fn available() -> u64 {
    let mut cap = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: libc::RLIM_INFINITY,
    };
    // SAFETY: `cap` is a valid place for the answer, and `sysconf` takes no pointer.
    let (pages, page_bytes) = unsafe {
        libc::getrlimit(libc::RLIMIT_AS, &raw mut cap);
        (
            libc::sysconf(libc::_SC_PHYS_PAGES),
            libc::sysconf(libc::_SC_PAGESIZE),
        )
    };
    // A growing array reserves up to twice what it holds, and `ulimit -v` counts the reservation.
    ((pages as u64).saturating_mul(page_bytes as u64) / 4 * 3).min(cap.rlim_cur / 3)
}

#[cfg(not(target_os = "linux"))]
pub fn available() -> u64 {
    u64::MAX
}

/// Returns freed memory to the system. glibc would keep the gaps that a load leaves between many small shapes.
pub fn release_unused() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and touches only blocks that are free.
    unsafe {
        libc::malloc_trim(0);
    }
}
