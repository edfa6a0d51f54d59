// Reserves much and touches little, so that its core is mostly holes.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { page = 4096, size = 64 << 20 };
char *area;

__attribute__((noinline)) static void keep(void) { *(void **)(area + size / 2) = malloc(12345); }

// Wipes the copies of that pointer from the stack.
__attribute__((noinline)) static void wipe(void) {
    volatile char room[8192];
    for (unsigned i = 0; i < sizeof room; i++) room[i] = 0;
}

int main(void) {
    area = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(area, size, MADV_NOHUGEPAGE);
    for (int i = 0; i < 4; i++) area[100 * page + i] = area[101 * page - 4 + i] = 0xe0 + 7 * i;
    keep();
    wipe();
    abort();
}
