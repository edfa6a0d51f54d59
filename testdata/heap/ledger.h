/* A log of the allocator's calls, in the file that HEAP_LOG names: for each an address and its usable size, or 0 if it was freed.
   An allocation is noted after the call and a release before it, so the order is true among threads too. */
#include <fcntl.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static unsigned char *ledger;
static unsigned long entries;

static void note(void *block, size_t size) {
    enum { ROOM = 32 << 20 };
    if (!ledger) {
        int file = open(getenv("HEAP_LOG"), O_RDWR | O_CREAT | O_TRUNC, 0600);
        if (ftruncate(file, ROOM)) _exit(3);
        ledger = mmap(0, ROOM, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    if (!block) return;
    unsigned char *entry = ledger + 16 * __atomic_fetch_add(&entries, 1, __ATOMIC_SEQ_CST);
    for (int i = 0; i < 8; i++) {
        entry[i] = ~(uint64_t)(uintptr_t)block >> 8 * i; /* Inverted, to keep nothing alive. */
        entry[8 + i] = (uint64_t)size >> 8 * i;
    }
}

static void *noted(void *block) {
    note(block, malloc_usable_size(block));
    return block;
}

/* The allocator's own totals go under the addresses 1 to 3. mallinfo is mallinfo2 in 32 bits, and older. */
static void note_totals(void) {
    struct mallinfo totals = mallinfo();
    note((void *)1, totals.arena);
    note((void *)2, totals.fordblks);
    note((void *)3, totals.hblkhd);
}
