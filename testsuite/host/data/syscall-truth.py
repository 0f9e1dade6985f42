#!/usr/bin/env python3
"""usage: syscall-truth.py ARCHITECTURE CHECKOUT KERNEL-HEADERS STRACE-OUTPUT

Compares what Spile shows for fixtures/every-call.c with the kernel's headers and with strace. It prints each
difference that syscall-differences.txt does not excuse, and each excuse that is no longer needed.
"""
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path


@dataclass
class Architecture:
    wide_abi: str
    narrow_abi: str
    folder: str  # Under the kernel's arch/.
    compiler: str
    numbers: tuple[str, str]  # Generated headers, for the wide ABI and for the narrow one.
    functions: str
    own_headers: list[str]
    output: str
    first_call: str
    least_compared: dict[str, int]


ARCHITECTURE_NAME = sys.argv[1]
ARCHITECTURE = {
    "x86_64": Architecture("x86-64", "i386", "x86", "gcc", ("uapi/asm/unistd_64.h", "uapi/asm/unistd_32.h"),
                           "asm/syscalls_{}.h", ["asm/prctl"], "syscall-every-call.out", "read",
                           {"numbers": 800, "counts": 780, "numeric arguments": 1800, "flag names": 900}),
    "arm64": Architecture("arm64", "arm", "arm64", "aarch64-linux-gnu-gcc", ("uapi/asm/unistd_64.h", "asm/unistd_32.h"),
                          "asm/syscall_table_{}.h", [], "syscall-every-call.arm64.out", "io_setup",
                          {"numbers": 720, "counts": 700, "numeric arguments": 1600, "flag names": 900}),
}[ARCHITECTURE_NAME]
WIDE, NARROW = ARCHITECTURE.wide_abi, ARCHITECTURE.narrow_abi
ABIS = {WIDE: 64, NARROW: 32}
UAPI_HEADERS = """asm/ioctls asm/termbits asm/signal asm/siginfo asm/socket linux/bpf linux/close_range
    linux/eventfd linux/eventpoll linux/fadvise linux/falloc linux/fanotify linux/fcntl linux/fiemap linux/fs
    linux/futex linux/in linux/in6 linux/inotify linux/io_uring linux/ioprio linux/ipc linux/kcmp linux/kexec
    linux/keyctl linux/membarrier linux/memfd linux/mempolicy linux/mman linux/module linux/mount linux/msg
    linux/perf_event linux/prctl linux/ptrace linux/quota linux/random linux/reboot linux/resource linux/sched
    linux/seccomp linux/sem linux/shm linux/signalfd linux/sockios linux/stat linux/tcp linux/time
    linux/timerfd linux/timex linux/udp linux/wait linux/xattr""".split()
# The kernel exports some of its numbers, such as those of sockets, only through the C library.
LIBC_HEADERS = """fcntl netinet/in netinet/tcp netinet/udp sched signal sys/mount sys/ptrace sys/socket sys/swap
    unistd""".split()

# Each pattern is a type's name, with its width and whether it is signed. A width of 0 is the ABI's.
C_TYPES = [
    (r"umode_t|old_[ug]id_t|compat_mode_t", 16, False),
    (r"int|(__)?s32|(compat_)?(pid|key|timer|clockid|mqd|key_serial|rwf)_t|compat_(long|off|ssize)_t", 32, True),
    (r"unsigned( int)?|(__)?u32|uint|uint32_t|([ugq]id|compat_\w+)_t|enum \w+", 32, False),
    (r"long|off_t", 0, True),
    (r"unsigned long|size_t|aio_context_t|old_sigset_t|cap_user_\w+|__sighandler_t|.*[*\]].*", 0, False),
    (r"loff_t", 64, True),
    (r"(__)?u64", 64, False),
]

# The ways in which strace writes a first argument of -1.
MINUS_ONE = r"(\w+=)?(-1|0xf{4}|0177777|65535|4294967295|1844674\d+|~\[|<)"

Difference = tuple[str, str]  # What differs, as the list of excuses names it, and how.
compared: Counter[str] = Counter()


@dataclass
class Call:
    abi: str
    number: int
    name: str  # From syscall_any.
    alias: str | None  # From syscall.*.
    arguments: list[str]


