// Tasks on tokio, each of which comes to rest at a known await. The argument says on which scheduler, or how many more to spawn.
// The program prints "ready" once all rest, and aborts on a line of input or at its end.
use std::future::Future;
use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::runtime::Builder;
use tokio::sync::{mpsc, oneshot, Mutex, Notify};

static RESTING: AtomicUsize = AtomicUsize::new(0);

// Counted tells main when the future in it has first had to wait.
struct Counted<F>(F, bool);

impl<F: Future> Future for Counted<F> {
    type Output = F::Output;
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = unsafe { self.get_unchecked_mut() };
        let polled = unsafe { Pin::new_unchecked(&mut this.0) }.poll(cx);
        if !std::mem::replace(&mut this.1, true) {
            RESTING.fetch_add(1, SeqCst);
        }
        polled
    }
}

fn counted<F: Future>(future: F) -> Counted<F> {
    Counted(future, false)
}

// Both polls two futures, as join! does.
struct Both<A, B>(Pin<Box<A>>, Pin<Box<B>>);

impl<A: Future, B: Future> Future for Both<A, B> {
    type Output = ();
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let _ = self.0.as_mut().poll(cx);
        let _ = self.1.as_mut().poll(cx);
        Poll::Pending
    }
}

struct Till {
    ledger: Arc<Mutex<u64>>,
}

impl Till {
    async fn charge(&self, cents: u64) -> u64 {
        let mut total = self.ledger.lock().await; // charge
        *total += cents;
        *total
    }
}

async fn checkout(till: Till, order: u32) {
    let customer = format!("customer {}", order);
    let total = till.charge(order as u64 * 100).await; // checkout
    println!("{} {} {}", customer, order, total);
}

async fn restock(mut deliveries: mpsc::Receiver<String>) {
    let mut shelves = vec![3, 4];
    while let Some(item) = deliveries.recv().await { // restock
        shelves.push(item.len());
    }
}

async fn nap(hours: u64) {
    tokio::time::sleep(Duration::from_secs(hours * 3600)).await; // nap
    println!("{}", hours);
}

async fn confirm(answer: oneshot::Receiver<bool>) {
    let _ = answer.await; // confirm
}

async fn patient(answer: oneshot::Receiver<bool>) {
    let _ = tokio::time::timeout(Duration::from_secs(9000), confirm(answer)).await; // patient
}

fn descend(depth: u32, bell: Arc<Notify>) -> Pin<Box<dyn Future<Output = ()> + Send>> {
    Box::pin(async move {
        if depth == 0 {
            bell.notified().await; // bottom
        } else {
            descend(depth - 1, bell.clone()).await; // descend
        }
        println!("{}", depth);
    })
}

async fn supervise(worker: tokio::task::JoinHandle<()>) {
    let _ = worker.await; // supervise
}

async fn either(answer: oneshot::Receiver<bool>) {
    Both(Box::pin(nap(7)), Box::pin(confirm(answer))).await; // either
}

// The future that is only kept for later is not what this waits for.
async fn hoard(bell: Arc<Notify>) {
    let later = nap(9);
    bell.notified().await; // hoard
    later.await;
}

async fn wrap(mut parcel: String, _spare: String, bell: Arc<Notify>) {
    parcel.push_str(", wrapped in so much paper that it needs a new block");
    bell.notified().await; // wrap
}

// rustc keeps a variable that was borrowed, although it has been moved since.
async fn post(bell: Arc<Notify>) {
    let parcel = String::from("books");
    let (label, empty) = (parcel.clone(), String::new());
    wrap(parcel, String::new(), bell.clone()).await; // post
    println!("{} {}", label, empty);
}

async fn finished() {}

async fn unstarted(ticket: u32) {
    println!("{}", ticket);
}

async fn blocking() {
    RESTING.fetch_add(1, SeqCst);
    loop {
        std::thread::park();
    }
}

async fn open(more: usize) {
    let ledger = Arc::new(Mutex::new(0));
    let bell = Arc::new(Notify::new());
    let _held = ledger.lock().await;
    let (_deliver, deliveries) = mpsc::channel(4);
    let (_first, first) = oneshot::channel();
    let (_second, second) = oneshot::channel();
    tokio::spawn(finished()).await.unwrap();
    for order in 0..3 + more {
        tokio::spawn(counted(checkout(Till { ledger: ledger.clone() }, 41 + order as u32)));
    }
    tokio::spawn(counted(restock(deliveries)));
    tokio::spawn(counted(patient(first)));
    tokio::spawn(counted(descend(2, bell.clone())));
    tokio::spawn(counted(supervise(tokio::spawn(counted(nap(5))))));
    tokio::spawn(counted(either(second)));
    tokio::spawn(counted(hoard(bell.clone())));
    tokio::spawn(counted(post(bell.clone())));
    counted(std::future::pending::<()>()).await; // open
}

fn main() {
    let mode = std::env::args().nth(1).unwrap_or_default();
    let more = mode.parse().unwrap_or(0);
    let single = mode == "current" || mode == "local";
    let mut builder = if single { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    let runtime = builder.worker_threads(2).enable_time().build().unwrap();
    // A runtime that no thread drives never starts its tasks.
    let idle = Builder::new_current_thread().build().unwrap();
    idle.spawn(unstarted(77));
    let expected = 12 + more;
    let handle = runtime.handle().clone();
    std::thread::spawn(move || {
        let _entered = idle.enter();
        while RESTING.load(SeqCst) < expected {
            std::thread::yield_now();
        }
        // On one thread, this runs only when the others have returned from their polls.
        handle.spawn(blocking());
        while RESTING.load(SeqCst) <= expected {
            std::thread::yield_now();
        }
        let (done, wait) = std::sync::mpsc::channel();
        if !single {
            handle.spawn(async move { done.send(()).unwrap() });
            wait.recv().unwrap();
        }
        while !all_asleep() {
            std::thread::yield_now();
        }
        println!("ready");
        let _ = std::io::stdin().read_line(&mut String::new());
        std::process::abort();
    });
    if mode == "local" {
        let set = tokio::task::LocalSet::new();
        set.spawn_local(open(more));
        runtime.block_on(set);
    } else {
        runtime.block_on(open(more));
    }
}

// all_asleep reports whether this is the only thread that runs.
fn all_asleep() -> bool {
    let states = std::fs::read_dir("/proc/self/task").unwrap().map(|task| std::fs::read_to_string(task.unwrap().path().join("stat")));
    states.filter(|stat| !stat.as_ref().unwrap().contains(") S ")).count() == 1
}
