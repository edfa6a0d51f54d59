// Rust's everyday types in scope at a crash. Given a seed, it first fills them with random words.
#![allow(dead_code)]
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::rc::Rc;
use std::sync::{atomic::AtomicU32, Arc, Mutex, RwLock};

enum Entry { Credit(u32), Debit { amount: u32, memo: String }, Void }
enum Level { Low, High }
trait Shape { fn area(&self) -> u32; }
struct Square { side: u32 }
impl Shape for Square { fn area(&self) -> u32 { self.side * self.side } }

struct All<'a> {
    text: &'a str, owned: String, letter: char, slice: &'a [u16], array: [i8; 2], tuple: (u8, bool), level: Level,
    entries: Vec<Entry>, niche: Option<&'a u32>, none: Option<String>, result: Result<i64, String>, wide: Option<i128>,
    ring: VecDeque<i32>, hashed: HashMap<String, u32>, set: HashSet<u8>, tree: BTreeMap<u32, u64>, sorted: BTreeSet<char>,
    boxed: Box<Square>, shape: Box<dyn Shape>, counted: Rc<RefCell<Vec<u8>>>, shared: Arc<Mutex<i32>>, shared_text: Arc<str>,
    cell: Cell<f32>, atomic: AtomicU32, path: std::path::PathBuf,
    read: RwLock<u8>, any: Rc<dyn Shape>, many: Arc<[u16]>, units: Vec<()>, no_map: HashMap<u8, u8>, no_tree: BTreeMap<u8, u8>,
    boxed_text: Box<str>, boxed_slice: Box<[u8]>, cow: std::borrow::Cow<'a, str>, nested: Option<Option<bool>>, order: Option<std::cmp::Ordering>,
    os: std::ffi::OsString, borrowed_path: &'a std::path::Path, raw: *const u8, unit_values: BTreeMap<u8, ()>,
}

#[inline(never)]
fn inspect(all: &All, number: &u32) {
    unsafe { std::ptr::read_volatile(&(all, number)) };
    std::process::abort();
}

fn main() {
    let mut ring = VecDeque::with_capacity(4);
    ring.extend([2, 3]);
    ring.push_front(1);
    let mut all = All {
        text: "añ", owned: "owned".into(), letter: 'é', slice: &[7, 8], array: [-1, 1], tuple: (1, true), level: Level::High,
        entries: vec![Entry::Credit(5), Entry::Debit { amount: 7, memo: "rent".into() }, Entry::Void],
        niche: Some(&9), none: None, result: Err("bad".into()), wide: Some(-1),
        ring, hashed: HashMap::from([("bob".to_string(), 100)]), set: HashSet::from([4]),
        tree: (0..500).map(|i| (i, i as u64 * 2)).collect(), sorted: BTreeSet::from(['b', 'a']),
        boxed: Box::new(Square { side: 2 }), shape: Box::new(Square { side: 3 }), counted: Rc::new(RefCell::new(vec![1])),
        shared: Arc::new(Mutex::new(6)), shared_text: "both".into(), cell: Cell::new(0.5), atomic: AtomicU32::new(12), path: "/tmp".into(),
        read: RwLock::new(3), any: Rc::new(Square { side: 4 }), many: vec![1, 2].into(), units: vec![(); 2], no_map: HashMap::new(), no_tree: BTreeMap::new(),
        boxed_text: "box".into(), boxed_slice: Box::new([9]), cow: "cow".into(), nested: Some(None), order: Some(std::cmp::Ordering::Less),
        os: "os".into(), borrowed_path: "/etc".as_ref(), raw: std::ptr::null(), unit_values: BTreeMap::from([(1, ())]),
    };
    let other = all.shared.clone();
    let _held = other.lock();
    if let Some(seed) = std::env::args().nth(1) {
        let mut state: u64 = seed.parse().unwrap();
        let mut random = || { state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407); state.rotate_left(29) as usize };
        let length = std::mem::size_of::<All>() / std::mem::size_of::<usize>();
        let words = unsafe { std::slice::from_raw_parts_mut(&mut all as *mut All as *mut usize, length) };
        for i in 0..length {
            words[i] = [random(), random() % 64, words[random() % length], words[i]][random() % 4];
        }
    }
    inspect(&all, &31);
}
