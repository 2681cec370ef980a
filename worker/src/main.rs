//! The `waybill` binary. It alone chooses the allocator, and how the process ends.

/// Buffers are filled on one thread and freed on another, which mimalloc does well. It serves
/// librdkafka too, and takes no huge pages, which would swell the resident memory.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Under a backlog, the default of a second keeps some 50 MB of librdkafka's freed buffers.
/// With much less than this, they are handed back and faulted in again at each commit.
const KEEP_FREED_MILLIS: std::ffi::c_long = 100;

fn main() -> std::process::ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, KEEP_FREED_MILLIS);
    let code = waybill::main();
    // The first build of `ops/optimise` writes its counts in an exit handler.
    if cfg!(profiling) {
        return code;
    }
    waybill::exit_now(code)
}
