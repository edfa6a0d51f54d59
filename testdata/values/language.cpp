// What C++ and its libraries lay out in ways of their own, in scope at a crash.
#include <array>
#include <chrono>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>
#if __has_include(<memory_resource>)
#include <memory_resource>
#endif

template <class T> struct Arena {
    using value_type = T;
    long pool[2] = {7, 8};
    Arena() = default;
    template <class U> Arena(const Arena<U> &) {}
    T *allocate(std::size_t n) { return static_cast<T *>(::operator new(n * sizeof(T))); }
    void deallocate(T *p, std::size_t) { ::operator delete(p); }
    template <class U> bool operator==(const Arena<U> &) const { return true; }
};
struct Closer { long handle = 3; void operator()(int *p) const { delete p; } };
struct Ordering { long bias = 1; bool operator()(int a, int b) const { return a < b; } };
template <class T> using Pointer = T *;
template <class T, int N> struct Box { T item; static inline int made = N; };

struct Shape { long id = 1; void describe() {} virtual void draw() {} };
struct Sound { long volume = 2; virtual void play() {} virtual void mute() {} };
struct Button : Shape, Sound { int x = 3; union { char tag; float ratio; }; void draw() override {} };
template <class T> struct Holder : Shape { T held{}; };
enum class Wide : __int128 { Low = 1, High = (__int128)1 << 64 | 1, Below = -1 };
enum class Small : signed char { Minus = -2, Plus = 2 };

typedef int Lanes __attribute__((vector_size(16)));
struct Packet { Lanes lanes; };

#pragma pack(push, 2)
struct Packed { double ratio; };
#pragma pack(pop)

struct All {
    using Text = std::basic_string<char, std::char_traits<char>, Arena<char>>;
    Text word{"short"}, sentence{"too long for the string's own buffer"};
#if __has_include(<memory_resource>)
    std::pmr::string pooled{"short"};
    std::pmr::vector<std::pmr::string> pooled_words{"a", "b"};
#else
    Text pooled{"short"};
    std::vector<Text> pooled_words{"a", "b"};
#endif
    std::vector<int, Arena<int>> numbers{1, 2, 3};
    std::vector<bool, Arena<bool>> bits{true, false};
    std::deque<int, Arena<int>> deque{4, 5};
    std::list<int, Arena<int>> list{6, 7};
    std::map<int, int, Ordering, Arena<std::pair<const int, int>>> map{{1, 2}};
    std::unordered_map<int, int, std::hash<int>, std::equal_to<int>, Arena<std::pair<const int, int>>> hashed{{3, 4}};
    std::unique_ptr<int, Closer> closed{new int(9)};
    std::shared_ptr<int> shared = std::allocate_shared<int>(Arena<int>(), 10);
    std::string drink = "tea";
    std::u16string utf16 = u"añ";
    std::tuple<int, char, long> triple{1, 'c', 3};
    std::tuple<std::tuple<int, int>, std::tuple<>, int> tuples{{1, 2}, {}, 3};
    std::unique_ptr<int> owner = std::make_unique<int>(5);
    std::chrono::milliseconds delay{250};
    std::array<int, 0> none;
    std::array<char, 4> letters{'a', 0, 'b', 'c'};
    std::optional<int> some = 4;
    std::variant<int, std::string> either = "second";
    std::map<std::string, std::vector<int>> nested{{"k", {1}}};
    std::map<char, Packet> aligned{{'a', Packet{Lanes{1, 2, 3, 4}}}};
    std::map<char, Packed> packed{{'a', {1.5}}};
    std::unordered_map<char, Packed> packed_hashed{{'b', {2.5}}};
    std::chrono::duration<signed char> brief{65};
    Pointer<int> alias = owner.get();
    Box<int, 1> one{1};
    Box<char, -2> other{'o'};
    Button button;
    Shape *shape = &button, *holds_int = new Holder<int>, *holds_double = new Holder<double>;
    void (Button::*plain)() = &Shape::describe, (Button::*overridden)() = &Button::draw;
    void (Button::*inherited)() = &Sound::mute, (Button::*no_method)() = nullptr;
    long Button::*from_base = &Sound::volume, Button::*no_field = nullptr;
    float Button::*in_union = &Button::ratio;
    Wide wide[3] = {Wide::Low, Wide::High, Wide::Below};
    Small small = Small::Minus;
    std::nullptr_t null = nullptr;
};

int count = -1, extra = -1, limit = -1;

struct Widget {
    int count = 41, calls = -1;
    static inline int limit = 12;
    enum { Sides = 4 };

    void run(All &all) {
        static int calls = 2;
        int extra = 7, shared = 8;
        auto outer = [this, extra, &shared, &all](int amount) {
            auto copied = [*this, amount] {
                auto generic = [=, this](auto divisor) { *(volatile int *)0 = count + amount + divisor + limit + calls + Sides; };
                generic(2);
            };
            shared += extra + all.one.item;
            copied();
        };
        outer(3);
    }
};

int main() {
    All all;
    Widget widget;
    widget.run(all);
    return Box<int, 1>::made + Box<char, -2>::made;
}
