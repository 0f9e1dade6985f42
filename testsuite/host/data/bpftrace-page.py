"""bpftrace-page.py RELEASE PAGE: runs the page's one-liners in a guest. The values are those of fixtures/demo.c."""
import errno
import re
import signal
import subprocess
import sys

from page_tables import rows_with_code

TOTAL = 101 + 3 * 4321
TIMER = "Three ticks of a timer"
# Whole lines of the output.
EXPECTED = {
    "A greeting": ["ready"],
    TIMER: [r"\A1\n2\n3"],
    "Who opens what": ["demo opens /dev/zero", "demo opens /no/such/file"],
    "Opens that fail": [f"demo: -{errno.ENOENT}"],
    "Programs that start": ["demo runs /bin/true"],
    "A command's system calls": [r'calls\["getppid"\]=(0x)?7', r'calls\["read"\]=(0x)?4'],
    "Bytes read, by program": [rf'bytes\["demo"\]=({TOTAL}|{TOTAL:#x})'],
    "The sizes of reads": [r" *64 \|@+ +1", r" *4096 \|@+ +3"],
    "The same, in even steps": [r" *0 \|@+ +1", r" *4000 \|@+ +3"],
    "Their count, mean and total": [f"4 {TOTAL // 4} {TOTAL}"],
    "The time in a function": [r"demo ([2-9]\d{4}|\d{6,}) us"],
    "Calls of several functions": [r'calls\["vfs_read"\]=(0x)?4'],
    "A member of an argument": [r"\Azero\nzero\nzero\nzero"],
    "A structure in a program's memory": ["demo 20000123"],
    "Signals, from a tracepoint": [f"demo sends {signal.SIGUSR1.value}"],
    "The kernel's stack": [r".*\bvfs_read\b.*\n.*\bksys_read\b.*"],
    "A program's argument": [r"\A2\n3\n4"],
    "A program's result": [r"\A4\n9\n16"],
    "A program's stack": [r".*\bsquare\b.*\n.*\bmain\b.*"],
    "Who is on the CPUs": [r'ticks\["demo"\]=(0x)?[1-9a-f]\w*'],
}


def fault_with(task: str, foreign: str, script: str) -> str:
    said = subprocess.run(["stap", "-p1", "-e", foreign], capture_output=True, text=True).stderr
    if said.count("error:") != 1 or not re.search(r"is a bpftrace.*\[foreign-program\].*bpftrace\.md", said, re.S):
        return said or "the bpftrace program is accepted"
    command = [] if task == TIMER else ["-c", "./demo"]
    run = subprocess.run(["stap", f"--vm={sys.argv[1]}", *command, "-e", script], stdin=subprocess.DEVNULL,
                         capture_output=True, text=True)
    is_right = all(re.search(f"^{line}$", run.stdout, re.M) for line in EXPECTED[task])
    return "" if is_right and run.returncode == 0 and not run.stderr else f"it gave:\n{run.stdout}{run.stderr}"


rows = rows_with_code(sys.argv[2])
faults = [f"{row[0]}: {fault}" for row in rows if (fault := fault_with(*row))]
print(*faults, f"{len(rows) - len(faults)} of {len(EXPECTED)} one-liners see what the program did", sep="\n")
