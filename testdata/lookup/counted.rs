fn main() {
    counter::count(2);
}
