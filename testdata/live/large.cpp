// A process far past a snapshot's budget, most of it pointers, with threads on every kind of stack.
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <map>
#include <pthread.h>
#include <string>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>
#include <unordered_map>
#include <vector>

struct Node {
    Node *links[8];
};

Node *graph;
std::atomic<int> settled;

[[noreturn]] void settle() {
    for (settled++;;) pause();
}

int descend(int kilobytes, bool crash) {
    volatile char buffer[16 << 10];
    buffer[0] = 1;
    if (kilobytes > 0) return descend(kilobytes - 16, crash) + buffer[0];
    if (crash) ((void (*volatile)())nullptr)();
    settle();
}

void on_crash(int) { settle(); }

void use_signal_stack() {
    stack_t stack{malloc(1 << 16), 0, 1 << 16};
    sigaltstack(&stack, nullptr);
}

// Runs a function on a stack in the midst of the heap.
void on_fiber(void (*body)(), char *stack) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {stack, 0, 24 << 20};
    makecontext(&context, body, 0);
    setcontext(&context);
}

void fiber() { descend(20 << 10, false); }
void crashing_fiber() { descend(20 << 10, true); }

void *deep(void *) { return (void *)(long)descend(40 << 10, false); }
void *handling(void *) { return use_signal_stack(), (void *)(long)descend(20 << 10, true); }
void *switching(void *stack) { return on_fiber(fiber, (char *)stack), nullptr; }
void *handling_fiber(void *stack) { return use_signal_stack(), on_fiber(crashing_fiber, (char *)stack), nullptr; }

void hold(Node *everything, std::map<int, std::string> &names, std::unordered_map<int, long> &totals, std::vector<long> &samples) {
    while (settled < 4) usleep(1000);
    write(1, "ready\n", 6);
    for (;;) pause();
}

int main() {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    struct sigaction action {};
    action.sa_handler = on_crash;
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGSEGV, &action, nullptr);

    const size_t count = 6 << 20, fiber_size = 24 << 20;
    char *heap = (char *)mmap(nullptr, 2 * fiber_size + count * sizeof(Node), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    graph = (Node *)(heap + 2 * fiber_size);
    for (size_t i = 0, random = 1; i < count; i++)
        for (Node *&link : graph[i].links) link = &graph[(random = random * 6364136223846793005 + 1) >> 20 & (count / 3 * 2 - 1)];

    pthread_t thread;
    pthread_attr_t roomy;
    pthread_attr_init(&roomy);
    pthread_attr_setstacksize(&roomy, 64 << 20);
    pthread_create(&thread, &roomy, deep, nullptr);
    pthread_create(&thread, &roomy, handling, nullptr);
    pthread_create(&thread, &roomy, switching, heap);
    pthread_create(&thread, &roomy, handling_fiber, heap + fiber_size);

    std::map<int, std::string> names;
    std::unordered_map<int, long> totals;
    std::vector<long> samples;
    for (int i = 0; i < 20000; i++) {
        names[i] = "a name that needs the heap, " + std::to_string(i);
        totals[i] = 3 * i;
    }
    for (int i = 0; i < 100000; i++) samples.push_back(7 * i);
    hold(graph, names, totals, samples);
}
