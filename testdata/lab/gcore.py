"""Run by gdb: lets a program take the signals that it handles, and dumps it at the one that would end it."""
import gdb


def handled(signal):
    with open(f"/proc/{gdb.selected_inferior().pid}/status", errors="replace") as status:
        caught = next(line for line in status if line.startswith("SigCgt:"))
    return int(caught.split()[1], 16) >> (signal - 1) & 1


def dumped_gigabytes():
    """gcore writes out even what was only reserved, unless that is marked dd."""
    total = 0
    with open(f"/proc/{gdb.selected_inferior().pid}/smaps", errors="replace") as smaps:
        for key, *words in map(str.split, smaps):
            if key == "Size:":
                kilobytes = int(words[0])
            elif key == "VmFlags:" and "dd" not in words:
                total += kilobytes
    return total >> 20


gdb.execute("handle all nostop noprint pass")
gdb.execute("handle SIGSEGV SIGBUS SIGFPE SIGILL SIGABRT SIGQUIT SIGSYS SIGXCPU SIGXFSZ stop")
gdb.execute("run")
gdb.execute("set language c")
while handled(int(gdb.parse_and_eval("$_siginfo.si_signo"))):
    gdb.execute("continue")
if dumped_gigabytes() > 16:
    open("too-large", "w").close()
else:
    gdb.execute("generate-core-file core")
gdb.execute("kill")
