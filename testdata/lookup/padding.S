// A unit with nothing in its 40 MB, which makes a program's debug information large.
.section .debug_abbrev, "", %progbits
1:  .byte 1, 0x11, 0, 0, 0, 0
.section .debug_info, "", %progbits
    .long 3f - 2f
2:  .short 4
    .long 1b
    .byte __SIZEOF_POINTER__, 1
    .zero 40000000
3:
.section .note.GNU-stack, "", %progbits
