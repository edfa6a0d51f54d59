/* Stands in for the C library, so that the demo needs no file of the machine that it is shown on. */
#include "shop.h"

volatile long last_recorded;
void record(long value) { last_recorded = value; }

/* Unmaps the kernel's vDSO, which would otherwise go into the core. It is given the initial stack. */
__attribute__((used)) static void leave_kernel_out(long *word) {
    enum { AT_SYSINFO_EHDR = 33, MUNMAP = 11 };
    for (word += *word + 2; *word++;) {}
    while (word[0] != AT_SYSINFO_EHDR) word += 2;
    long call = MUNMAP;
    __asm__ volatile("syscall" : "+a"(call) : "D"(word[1]), "S"(8192) : "rcx", "r11", "memory");
}

__asm__(".globl _start; .type _start, @function; _start: .cfi_startproc; .cfi_undefined rip;"
        "mov %rsp, %rdi; call leave_kernel_out; call main; hlt; .cfi_endproc; .size _start, . - _start");
