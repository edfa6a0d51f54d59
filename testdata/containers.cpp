// The standard library's types, and classes of every kind, in scope at a crash.
// Given a seed, it first fills each container with random bytes. Given "large", it has ten million elements.
#include <array>
#include <atomic>
#include <chrono>
#include <cstring>
#include <deque>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <queue>
#include <random>
#include <set>
#include <span>
#include <stack>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

namespace shapes {
struct Shape { virtual ~Shape() = default; int id = 7; };
struct Named { virtual ~Named() = default; const char *name = "disc"; };
struct Circle : Named, Shape { double radius = 2.5; static int made; static constexpr int sides = 0; };
int Circle::made = 3;
struct Left : virtual Shape { int left = 1; };
struct Right : virtual Shape { int right = 2; };
struct Diamond : Left, Right { int own = 3; };
enum class Access : unsigned char { Read = 1, Write = 2, Run = 4 };
}
struct alignas(32) Aligned { int n; };

struct All {
    std::string brief = "tea", lengthy = std::string(300, 'a'), with_nul{"a\0b", 3};
    std::u16string utf16 = u"añ😀";
    std::string_view view = std::string_view("hello world").substr(6);
    std::vector<int> numbers{1, 2, 3}, empty;
    std::vector<bool> bits{true, false, true};
    std::vector<std::string> words{"a", "b"};
    std::array<short, 3> fixed{4, 5, 6};
    std::span<int> span{numbers.data() + 1, 2};
    std::span<short, 3> fixed_span{fixed};
    std::deque<int> deque;
    std::list<long double> list{1.5, 2.5};
    std::list<Aligned> aligned{{8}, {9}};
    std::forward_list<char> forward{'x', 'y'};
    std::map<std::string, int> quota{{"cpu", 2}, {"disk", 9}};
    std::map<int, int> squares;
    std::multimap<char, double> multi{{'k', 1}, {'k', 2}};
    std::set<int> set{5, 3, 8, 1};
    std::unordered_map<int, std::string> hashed{{1, "one"}};
    std::unordered_set<long> hashed_set{77};
    std::stack<int> stack{{1, 2}};
    std::queue<int> queue{{3, 4}};
    std::priority_queue<int> heap{{}, {6}};
    std::pair<int, std::string> pair{1, "uno"};
    std::tuple<int, char, std::string> tuple{1, 'c', "three"};
    std::optional<int> some = 4, none;
    std::variant<int, std::string, double> variant = std::string("second");
    std::unique_ptr<shapes::Shape> unique = std::make_unique<shapes::Circle>();
    std::unique_ptr<int> null;
    std::shared_ptr<int> shared = std::make_shared<int>(11), also = shared;
    std::weak_ptr<int> expired = std::make_shared<int>(1);
    std::atomic<long> atomic{-3};
    std::atomic<bool> flag{true};
    std::chrono::milliseconds timeout{250};
    std::chrono::seconds patience{3};
    std::chrono::system_clock::time_point epoch;
    std::chrono::duration<double> fraction{0.5};
    std::wstring wide = L"a rather long wide string";
    std::atomic<double> real{1.5};
    std::atomic<int *> atomic_pointer{nullptr};
    std::reference_wrapper<std::string> referred = brief;
    std::unordered_map<std::string, long double> cached{{"k", 2}};
    std::unordered_multiset<int> no_hashes;
    std::deque<std::string> no_deque;
    std::list<int> no_list;
    std::array<int, 0> no_array;
    std::optional<std::vector<int>> maybe{{7}};
    std::variant<std::monostate, char> nothing;
    std::tuple<std::monostate, int> with_empty{std::monostate{}, 2};
    std::mutex held, idle;
};

int *volatile nowhere;
template <class Function> void call(Function function) { function(); }

[[gnu::noinline]] void inspect(All &all, const shapes::Shape &base, int &&moved) {
    shapes::Diamond diamond;
    shapes::Shape *virtual_base = &diamond;
    auto access = shapes::Access(5);
    auto field = &shapes::Circle::radius;
    auto listed = {1, 2};
    int captured = 21;
    auto lambda = [captured, &moved] { *nowhere = captured + moved; };
    call(lambda);
}

All *kept;

int main(int count, char **arguments) {
    All &all = *(kept = new All);
    for (int i = 0; i < 2000; i++) all.deque.push_back(i);
    for (int i = 0; i < 1100; i++) all.deque.pop_front();
    all.held.lock();
    if (count > 1 && !strcmp(arguments[1], "large")) {
        all.numbers.resize(10'000'000);
        for (int i = 0; i < 10'000'000; i++) all.squares.emplace_hint(all.squares.end(), i, i % 1000 * (i % 1000));
    } else if (count > 1 && !strcmp(arguments[1], "cycle")) {
        void **first = *(void ***)&all.forward;
        *(void **)*first = first;
    } else if (count > 1) {
        std::mt19937_64 random(atoi(arguments[1]));
        size_t *words = (size_t *)&all, length = sizeof all / sizeof *words;
        for (size_t i = 0; i < length; i++) {
            size_t choices[] = {size_t(random()), size_t(random() % 64), words[random() % length], words[i]};
            words[i] = choices[random() % 4];
        }
    }
    inspect(all, shapes::Circle(), 9);
}
