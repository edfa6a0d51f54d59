/* relay keeps ticket in a preserved register, and restores that for its caller before it leaves by a jump. */
#include <stdlib.h>

volatile unsigned long sink;

__attribute__((noinline)) unsigned long same(unsigned long n) { return sink = n; }

__attribute__((noinline)) unsigned long deliver(unsigned long stamped) {
    if (sink) abort();
    return stamped + sink;
}

__attribute__((noinline)) unsigned long relay(unsigned long ticket) {
    same(1);
    return deliver(ticket);
}

int main(void) {
    unsigned long kept = same(900);
    return relay(same(41)) + kept;
}
