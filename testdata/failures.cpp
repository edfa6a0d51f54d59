// Ends through the C++ runtime, in the way that its argument names.
#include <exception>
#include <stdexcept>
#include <string>

namespace store {
struct Full : std::runtime_error { using runtime_error::runtime_error; };
[[gnu::noinline]] void put(int size) { throw Full("no room for " + std::to_string(size) + " bytes"); }
}

int main(int, char **arguments) {
    std::string mode = arguments[1];
    if (mode == "throw") store::put(512);
    if (mode == "int") throw 42;
    std::exception_ptr kept;
    try {
        store::put(64);
    } catch (...) {
        if (mode == "rethrow") kept = std::current_exception();
    }
    if (kept) std::rethrow_exception(kept);
    std::terminate();
}
