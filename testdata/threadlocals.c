/* Thread-locals in the program, in a library that it links and in one that it opens. -DLIBRARY=name builds a library. */
#ifdef LIBRARY
#define JOIN(a, b) a##b
#define SETTER(name) JOIN(set_, name)
__thread int LIBRARY = 1;
void SETTER(LIBRARY)(int value) { LIBRARY = value; }
#else
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

__thread int own = 1;
void set_linked(int);
static void (*set_opened)(int);
static pthread_barrier_t all;
static int *volatile nowhere;

static void set(int base) { own = base + 1; set_linked(base + 2); set_opened(base + 3); }
static void *bystander(void *unused) { pthread_barrier_wait(&all); pthread_barrier_wait(&all); return unused; }
static void *crasher(void *unused) { set(20); pthread_barrier_wait(&all); errno = EPIPE; *nowhere = 0; return unused; }

int main(int count, char **arguments) {
    pthread_t thread;
    set_opened = dlsym(dlopen(arguments[count - 1], RTLD_NOW), "set_opened");
    set(10);
    pthread_barrier_init(&all, 0, 3);
    pthread_create(&thread, 0, bystander, 0);
    pthread_create(&thread, 0, crasher, 0);
    bystander(0);
}
#endif
