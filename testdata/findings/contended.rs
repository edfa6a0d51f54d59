// A healthy program whose threads fight over locks, and keep stale guards in scope.
use std::sync::{Arc, Condvar, Mutex, MutexGuard, RwLock};
use std::time::Duration;

#[inline(never)]
fn spin() {
    (0..300).for_each(|i| { unsafe { std::ptr::read_volatile(&i) }; });
}

#[inline(never)]
fn release(guard: MutexGuard<i64>) {
    unsafe { std::ptr::read_volatile(&*guard) };
}

fn work(a: &Mutex<i64>, b: &Mutex<i64>, table: &RwLock<i64>, wake: &Condvar) {
    loop {
        let first = b.lock().unwrap();
        spin();
        drop(first);
        let outer = a.lock().unwrap();
        let inner = b.lock().unwrap();
        spin();
        release(inner);
        let (outer, _) = wake.wait_timeout(outer, Duration::from_micros(1)).unwrap();
        release(outer);
        let seen = table.read().unwrap();
        *b.lock().unwrap() += *seen;
        drop(seen);
        let mut written = table.write().unwrap();
        *written = *a.lock().unwrap();
        spin();
    }
}

fn main() {
    let all = Arc::new((Mutex::new(0), Mutex::new(0), RwLock::new(0), Condvar::new()));
    let threads: Vec<_> = (0..8).map(|_| all.clone()).map(|all| std::thread::spawn(move || work(&all.0, &all.1, &all.2, &all.3))).collect();
    println!("ready");
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}
