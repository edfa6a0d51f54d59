/* A process with every kind of mapping, of which it has touched a page each. It answers a line of input with what it takes up. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SIZE = 32 << 20, MIDDLE = SIZE / 2, WRITABLE = PROT_READ | PROT_WRITE };
char *anonymous, *segment, *memfd, *private_memfd, *file, *private_file, *records, *inherited, *only_read, *cleared, *ballast;

/* Each file has a byte in its middle that this process has not seen. */
static int prepare(int fd, int size) {
    ftruncate(fd, size);
    pwrite(fd, "\x07", 1, size / 2);
    return fd;
}

static char *map(int fd, int flags) {
    char *start = mmap(NULL, SIZE, WRITABLE, fd < 0 ? flags | MAP_ANONYMOUS : flags, fd, 0);
    start[0] = 42;
    return start;
}

static long kilobytes(const char *key) {
    static char text[4096];
    int fd = open("/proc/self/smaps_rollup", O_RDONLY);
    read(fd, text, sizeof text - 1);
    close(fd);
    return atol(strstr(text, key) + strlen(key));
}

static void serve(int fd, char *shown[]) {
    for (char line[16]; read(0, line, sizeof line) > 0;) {
        struct stat info;
        fstat(fd, &info);
        dprintf(1, "%ld %ld %ld\n", kilobytes("Rss:"), kilobytes("Private_Dirty:"), info.st_blocks / 2);
    }
}

int main(int argc, char **argv) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    inherited = memset(map(-1, MAP_PRIVATE), 5, SIZE);
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pause();
    }
    chdir(argv[1]);
    int fd = prepare(memfd_create("ring", 0), SIZE), id = shmget(IPC_PRIVATE, SIZE, 0600);
    anonymous = map(-1, MAP_SHARED);
    *(segment = shmat(id, NULL, 0)) = 42;
    shmctl(id, IPC_RMID, NULL);
    memfd = map(fd, MAP_SHARED);
    private_memfd = map(fd, MAP_PRIVATE);
    file = map(prepare(open("table", O_RDWR | O_CREAT, 0600), SIZE), MAP_SHARED);
    private_file = map(prepare(open("copy", O_RDWR | O_CREAT, 0600), SIZE), MAP_PRIVATE);
    records = mmap(NULL, 8192, PROT_READ, MAP_SHARED, prepare(open("records", O_RDWR | O_CREAT, 0600), 8192), 0);

    only_read = calloc(16, SIZE);
    for (long at = 0; at < 16L * SIZE; at += 4096) (void)*(volatile char *)&only_read[at];
    if (argc > 2) {
        cleared = memset(malloc(300 << 20), 0, 300 << 20);
        ballast = memset(malloc(atoi(argv[2]) << 20), 1, atoi(argv[2]) << 20);
    }
    write(1, "ready\n", 6);
    serve(fd, (char *[]){anonymous, segment, memfd, private_memfd, file, private_file, records, inherited});
}
