//! The program's allocator. The library leaves that choice to its user.
#![allow(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};

/// The system's allocator, asking Linux to back large blocks with huge pages, which fill ten times faster.
pub struct HugePages;

// SAFETY: every call goes to `System` unchanged; the advice changes neither a block's place nor its content.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps `GlobalAlloc`'s contract.
        advise(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        advise(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`.
        advise(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(block, layout) }
    }
}

#[cfg(target_os = "linux")]
#[inline]
fn advise(block: *mut u8, size: usize) -> *mut u8 {
    const HUGE_PAGE: usize = 2 << 20;
    const PAGE: usize = 4096;
    if size >= HUGE_PAGE && !block.is_null() {
        // Whole pages, so that the mapping stays in one piece and can grow without a copy.
        let into_page = block.addr() % PAGE;
        // SAFETY: the pages are mapped, and this advice leaves their content alone. A refusal costs only speed.
        unsafe {
            libc::madvise(
                block.wrapping_sub(into_page).cast(),
                size + into_page,
                libc::MADV_HUGEPAGE,
            )
        };
    }
    block
}

#[cfg(not(target_os = "linux"))]
fn advise(block: *mut u8, _size: usize) -> *mut u8 {
    block
}
