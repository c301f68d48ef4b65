//! The `tidegate` command.

/// Parsing and the steps' calls make many small allocations on many threads, at which glibc's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tidegate::main()
}
