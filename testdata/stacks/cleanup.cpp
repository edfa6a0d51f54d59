// Stops in a function that has a destructor to run if an exception passes, and so an LSDA and a personality.
#include <csignal>
#include <cstdio>

struct Guard {
    ~Guard() { std::puts("left"); }
};

__attribute__((noipa)) void stop() { std::raise(SIGTRAP); }

extern "C" __attribute__((noipa)) void guarded() {
    Guard guard;
    stop();
}

int main() { guarded(); }
