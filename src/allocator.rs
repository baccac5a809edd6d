//! The program's allocator. The library leaves that choice to its user.
#![allow(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

const HUGE_PAGE: usize = 2 << 20;

/// Takes small blocks from mimalloc, and large ones from the system. docs/performance.md measures each alone.
///
/// The system can grow a large block without a copy, and takes it back as soon as it is freed. Linux is asked to back
/// it with huge pages, which fill ten times faster.
pub struct BySize;

fn is_large(size: usize) -> bool {
    size >= HUGE_PAGE
}

// SAFETY: a block's size tells which allocator it came from, and each call goes to that one unchanged. The advice
// changes neither a block's place nor its content.
unsafe impl GlobalAlloc for BySize {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps `GlobalAlloc`'s contract.
        unsafe {
            if is_large(layout.size()) {
                advise(System.alloc(layout), layout.size())
            } else {
                MiMalloc.alloc(layout)
            }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        unsafe {
            if is_large(layout.size()) {
                advise(System.alloc_zeroed(layout), layout.size())
            } else {
                MiMalloc.alloc_zeroed(layout)
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`. A block that changes its allocator is copied into a new one of the same alignment.
        unsafe {
            match (is_large(layout.size()), is_large(size)) {
                (true, true) => advise(System.realloc(block, layout, size), size),
                (false, false) => MiMalloc.realloc(block, layout, size),
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        block.copy_to_nonoverlapping(moved, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe {
            if is_large(layout.size()) {
                System.dealloc(block, layout)
            } else {
                MiMalloc.dealloc(block, layout)
            }
        }
    }
}

#[cfg(target_os = "linux")]
#[inline]
fn advise(block: *mut u8, size: usize) -> *mut u8 {
    const PAGE: usize = 4096;
    if !block.is_null() {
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
