// Work of many kinds, in libraries that we did not write, to be stopped at every instruction.
#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <regex>
#include <stdexcept>
#include <string>
#include <unistd.h>

static std::jmp_buf back;

__attribute__((noinline)) void change(long *p) { *p += 5; }
__attribute__((noinline)) void leave() { std::longjmp(back, 1); }

// The second time round, the slot no longer holds the parameter.
__attribute__((noinline)) long twice(long n) {
    volatile long kept = n;
    if (setjmp(back)) return labs(kept);
    kept = 99;
    leave();
    return 0;
}

// Only the member's address is taken, by way of the whole.
__attribute__((noinline)) long member(long n) {
    volatile struct { long first, second; } pair = {1, n};
    change(const_cast<long *>(&pair.first) + 1);
    return pair.second;
}

__attribute__((noinline)) long thrower(long n) {
    if (n > 0) throw std::runtime_error("thrown");
    return n;
}

// The handler joins the usual path with another value in the same register.
__attribute__((noinline)) long catcher(long n) {
    try {
        thrower(n);
    } catch (const std::exception &) {
        n = 1234;
    }
    change(&n);
    return n;
}

extern "C" __attribute__((noinline)) long work(int count) {
    long sum = twice(count) + member(count);
    std::map<std::string, int> seen;
    char line[200];
    for (int i = 0; i < count; i++) {
        std::snprintf(line, sizeof line, "%x/%-6s/%.2f/%ld", i * 2654435761u, "word", i / 3.0, -sum);
        seen[line] += std::strtol(line, nullptr, 16) % 7;
    }
    sum += catcher(count);
    std::regex pattern("([0-9a-f]+)/w\\w*");
    for (auto &[text, number] : seen) sum += number + std::regex_search(text, pattern);
    return sum;
}

int main(int argc, char **) { _exit(work(argc + 2) & 1); }
