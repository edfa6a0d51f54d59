// A library whose function is compiled into its user's unit, while the function's static stays here.
use std::sync::atomic::{AtomicU32, Ordering};

#[inline]
pub fn count(n: u32) {
    static CALLS: AtomicU32 = AtomicU32::new(40);
    CALLS.fetch_add(n, Ordering::SeqCst);
    std::process::abort();
}
