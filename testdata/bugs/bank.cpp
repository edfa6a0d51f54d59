// A lock-order deadlock: two transfers lock the same two accounts in opposite orders,
// beside an idle pool. main counts the lines of its input, and ends with it.
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <pthread.h>
#include <string>
#include <thread>
#include <unistd.h>

struct Account { std::string owner; long balance; std::mutex lock; };

Account savings{"savings", 500}, current{"current", 80};
pthread_barrier_t both_hold_one;

__attribute__((noipa)) void transfer(Account &from, Account &to, long amount) {
    std::lock_guard<std::mutex> first(from.lock);
    pthread_barrier_wait(&both_hold_one);
    std::lock_guard<std::mutex> second(to.lock);
    from.balance -= amount;
    to.balance += amount;
}

__attribute__((noipa)) void wait_for_job() {
    static std::mutex queue;
    static std::condition_variable arrived;
    std::unique_lock<std::mutex> held(queue);
    arrived.wait(held, [] { return false; });
}

template <class Work> void start(const char *name, Work work) {
    std::thread thread(work);
    pthread_setname_np(thread.native_handle(), name);
    thread.detach();
}

int main() {
    pthread_barrier_init(&both_hold_one, nullptr, 3);
    for (int i = 0; i < 12; i++) start("pool", [] { wait_for_job(); });
    start("payday", [] { transfer(current, savings, 50); });
    start("rent", [] { transfer(savings, current, 400); });
    pthread_barrier_wait(&both_hold_one);
    usleep(100000);
    char line[64];
    for (volatile int lines = 0;; lines = lines + 1) {
        std::printf("%d\n", lines);
        std::fflush(stdout);
        if (!std::fgets(line, sizeof line, stdin)) _exit(0);
    }
}
