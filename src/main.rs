//! The `meshlens` program.

/// It reuses freed memory and asks for huge pages, which spares most page faults. The library leaves this choice to its user.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    meshlens::run()
}
