//! Gives the program on Windows as much stack as it has on Linux.
//!
//! The command line reads on the main thread. A xacro file at the limit of recursion needs nearly all of the one megabyte
//! that Windows would give that.

const STACK_BYTES: usize = 8 << 20;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");

    let target = std::env::var("TARGET").expect("cargo sets TARGET");
    if target.ends_with("windows-msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{STACK_BYTES}");
    } else if target.contains("windows") {
        println!("cargo::rustc-link-arg-bins=-Wl,--stack,{STACK_BYTES}");
    }
}
