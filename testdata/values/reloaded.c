/* Libraries that take a closed one's place, or are loaded twice. -DLIBRARY=name builds one. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>

#ifdef LIBRARY
__thread long LIBRARY = 1;
long plain;

void set(long value, int crash) {
    LIBRARY = plain = errno = value;
    if (crash)
        *(volatile int *)0 = 0;
}
#else
static void set(void *library, long value, int crash) { ((void (*)(long, int))dlsym(library, "set"))(value, crash); }

int main(int count, char **paths) {
    void *first = dlopen(paths[1], RTLD_NOW), *apart = dlmopen(LM_ID_NEWLM, paths[1], RTLD_NOW), *closed = dlopen(paths[2], RTLD_NOW);
    set(apart, 20, 0);
    set(closed, 30, 0);
    set(first, 10, 0);
    dlclose(closed);
    dlopen(paths[3], RTLD_NOW);
    errno = 11;
    if (count > 4)
        set(apart, 20, 1);
    return *(volatile int *)0;
}
#endif
