"""Run by gdb: lets a program take the signals that it handles, and dumps it at the one that would end it."""
import gdb


def handled(signal):
    with open(f"/proc/{gdb.selected_inferior().pid}/status") as status:
        caught = next(line for line in status if line.startswith("SigCgt:"))
    return int(caught.split()[1], 16) >> (signal - 1) & 1


gdb.execute("handle all nostop noprint pass")
gdb.execute("handle SIGSEGV SIGBUS SIGFPE SIGILL SIGABRT SIGQUIT SIGSYS stop")
gdb.execute("run")
while handled(int(gdb.parse_and_eval("$_siginfo.si_signo"))):
    gdb.execute("continue")
gdb.execute("generate-core-file core")
gdb.execute("kill")
