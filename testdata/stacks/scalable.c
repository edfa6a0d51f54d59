/* Frames whose size depends on the length of SVE's vectors. */
#include <arm_sve.h>

#define KEEP(vector) __asm__ volatile("" : : "r"(&vector) : "memory")
int *volatile nowhere;

__attribute__((noipa)) int inner(long n) {
    svint64_t one = svdup_s64(n), two = svdup_s64(-n);
    KEEP(one);
    KEEP(two);
    return *nowhere;
}

__attribute__((noipa)) int outer(long n) {
    svint64_t vector = svdup_s64(n);
    KEEP(vector);
    return inner(n + 1) + 1;
}

int main(void) { return outer(3) + 1; }
