// Values whose layout the debug information does not spell out. --cfg recent adds those that need Rust 1.89.
#![allow(dead_code)]
use std::sync::{Arc, Mutex, RwLock};
use std::{cell::RefCell, convert::Infallible, ffi::CStr, fmt::Debug, path::Path, rc::Rc};

#[derive(Debug)]
struct Job { id: u64, tries: u64 }
#[derive(Debug)]
#[repr(align(64))]
struct Aligned(u8);
struct Packet<T: ?Sized> { kind: u8, body: T }
#[repr(C, packed)]
struct Tight<T: ?Sized> { kind: u8, body: std::mem::ManuallyDrop<T> }
struct Items { count: u64, items: [Job] }
enum Never {}
enum Middle { Before(Never), Only(u32), After(Infallible, u8) }
enum Sparse { Gone(Never), First(u8), Second(u8) }
enum Nested { Lost((u8, Never)), Kept(u16) }
enum Unit { Lost([Never; 1]), Kept }
#[cfg(recent)]
#[repr(u128)]
enum Wide { Low = 1, High = 1 << 64 | 1, Top = u128::MAX }
#[cfg(recent)]
#[repr(i128)]
enum Signed { Below = -1, Far = -(1 << 100), Half = u64::MAX as i128 }
#[cfg(recent)]
#[repr(u128)]
enum Tagged { Low(u8) = 1, High(u8) = 1 << 64 | 1 }
#[cfg(recent)]
#[repr(i32)]
enum Negative { Minus(u8) = -1, Plus(u8) = 255 }
enum Niche { Gone(Never), Flag(bool), Empty }
#[repr(transparent)]
struct Name(str);

fn black_box<T>(value: T) {
    std::mem::forget(unsafe { std::ptr::read_volatile(&value) });
}

fn main() {
    let parsed = "abc".parse::<String>();
    let widened = u64::try_from(7u32);
    let failed: Result<Infallible, u8> = Err(3);
    let nothing: Option<Infallible> = None;
    let unit: Result<(), Never> = Ok(());
    let (middle, sparse, nested, lone) = (Middle::Only(5), Sparse::Second(6), Nested::Kept(7), Unit::Kept);
    #[cfg(recent)]
    let wide = [Wide::Low, Wide::High, Wide::Top];
    #[cfg(recent)]
    let signed = [Signed::Below, Signed::Far, Signed::Half];
    #[cfg(recent)]
    let tagged = [Tagged::Low(1), Tagged::High(2)];
    #[cfg(recent)]
    let negative = [Negative::Minus(1), Negative::Plus(2)];
    let niche = [Niche::Flag(false), Niche::Flag(true), Niche::Empty];
    let huge = [Some(1u128 << 64), None];
    black_box((&parsed, &widened, &failed, &nothing, &unit, &middle, &sparse, &nested, &lone));
    #[cfg(recent)]
    black_box((&wide, &signed, &tagged, &negative));
    black_box((&niche, &huge));

    let in_mutex: Arc<Mutex<dyn Debug>> = Arc::new(Mutex::new(Job { id: 12, tries: 3 }));
    let in_rwlock: Arc<RwLock<dyn Debug>> = Arc::new(RwLock::new(Aligned(13)));
    let in_cell: Rc<RefCell<dyn Debug>> = Rc::new(RefCell::new(14u8));
    let boxed: Box<Mutex<dyn Debug>> = Box::new(Mutex::new(Aligned(15)));
    let slice_in_mutex: Arc<Mutex<[u32]>> = Arc::new(Mutex::new([1, 2, 3]));
    let slice_in_cell: &RefCell<[u32]> = &RefCell::new([4, 5]);
    let packet: &Packet<[u16]> = &Packet { kind: 1, body: [6, 7] };
    let any_packet: &Packet<dyn Debug> = &Packet { kind: 2, body: Aligned(16) };
    let deep: Rc<Packet<Packet<dyn Debug>>> = Rc::new(Packet { kind: 3, body: Packet { kind: 4, body: 17u64 } });
    let packets: &[Packet<u8>] = &[Packet { kind: 5, body: 6 }];
    let shared_packets: Rc<[Packet<u8>]> = Rc::new([Packet { kind: 7, body: 8 }]);
    let tight: &Tight<dyn Debug> = &Tight { kind: 1, body: std::mem::ManuallyDrop::new(2u64) };
    let words = [1u64, 2, 3];
    let items = unsafe { &*(std::ptr::slice_from_raw_parts(words.as_ptr(), 1) as *const Items) };
    let raw: *const Packet<[u16]> = packet;
    let name: &Name = unsafe { &*("abc" as *const str as *const Name) };
    let weak = Arc::downgrade(&in_mutex);
    let guard = slice_in_mutex.lock().unwrap();
    let c_text = CStr::from_bytes_with_nul(b"sea\0").unwrap();
    let path: Arc<Path> = Path::new("/etc").into();
    let texts: &[&str] = &["a", "b"];
    let boxed_texts: Box<[Box<str>]> = Box::new(["c".into()]);
    let cell_of_texts: &RefCell<[&str]> = &RefCell::new(["d"]);
    black_box((&in_mutex, &in_rwlock, &in_cell, &boxed, &slice_in_mutex, &slice_in_cell, &packet, &any_packet, &deep, &packets));
    black_box((&shared_packets, &raw, &name, &weak, &guard, &c_text, &path, &texts, &boxed_texts, &cell_of_texts));
    black_box((&tight, &items));
    std::process::abort();
}
