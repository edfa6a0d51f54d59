// A healthy program whose threads fight over every sort of lock, in a process that was forked.
#include <csignal>
#include <cstdio>
#include <dlfcn.h>
#include <malloc.h>
#include <mutex>
#include <shared_mutex>
#include <sys/prctl.h>
#include <sys/time.h>
#include <thread>
#include <unistd.h>

std::mutex outer, inner;
std::shared_mutex table;
void *volatile sink;

static void spin() { for (int i = 0; i < 2000; i++) sink = nullptr; }

static void work(unsigned seed, FILE *log) {
    for (;;) {
        switch (rand_r(&seed) % 8) {
        case 0: { std::lock_guard a(outer), b(inner); spin(); break; }
        case 1: { std::shared_lock reading(table); std::lock_guard b(inner); spin(); break; }
        case 2: { std::unique_lock writing(table); fprintf(log, "%f\n", 0.1); break; }
        case 3: for (int i = 0; i < 50; i++) { void *volatile block = calloc(1, 5000 + i); free(block); } break;
        case 4: { time_t now = seed; tm parts; localtime_r(&now, &parts); break; }
        case 5: dlclose(dlopen("libresolv.so.2", RTLD_NOW)); break;
        case 6: std::thread([] { std::lock_guard a(outer); spin(); }).join(); break;
        case 7: { std::once_flag once; std::thread other([&] { std::call_once(once, spin); }); std::call_once(once, spin); other.join(); }
        }
    }
}

int main() {
    if (fork()) pause();
    prctl(PR_SET_PDEATHSIG, SIGKILL), prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY), mallopt(M_ARENA_MAX, 1);
    signal(SIGPROF, [](int) { spin(); });
    itimerval often = {{0, 500}, {0, 500}};
    setitimer(ITIMER_PROF, &often, nullptr);
    FILE *log = fopen("/dev/null", "w");
    for (unsigned i = 1; i < 12; i++) std::thread(work, i, log).detach();
    puts("ready"), fflush(stdout);
    work(0, log);
}
