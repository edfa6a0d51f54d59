/* Stops three calls deep. Left alone it would never end; resumed in main, it exits with what outer "returned" plus 2. */
#include <signal.h>

__attribute__((noipa)) int inner(double scale) {
    raise(SIGTRAP);
    for (;;) __asm__ volatile("" ::: "rbx", "r12");
}

__attribute__((noipa)) int outer(void) { return inner(1.5) + 1; }

int main(void) {
    register int kept __asm__("rbx") = 1;
    __asm__ volatile("" : "+r"(kept));
    int result = outer();
    __asm__ volatile("" : "+r"(kept));
    return result + kept;
}
