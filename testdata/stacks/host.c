/* Loads the ledger, built as a library, in an unusual way, and runs it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef WIDE
int wide_data = 1;
void wide_code(void) {}
#else
static void *from_memory(const char *path) {
    char buffer[4096];
    int file = open(path, O_RDONLY), copy = memfd_create("plugin", 0);
    for (ssize_t size; (size = read(file, buffer, sizeof buffer)) > 0 && write(copy, buffer, size) == size;) {}
    snprintf(buffer, sizeof buffer, "/proc/%d/fd/%d", getpid(), copy); /* gdb would take "self" for itself. */
    return dlopen(buffer, RTLD_NOW);
}

/* Frees the room between a library's code and its data, and takes all that the kernel would hand out first. */
static void *into_gap(const char *path, const char *wide_path) {
    void *wide = dlopen(wide_path, RTLD_NOW);
    char *code = dlsym(wide, "wide_code"), *data = dlsym(wide, "wide_data");
    char *start = code + 0x8000 - (long)code % 4096, *end = data - 0x8000 - (long)data % 4096;
    munmap(start, end - start);
    for (char *page = end; page >= end;) page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *library = dlopen(path, RTLD_NOW);
    char *entry = dlsym(library, "main");
    return start < entry && entry < end ? library : NULL;
}

int main(int argc, char **argv) {
    void *library = argc > 2 ? into_gap(argv[1], argv[2]) : from_memory(argv[1]);
    return library ? ((int (*)(int, char **))dlsym(library, "main"))(1, argv) : 1;
}
#endif
