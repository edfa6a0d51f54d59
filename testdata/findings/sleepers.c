/* Each thread sleeps in another way, in a function named for it. The first holds all locks. */
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER, queue = PTHREAD_MUTEX_INITIALIZER, gate = PTHREAD_MUTEX_INITIALIZER, robust, urgent;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER, index_ = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t filled = PTHREAD_COND_INITIALIZER, opened = PTHREAD_COND_INITIALIZER;
pthread_barrier_t meeting;
sem_t tickets;
pthread_t first;
struct timespec deadline;
struct pollfd files[9];
_Atomic int at_gate;

#define SLEEPER(name, call) void *name(void *unused) { for (;;) call; return unused; }
SLEEPER(in_mutex, pthread_mutex_lock(&ledger))
SLEEPER(in_timed_mutex, pthread_mutex_timedlock(&ledger, &deadline))
SLEEPER(in_robust, pthread_mutex_lock(&robust))
SLEEPER(in_urgent, pthread_mutex_lock(&urgent))
SLEEPER(in_read, pthread_rwlock_rdlock(&table))
SLEEPER(in_write, pthread_rwlock_wrlock(&table))
SLEEPER(in_write_behind_reader, pthread_rwlock_wrlock(&index_))
SLEEPER(in_condition, (pthread_mutex_lock(&queue), pthread_cond_timedwait(&filled, &queue, &deadline)))
SLEEPER(in_retaking, (pthread_mutex_lock(&gate), at_gate = 1, pthread_cond_wait(&opened, &gate)))
SLEEPER(in_barrier, pthread_barrier_wait(&meeting))
SLEEPER(in_semaphore, sem_wait(&tickets))
SLEEPER(in_timed_semaphore, sem_timedwait(&tickets, &deadline))
SLEEPER(in_join, pthread_join(first, 0))
SLEEPER(in_poll, poll(files, 9, -1))
SLEEPER(in_empty_poll, poll(0, 0, 600000))
SLEEPER(in_sleep, sleep(600))

int main(void) {
    void *(*all[])(void *) = {
        in_mutex, in_timed_mutex, in_robust, in_urgent, in_read, in_write, in_write_behind_reader, in_condition, in_retaking,
        in_barrier, in_semaphore, in_timed_semaphore, in_join, in_poll, in_empty_poll, in_sleep,
    };
    pthread_mutexattr_t kind;
    pthread_t thread;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    first = pthread_self();
    deadline.tv_sec = time(0) + 600;
    for (int i = 0; i < 9; i++) files[i].fd = -1;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &kind);
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&urgent, &kind);
    pthread_barrier_init(&meeting, 0, 2);
    sem_init(&tickets, 0, 0);
    pthread_mutex_lock(&ledger);
    pthread_mutex_lock(&robust);
    pthread_mutex_lock(&urgent);
    pthread_rwlock_wrlock(&table);
    pthread_rwlock_rdlock(&index_);
    for (unsigned i = 0; i < sizeof all / sizeof *all; i++) pthread_create(&thread, 0, all[i], 0);
    while (!at_gate) usleep(1000);
    pthread_mutex_lock(&gate);
    pthread_cond_signal(&opened);
    dprintf(1, "ready\n");
    for (;;) pause();
}
