// Each thread sleeps on something outside the process. The argument is a folder for its files.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FROM_CHILD = 20, TO_CHILD, OWN, OWN_END, LISTENER, CLIENT, PAIR, WHOLE, RANGE, OPEN_RANGE, EVENTS, EPOLL, GONE, HELD, FIFO };
static pid_t child;
static char buffer[1 << 20];

static void place(int fd, int at) { dup2(fd, at), close(fd); }
static int file(const char *name) { return open(name, O_RDWR | O_CREAT, 0600); }
static int lock_range(int fd, int how, int start) { return fcntl(fd, how, &(struct flock){.l_type = F_WRLCK, .l_start = start, .l_len = 10}); }

#define THREAD(name, call) static void *name(void *unused) { for (;;) (void)!call; }
THREAD(in_read, read(FROM_CHILD, buffer, 1))
THREAD(in_write, write(TO_CHILD, buffer, sizeof buffer))
THREAD(in_own, read(OWN, buffer, 1))
THREAD(in_fifo, read(FIFO, buffer, 1))
THREAD(in_accept, accept(LISTENER, 0, 0))
THREAD(in_recv, recv(CLIENT, buffer, 1, 0))
THREAD(in_pair, recv(PAIR, buffer, 1, 0))
THREAD(in_flock, flock(WHOLE, LOCK_EX))
THREAD(in_range, lock_range(RANGE, F_SETLKW, 15))
THREAD(in_open_range, lock_range(OPEN_RANGE, F_OFD_SETLKW, 0))
THREAD(in_epoll, epoll_wait(EPOLL, (void *)buffer, 1, -1))
THREAD(in_poll, poll((struct pollfd[]){{OWN, POLLIN}, {-1}, {EVENTS, POLLIN}}, 3, -1))
THREAD(in_open, open("unopened", O_RDONLY))
THREAD(in_waitpid, waitpid(child, 0, 0))

static void *in_select(void *unused) {
    for (fd_set set;;) {
        FD_ZERO(&set);
        FD_SET(EVENTS, &set);
        select(EVENTS + 1, &set, 0, 0, 0);
    }
}

int main(int argc, char **argv) {
    int down[2], up[2], own[2], pair[2], listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    if (chdir(argv[1]) || pipe(down) || pipe(up) || socketpair(AF_UNIX, SOCK_STREAM, 0, pair) || mkfifo("fifo", 0600) || mkfifo("unopened", 0600) ||
        bind(listener, (void *)&address, size) || listen(listener, 1) || getsockname(listener, (void *)&address, &size))
        return 1;
    if ((child = fork()) == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL), prctl(PR_SET_NAME, "helper");
        close(down[1]), close(up[0]), close(pair[0]);
        int whole = file("whole");
        if (fork() == 0) // The lock outlives the process that took it.
            _exit(flock(whole, LOCK_SH));
        wait(0);
        lock_range(file("range"), F_SETLK, 10), lock_range(file("open-range"), F_OFD_SETLK, 5);
        accept(listener, 0, 0), open("fifo", O_WRONLY);
        (void)!write(up[1], "", 1);
        for (;;)
            pause();
    }
    close(down[0]), close(up[1]), close(pair[1]);
    place(up[0], FROM_CHILD), place(down[1], TO_CHILD), place(pair[0], PAIR), place(listener, LISTENER), place(socket(AF_INET, SOCK_STREAM, 0), CLIENT);
    if (connect(CLIENT, (void *)&address, size) || (place(open("fifo", O_RDONLY), FIFO), read(FROM_CHILD, buffer, 1)) != 1 || pipe(own))
        return 1;
    place(own[0], OWN), place(own[1], OWN_END), place(file("whole"), WHOLE), place(file("range"), RANGE), place(file("open-range"), OPEN_RANGE);
    place(eventfd(0, 0), EVENTS), place(epoll_create1(0), EPOLL), place(file("gone\033"), GONE), place(file("held"), HELD);
    unlink("gone\033"), flock(HELD, LOCK_EX), epoll_ctl(EPOLL, EPOLL_CTL_ADD, EVENTS, &(struct epoll_event){EPOLLIN});
    void *(*threads[])(void *) = {in_read, in_write, in_own, in_fifo, in_accept, in_recv, in_pair, in_flock, in_range, in_open_range,
                                  in_epoll, in_poll, in_select, in_open, in_waitpid};
    for (unsigned i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_create(&(pthread_t){0}, 0, threads[i], 0);
    puts("ready"), fflush(stdout);
    while (getchar() != EOF)
        printf("%d %d\n", child, ntohs(address.sin_port)), fflush(stdout);
}
