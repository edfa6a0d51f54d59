// Ends through std::terminate, for the reason that its argument names.
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

#define KEPT [[gnu::noinline]]
volatile int sink;
int *volatile nothing;

struct Base {
    KEPT virtual ~Base() { finish(); sink = 1; }
    KEPT void finish() { flush(); sink = 2; }
    virtual void flush() = 0;
};
struct Derived : Base { void flush() override {} };

KEPT void load(bool logic = false) {
    if (logic) throw std::logic_error("no such key");
    throw std::runtime_error("no settings");
}
KEPT void promise() noexcept { load(); }
KEPT void last_words() { abort(); }
KEPT void leave_running() { std::thread worker(pause); load(); worker.join(); }

namespace core { KEPT void parse(int *token) { *token = 1; } }
namespace alloc { KEPT void take(int *block) { *block = 2; } }

int main(int, char **arguments) {
    std::string mode = arguments[1];
    if (mode == "core") core::parse(nothing);
    if (mode == "alloc") alloc::take(nothing);
    if (mode == "range") sink = std::vector<int>(1).at(sink + 3);
    if (mode == "handler") std::set_terminate(last_words);
    if (mode == "runtime" || mode == "logic" || mode == "handler") load(mode == "logic");
    if (mode == "nothing") throw;
    try {
        if (mode == "noexcept") promise();
        if (mode == "joinable") leave_running();
        load();
    } catch (const std::exception &) {
        if (mode == "pure") delete new Derived;
        if (mode == "again") throw;
        if (mode == "abort") last_words();
        std::terminate();
    }
}
