/* A parent with idle workers, and odd ones: each holds, or waits for, a pipe, a file lock or a shared mutex.
   It prints "ready" once all are asleep, and answers any line with the odd ones' IDs. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t *ledger;
static int orders[2];
static const char *lock_path;

static void idle(void) { for (;;) pause(); }

static void hold(void) {
    flock(open(lock_path, O_RDWR | O_CREAT, 0600), LOCK_EX);
    pthread_mutex_lock(ledger);
    for (;;) pause();
}

static void read_orders(void) { char c; read(orders[0], &c, 1); }
static void lock_file(void) { flock(open(lock_path, O_RDWR), LOCK_EX); }
static void lock_ledger(void) { pthread_mutex_lock(ledger); }

/* Starts a child, and waits until it sleeps in a system call. */
static int start(void (*work)(void), int call) {
    int pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        close(0), close(1);
        work();
        _exit(0);
    }
    char path[64];
    sprintf(path, "/proc/%d/syscall", pid);
    for (int now = -1; now != call; usleep(200)) {
        FILE *file = fopen(path, "r");
        if (fscanf(file, "%d", &now) != 1) now = -1;
        fclose(file);
    }
    return pid;
}

int main(int count, char **arguments) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    lock_path = arguments[2];
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    ledger = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutex_init(ledger, &shared);
    pipe(orders);
    int holder = start(hold, SYS_pause);
    close(orders[1]);
    int reader = start(read_orders, SYS_read), locker = start(lock_file, SYS_flock), waiter = start(lock_ledger, SYS_futex);
    for (int i = atoi(arguments[1]); i > 0; i--) start(idle, SYS_pause);
    puts("ready");
    for (char line[64]; fflush(stdout), fgets(line, sizeof line, stdin);) printf("%d %d %d %d\n", holder, reader, locker, waiter);
}
