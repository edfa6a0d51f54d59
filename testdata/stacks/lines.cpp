// Calls and faults that follow code inlined from a header, and calls that a compiler may merge.
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <string>
#include <vector>

#define APART __attribute__((noinline))
volatile int checks = 1;

APART int refuse(const char *, size_t count) { return count && checks ? (abort(), 0) : 1; }

APART int enqueue(std::vector<std::string> &jobs, std::deque<std::string> &log) {
    jobs.emplace_back("job");
    log.push_back("queued");
    refuse(log.back().c_str(), jobs.size()); // Line 16.
    return jobs.size();
}

APART long newest(std::vector<long> &times) {
    return times.back(); // Line 21.
}

APART void stages(int stage) {
    if (stage == 2) abort(); // Line 25.
    puts("second");
    if (stage == 3) abort();
    puts("third");
    if (stage == 4) abort();
    puts("done");
}

APART int included(int count) {
#include "body.h"
    return doubled + checks;
}

int main(int argc, char **argv) {
    std::vector<std::string> jobs;
    std::deque<std::string> log;
    std::vector<long> times;
    switch (argv[1][0]) {
    case 'e': return enqueue(jobs, log);
    case 'n': return newest(times);
    case 'i': return included(argc);
    }
    stages(argc);
}