def output_of(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def split_arguments(text: str) -> list[str]:
    text = re.sub(r"/\*.*?\*/", "", text)
    text = re.sub(r"\[.*?\]|\{.*?\}", "[]", text)
    return [word.strip() for word in text.split(",") if word.strip()]


def recorded_calls(checkout: Path) -> list[Call]:
    calls = []
    for line in (checkout / "testsuite/run/tapsets" / ARCHITECTURE.output).read_text().split("\n"):
        if line:
            match = re.match(r"(\S+) (\d+) (\w+):(?: (\w+)\((.*?)\)(?: |$)|$)", line)
            assert match, line
            calls.append(Call(match[1], int(match[2]), match[3], match[4], split_arguments(match[5] or "")))
    return calls


class Kernel:
    """What one kernel's headers say."""

    def __init__(self, headers: Path) -> None:
        self.headers = headers
        # Debian keeps the headers that all its flavours share in a folder of their own.
        shared = headers.with_name(re.sub(r"-(cloud-|rt-)?a(md|rm)64$", "-common", headers.name))
        self.source = shared if shared.is_dir() else headers
        generated = headers / "arch" / ARCHITECTURE.folder / "include/generated"
        self.names: dict[tuple[str, int], str] = {}
        self.functions: dict[tuple[str, int], list[str]] = {}
        for (abi, bits), numbers in zip(ABIS.items(), ARCHITECTURE.numbers):
            for name, number in re.findall(r"__NR_(\w+) (\d+)", (generated / numbers).read_text()):
                if name != "syscalls":
                    self.names[abi, int(number)] = name
            table = (generated / ARCHITECTURE.functions.format(bits)).read_text()
            for number, functions in re.findall(r"\((\d+), (.*)\)", table):
                self.functions[abi, int(number)] = functions.split(", ")
        self.prototypes = self.read_prototypes()

    def read_prototypes(self) -> dict[str, list[str]]:
        text = "".join((self.source / "include/linux" / name).read_text() for name in ("syscalls.h", "compat.h"))
        unistd = self.source / "arch" / ARCHITECTURE.folder / "include/asm/unistd.h"
        wanted = set(re.findall(r"__ARCH_WANT_\w+", unistd.read_text()))
        # The wrappers would hide the prototypes.
        text = re.sub(r"#\s*include.*", "", text).replace("CONFIG_ARCH_HAS_SYSCALL_WRAPPER", "NEVER")
        text = output_of("cpp", "-P", "-w", "-D__user=", "-Dconst=", "-DBITS_PER_LONG=64",
                         *(f"-D{name}" for name in wanted),
                         "-imacros", str(self.headers / "include/generated/autoconf.h"), text=text)
        found = re.findall(r"asmlinkage\s+\w+\s+(\w+)\s*\(([^;]*)\);", text)
        return {name: [" ".join(word.split()) for word in words.split(",") if word.strip() != "void"]
                for name, words in found}

    def prototype(self, call: Call) -> list[str] | None:
        # Of two functions, the last serves 32-bit calls. If only arch/ declares it, the 32-bit kernel's must do.
        functions = self.functions[call.abi, call.number]
        functions = functions[:1] if call.abi == WIDE else functions[::-1]
        return next((self.prototypes[name] for name in functions if name in self.prototypes), None)

    def values_of(self, names: set[str]) -> dict[str, int]:
        folders = [self.source / "arch" / ARCHITECTURE.folder / "include/uapi",
                   self.headers / "arch" / ARCHITECTURE.folder / "include/generated/uapi", self.source / "include/uapi"]
        # These are the headers as they are before `make headers_install` strips the kernel's annotations from them.
        flags = [f"-D{name}=" for name in ("__EXPORTED_HEADERS__", "__LINUX_COMPILER_H", "__user", "__force",
                                           "__attribute_const__")]
        flags += [*(f"-I{folder}" for folder in folders), "-idirafter", str(self.source / "include")]
        values = constants(names, UAPI_HEADERS + ARCHITECTURE.own_headers, flags)
        return values | constants(names - values.keys(), LIBC_HEADERS, ["-D_GNU_SOURCE"])


def constants(names: set[str], headers: list[str], flags: list[str]) -> dict[str, int]:
    """Asks the compiler for the low 32 bits of those names that the headers define."""
    def compile_for(chosen: set[str]) -> subprocess.CompletedProcess[str]:
        lines = [f"#include <{header}.h>" for header in headers]
        lines += [f"const long value_of_{name} = (1L << 32) | (unsigned)({name});" for name in chosen]
        return subprocess.run(["env", "LC_ALL=C", ARCHITECTURE.compiler, "-w", "-S", "-o-", "-xc", *flags, "-"],
                              input="\n".join(lines), capture_output=True, text=True)

    result = compile_for(names - set(re.findall(r"'(\w+)' undeclared", compile_for(names).stderr)))
    if result.returncode:
        sys.exit(result.stderr)
    found = re.findall(r"value_of_(\w+):\s+\.(?:quad|xword)\s+(\d+)", result.stdout)
    return {name: int(value) % 2**32 for name, value in found}


def traced_calls(trace: Path) -> dict[tuple[str, str], list[str]]:
    """The arguments that strace shows. The fixture starts each ABI with call 0, and goes up."""
    calls: dict[tuple[str, str], list[str]] = {}
    abi = None
    for name, text in re.findall(r"^\d+ +(\w+)\((.*?)(?:\) += | <unfinished)", trace.read_text(), re.MULTILINE):
        if name == ARCHITECTURE.first_call and re.match(MINUS_ONE, text) and not abi:
            abi = WIDE
        elif name == "restart_syscall" and (WIDE, name) in calls:
            abi = NARROW
        # The calls with which the fixture forks and waits start with another number than -1, or pass NULL.
        if abi and (not text or re.match(MINUS_ONE, text)):
            if (abi, name) not in calls or "NULL" not in text:
                calls[abi, name] = split_arguments(text)
    return calls


def named_values(checkout: Path) -> Iterator[tuple[str, str, int]]:
    """Each set of runtime/abi/syscall_formats.h, with each of its names and the value that Spile gives it."""
    rows = "#define ROW(set, prefix, mask, choices, bits) @set, prefix, choices, bits\nSTP_SYSCALL_NAME_SETS(ROW)"
    text = output_of("cpp", "-P", "-imacros", str(checkout / "runtime/abi/syscall_formats.h"),
                     "-imacros", str(checkout / "runtime/arch" / ARCHITECTURE_NAME / "syscall_flags.h"), text=rows)
    for row in text.split("@")[1:]:
        group, *literals = row.split(",")
        prefix, choices, bits = ("".join(re.findall(r'"(.*?)"', literal)) for literal in literals)
        for words, are_bits in ((choices, False), (bits, True)):
            position = -1
            for word in words.split():
                jump, _, name = word.rpartition("=")
                position = int(jump, 0) if jump else position + 1
                value = 1 << position if are_bits else position
                yield group, name[1:] if name[0] == "^" else prefix + name, value % 2**32


def described_formats(checkout: Path) -> dict[str, list[str]]:
    """The formats of each 64-bit call's arguments, since -1 looks the same as an int and as a long."""
    text = re.sub(r'"\s+"', "", (checkout / "translator/probes/syscall_signatures.cpp").read_text())
    return {name: [word.partition(":")[2] or "int" for word in words.split() if word[0] not in "=+>/&?-"]
            for name, words in re.findall(r'\{"(\w+)", "(.*?)"\}', text)}


def type_of(parameter: str, abi: str) -> tuple[int, bool]:
    # A prototype need not name its parameters.
    for name in (parameter, parameter.rpartition(" ")[0]):
        for pattern, width, is_signed in C_TYPES:
            if re.fullmatch(pattern, name):
                return width or ABIS[abi], is_signed
    raise ValueError(f"the type of '{parameter}' is not in C_TYPES")


def as_number(text: str) -> int | None:
    text = text.rpartition("=")[2]
    if not re.fullmatch(r"-?\d+|0x[0-9a-f]+", text):
        return None
    return int(text, 8) if re.fullmatch(r"0\d+", text) else int(text, 0)


def traced_number(text: str, abi: str) -> int | None:
    value = as_number(text)
    if abi == WIDE or value is None or value < 2**63:
        return value
    # The fixture's i386 calls come from a 64-bit process, so strace sees upper halves that the kernel ignores.
    # Any other number this large is an offset in two registers.
    return value % 2**32 if value >= 2**64 - 6 else value - 2**64


def check_numbers(calls: list[Call], kernel: Kernel) -> Iterator[Difference]:
    shown = {(call.abi, call.number): call.name for call in calls}
    for (abi, number), name in kernel.names.items():
        compared["numbers"] += 1
        if shown.get((abi, number)) != name:
            yield f"number {abi} {name}", f"Spile calls {number} {shown.get((abi, number))}"
    for call in calls:
        if (call.abi, call.number) not in kernel.names and call.name != "unknown":
            yield f"number {call.abi} {call.name}", f"the kernel has no call {call.number}"
        elif call.alias != call.name and call.name != "unknown":
            yield f"alias {call.abi} {call.name}={call.alias or ''}", "syscall.* gives another name, or none"


def check_arguments(call: Call, prototype: list[str] | None, traced: list[str] | None,
                    formats: list[str]) -> Iterator[Difference]:
    """A count or a value is right if the prototype or strace has it so: strace knows that an unsigned fd can be -1."""
    counts = {source: len(words) for source, words in (("kernel", prototype), ("strace", traced)) if words is not None}
    if not counts:
        yield f"count {call.abi} {call.name}", "there is no prototype, and strace does not show it"
        return
    compared["counts"] += 1
    if len(call.arguments) not in counts.values():
        yield f"count {call.abi} {call.name}", f"Spile shows {len(call.arguments)} arguments, against {counts}"
    register = 0
    for index, text in enumerate(call.arguments):
        value = as_number(text)
        parameter = prototype[register] if prototype and register < len(prototype) else None
        passed = -(register + 1)
        register += 2 if value is not None and value < -2**32 else 1
        if value is None:
            continue
        compared["numeric arguments"] += 1
        where = f"{call.abi} {call.name}.{index + 1}"
        truths = {}
        if traced and index < len(traced):
            truths["strace"] = traced_number(traced[index], call.abi)
        if parameter and parameter.endswith("pos_low"):
            truths[parameter] = (passed - 1) << 32 | passed % 2**32
        elif parameter:
            width, is_signed = type_of(parameter, call.abi)
            truths[parameter] = passed if is_signed else passed % 2**width
            if call.abi == WIDE and value < 0 and width != (64 if formats[index] == "long" else 32):
                yield f"width {where}", f"Spile reads '{parameter}' as {formats[index]}"
        if value not in truths.values():
            yield f"argument {where}", f"Spile shows {text}, against {truths}"


def check_flag_names(checkout: Path, kernel: Kernel) -> Iterator[Difference]:
    named = list(named_values(checkout))
    truth = kernel.values_of({name for _, name, _ in named})
    for group, name, value in named:
        compared["flag names"] += 1
        if truth.get(name) != value:
            theirs = hex(truth[name]) if name in truth else "nothing"
            yield f"flag {group} {name}={value:#x}", f"the headers have {theirs}"


def differences(checkout: Path, kernel: Kernel, trace: Path) -> Iterator[Difference]:
    calls, traced, formats = recorded_calls(checkout), traced_calls(trace), described_formats(checkout)
    yield from check_numbers(calls, kernel)
    for call in calls:
        if call.alias and (call.abi, call.number) in kernel.names:
            yield from check_arguments(call, kernel.prototype(call), traced.get((call.abi, call.name)),
                                       formats.get(call.name, []))
    yield from check_flag_names(checkout, kernel)


def read_excuses() -> list[str]:
    excuses = []
    files = ("syscall-differences.txt", f"syscall-differences.{ARCHITECTURE_NAME}.txt")
    for line in "".join(Path(__file__).with_name(file).read_text() for file in files).split("\n"):
        if line and not line.startswith("#"):
            kind, place, *names = line.split()
            place = {"64-bit": WIDE, "32-bit": NARROW}.get(place, place)
            excuses += [f"{kind} {place} {name}" for name in names]
    return excuses


def main() -> None:
    checkout, headers, trace = map(Path, sys.argv[2:])
    excuses, used = read_excuses(), set()
    for what, how in differences(checkout, Kernel(headers), trace):
        matching = {excuse for excuse in excuses if fnmatchcase(what, excuse)}
        used |= matching
        if not matching:
            print(f"{what}: {how}")
    for excuse in excuses:
        # A newer strace knows more calls, and so settles some of the counts and arguments.
        if excuse not in used and not excuse.startswith(("count", "argument")):
            print(f"{excuse}: excused, but does not differ")
    # A parser that found nothing would find no difference either.
    for kind, least in ARCHITECTURE.least_compared.items():
        print(f"{kind}: {'enough' if compared[kind] >= least else f'only {compared[kind]}'} compared")
    print(dict(compared), file=sys.stderr)


if __name__ == "__main__":
    main()
