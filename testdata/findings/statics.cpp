// A cycle through the guard of a static. With an argument, a third thread has the mutex, and there is none.
#include <atomic>
#include <cstdio>
#include <mutex>
#include <thread>
#include <unistd.h>

std::mutex ledger;
std::atomic<int> stage;

struct Registry {
    Registry() {
        stage++;
        ledger.lock();
    }
    int entries = 0;
};

inline Registry &registry() {
    static Registry all;
    return all;
}

int main(int argc, char **) {
    auto hold = [] { ledger.lock(), stage++; };
    if (argc > 1)
        std::thread([=] { hold(), pause(); }).detach();
    else
        hold();
    while (stage < 1) usleep(1000);
    std::thread([] { registry().entries++; }).detach();
    while (stage < 2) usleep(1000);
    puts("ready"), fflush(stdout);
    return registry().entries;
}
