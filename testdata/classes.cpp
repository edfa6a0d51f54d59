// Many kinds of type in little debug information, for fuzzing and mutation.
namespace app {
enum class Mode : char { Idle, Busy };
struct Base { virtual ~Base() {} unsigned bits : 3; };
template <class T, int N> struct Box : virtual Base {
    union { T items[N]; Box *next; };
    static int made;
    Mode mode = Mode::Busy;
    [[gnu::noinline]] T get(const int &index, T (*fallback)(T)) { return index < N ? next->items[index] : fallback(0); }
};
template <class T, int N> int Box<T, N>::made = 1;
}

int main(int count, char **) {
    app::Box<long, 2> box;
    box.next = nullptr;
    return [&] { return box.get(count, nullptr) + box.made; }();
}
