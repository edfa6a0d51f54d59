/* Calls through code that it generates and describes to no one. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

__attribute__((noipa)) void called_back(void) { abort(); }

int main(void) {
    /* push %rbp; mov %rsp,%rbp; sub $32,%rsp; call *%rdi; jmp *%rax, as an interpreter would go on */
    static const char code[] = "\x55\x48\x89\xe5\x48\x83\xec\x20\xff\xd7\xff\xe0";
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ((void (*)(void (*)(void)))memcpy(page, code, sizeof code))(called_back);
    return 1;
}
