// The standard library's types that are neither containers nor smart pointers.
#include <any>
#include <bitset>
#include <deque>
#include <filesystem>
#include <functional>
#include <list>
#include <map>
#include <system_error>
#include <thread>
#include <unistd.h>
#include <unordered_map>
#include <vector>
#if __has_include(<expected>)
#include <expected>
#endif

#include "spoilt.h"

int twice(int n) { return 2 * n; }
struct Adder {
    int by;
    int operator()(int n) { return n + by; }
};
struct Wide { long a, b, c, d; };

struct All {
    std::function<int(int)> no_function, plain = twice, functor = Adder{3}, lambda, owning;
    std::any no_any, whole = 42, wide = Wide{1, 2, 3, 4};
    std::bitset<10> bits{0b1000000101};
    std::bitset<70> many = std::bitset<70>(1) << 69;
    std::filesystem::path path{"/tmp/a b"};
    std::thread no_thread, thread{pause};
    std::error_code no_error, error = std::make_error_code(std::errc::no_such_file_or_directory);
    std::vector<int> vector{1, 2};
    std::list<double> list{1.5};
    std::deque<int> deque{6};
    std::map<int, char> map{{1, 'a'}};
    std::unordered_map<int, int> hash{{2, 4}};
    std::vector<int>::iterator in_vector = vector.begin() + 1, nowhere{};
    std::list<double>::iterator in_list = list.begin();
    std::deque<int>::iterator in_deque = deque.begin();
    std::map<int, char>::const_iterator in_map = map.begin(), map_end = map.end();
    std::unordered_map<int, int>::iterator in_hash = hash.begin(), hash_end = hash.end();
#ifdef __cpp_lib_expected
    std::expected<int, char> expected = 5, unexpected = std::unexpected('e');
    std::expected<void, char> done;
#endif
};

int main() {
    All kept;
    int step = 21;
    std::vector<int> table{7, 8};
    kept.lambda = [step](int n) { return n + step; };
    kept.owning = [table](int n) { return table[n]; };
    return crash(kept);
}
