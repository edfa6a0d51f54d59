/* An interpreter in outline. Two threads stand in the same C frames and in different functions of the script, and a task is suspended. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* All words, for the sake of the reader. */
struct toy_frame {
    const char *function;
    long line, count;
    struct toy_frame *caller;
};

const char *toy_error;
struct toy_frame toy_start = {"start", 40, 7}, toy_sleep = {"sleep", 31, 250, &toy_start}, *toy_suspended = &toy_sleep;
struct toy_frame *toy_running[3];
static _Atomic int waiting;

__attribute__((noinline)) void builtin(int fails) {
    if (fails) {
        while (waiting < 2) usleep(1000);
        toy_error = "the basket is empty";
        abort();
    }
    for (waiting++;;) pause();
}

/* One call interprets two functions. */
__attribute__((noinline)) int toy_run(long thread, const char *function) {
    struct toy_frame outer = {"serve", 10, thread}, inner = {function, 20 + thread, 100 + thread, &outer};
    toy_running[thread] = &inner;
    builtin(thread == 0);
    return toy_running[thread]->line;
}

static void *work(void *thread) { return (void *)(long)toy_run((long)thread, thread == (void *)1 ? "restock" : "audit"); }

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, (void *)1);
    pthread_create(&thread, NULL, work, (void *)2);
    return toy_run(0, "checkout") + 1;
}
