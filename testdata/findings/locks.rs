// Waits for Rust's locks as its argument says.
use std::sync::{Arc, Barrier, Condvar, Mutex, RwLock};
use std::thread;
use std::time::Duration;

#[inline(never)]
fn rest() {
    thread::sleep(Duration::from_secs(600));
}

#[inline(never)]
fn transfer(from: &Mutex<i64>, to: &Mutex<i64>, both: &Barrier) {
    let mut debit = from.lock().unwrap();
    both.wait();
    let mut credit = to.lock().unwrap();
    *debit -= 1;
    *credit += 1;
}

// Its guard is still in scope, with the lock's address in it.
#[inline(never)]
fn relock(account: &Mutex<i64>, turn: &Barrier) {
    let mut early = account.lock().unwrap();
    *early += 1;
    drop(early);
    turn.wait();
    turn.wait();
    let mut late = account.lock().unwrap();
    *late += 1;
}

struct Receipt<'a> {
    _guard: std::sync::MutexGuard<'a, i64>,
}

// Its guard has gone with a struct, which the code does not show.
#[inline(never)]
fn relock_moved(account: &Mutex<i64>, turn: &Barrier) {
    let early = account.lock().unwrap();
    settle(Receipt { _guard: early });
    turn.wait();
    turn.wait();
    *account.lock().unwrap() += 1;
}

#[inline(never)]
fn settle(_receipt: Receipt) {}

// Its guard has no name.
#[inline(never)]
fn hold_unseen(account: &Mutex<i64>, turn: &Barrier) {
    turn.wait();
    std::mem::forget(account.lock().unwrap());
    turn.wait();
    rest();
}

#[inline(never)]
fn hold_for_ever(account: &Mutex<i64>, turn: &Barrier) {
    let mut balance = account.lock().unwrap();
    turn.wait();
    loop {
        rest();
        *balance += 1;
    }
}

// In every round but the first, a guard has been dropped before.
#[inline(never)]
fn hold_in_rounds(account: &Mutex<i64>, turn: &Barrier) {
    for round in 0..std::env::args().count() {
        let mut balance = account.lock().unwrap();
        if round == 1 {
            turn.wait();
            rest();
        }
        *balance += 1;
    }
}

#[inline(never)]
fn lend(account: &Mutex<i64>, turn: &Barrier) {
    let balance = account.lock().unwrap();
    turn.wait();
    drop(Condvar::new().wait(balance));
}

#[inline(never)]
fn deposit(account: &Mutex<i64>) {
    *account.lock().unwrap() += 1;
}

#[inline(never)]
fn upgrade(table: &RwLock<i64>) {
    let seen = table.read().unwrap();
    *table.write().unwrap() += *seen;
}

fn main() {
    let (a, b, turn) = (Arc::new(Mutex::new(1)), Arc::new(Mutex::new(2)), Arc::new(Barrier::new(2)));
    let (a2, b2, turn2) = (a.clone(), b.clone(), turn.clone());
    let mode = std::env::args().nth(1).unwrap();
    let how = mode.clone();
    thread::spawn(move || match how.as_str() {
        "cycle" => transfer(&b2, &a2, &turn2),
        "dropped" | "moved" => hold_unseen(&a2, &turn2),
        "for-ever" => hold_for_ever(&a2, &turn2),
        "rounds" => hold_in_rounds(&a2, &turn2),
        "lent" => lend(&a2, &turn2),
        _ => rest(),
    });
    println!("ready");
    match mode.as_str() {
        "cycle" => transfer(&a, &b, &turn),
        "dropped" => relock(&a, &turn),
        "moved" => relock_moved(&a, &turn),
        "upgrade" => upgrade(&RwLock::new(3)),
        _ => {
            turn.wait();
            if mode == "lent" {
                std::mem::forget(a.lock());
                thread::spawn(rest);
            }
            deposit(&a)
        }
    }
}
