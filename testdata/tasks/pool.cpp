// An allocator of the program's own. As most do, it links a freed block through its first word.
#include <stddef.h>
#include <sys/mman.h>

static char *next;
static void *freed;

void *operator new(size_t size) {
    if (!next) next = (char *)mmap(0, 1 << 24, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    next += (size + 1023) & ~1023;
    return next - ((size + 1023) & ~1023);
}

void operator delete(void *block) noexcept {
    if (block) *(void **)block = freed, freed = block;
}

void operator delete(void *block, size_t) noexcept { operator delete(block); }
