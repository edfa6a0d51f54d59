/* A thread whose stack begins with a guard page inside its mapping, as under the newest glibc. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

static volatile int started;

static void *spin(void *unused) {
    volatile int mark = 77;
    for (started = 1;;) {}
}

int main(void) {
    enum { GUARD_INSTALL = 102, SIZE = 4 << 20 };
    char *stack = mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    pthread_attr_t attributes;
    pthread_t thread;
    madvise(stack, 4096, GUARD_INSTALL);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, SIZE);
    pthread_create(&thread, &attributes, spin, 0);
    while (!started) {}
    abort();
}
