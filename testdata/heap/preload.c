/* Logs every call that a real program makes to the allocator, until it aborts. */
#include <errno.h>
#include <signal.h>

#include "ledger.h"

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t), *__libc_memalign(size_t, size_t);
void __libc_free(void *);

void *malloc(size_t size) { return noted(__libc_malloc(size)); }
void *calloc(size_t count, size_t size) { return noted(__libc_calloc(count, size)); }
void *memalign(size_t align, size_t size) { return noted(__libc_memalign(align, size)); }
void *aligned_alloc(size_t align, size_t size) { return memalign(align, size); }
int posix_memalign(void **block, size_t align, size_t size) { return (*block = memalign(align, size)) ? 0 : ENOMEM; }
void free(void *block) { note(block, 0), __libc_free(block); }
void *realloc(void *block, size_t size) { return note(block, 0), noted(__libc_realloc(block, size)); }
void abort(void) { for (note_totals();;) raise(SIGABRT); }
