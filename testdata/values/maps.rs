// Maps and sets that are longer than a page.
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

struct All<'a> {
    sorted: BTreeMap<i32, u64>,
    named: BTreeMap<String, u8>,
    borrowed: BTreeMap<&'a str, u8>,
    set: BTreeSet<u16>,
    hashed: HashMap<u8, u64>,
    hashed_names: HashMap<String, u32>,
    hashed_set: HashSet<i64>,
    wrapped: BTreeSet<Reverse<u8>>,
}

#[inline(never)]
fn inspect(all: &All) {
    unsafe { std::ptr::write_volatile(8 as *mut *const All, all) };
}

fn main() {
    inspect(&All {
        sorted: (0..5000).map(|i| (i - 100, i as u64)).collect(),
        named: (0..5000).map(|i| (format!("customer {}", i), (i % 100) as u8)).collect(),
        borrowed: BTreeMap::from([("a", 1), ("ab", 2)]),
        set: (0..5000).collect(),
        hashed: (0..=255).map(|i| (i, 1000 + i as u64)).collect(),
        hashed_names: (0..5000).map(|i| (format!("customer {}", i), i)).collect(),
        hashed_set: (-2500..2500).collect(),
        wrapped: BTreeSet::from([Reverse(1), Reverse(2)]),
    });
}
