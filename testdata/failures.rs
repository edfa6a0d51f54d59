// Ends in the way that its argument names.
#[inline(never)]
fn settle(mode: &str) {
    match mode {
        "constant" => panic!("the books do not balance"),
        "formatted" => println!("{}", [1, 2, 3][mode.len()]),
        _ => std::process::abort(),
    }
}

fn main() {
    settle(&std::env::args().nth(1).unwrap());
}
