"""Drives the sampler library through the protocol. Every expected figure comes from the CPU time that was asked for."""
import os
import struct
import subprocess
import time

from frames import END, START, Client, frame, read_frame

CLOCK_MONOTONIC_COARSE = 6
TICK = time.clock_getres(CLOCK_MONOTONIC_COARSE)


class Program:
    def __init__(self):
        self.process = subprocess.Popen("./obedient", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                                        env={"LD_PRELOAD": os.environ["SAMPLER"]})
        self.pid = self.process.pid
        self.do("where")

    def do(self, line):
        print(line, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    def session(self, options=""):
        client = Client(self.pid)
        assert client.start(options) == "ok"
        return client


def check(what, holds, *evidence):
    print(what if holds else f"NOT {what}: {evidence}")


def near(value, wanted, margin):
    return abs(value - wanted) <= wanted * margin


def whole_exchange(program):
    began = time.monotonic_ns()
    client = program.session("freq=4000 signal=14 dump_callchain=1")
    client.read_until(lambda: (program.pid, "obedient") in client.names)
    program.do("burn 500")
    helper = program.do("thread 300")
    program.do("name 0 renamed")
    client.read_until(lambda: (program.pid, "renamed") in client.names)
    code = program.do("load 0 ./libburner.so")
    client.read_until(lambda: any(path.endswith("/libburner.so") for *_, path in client.maps))
    used, lost = client.end()

    with open(f"/proc/{program.pid}/maps") as maps:
        rows = [line.split() for line in maps]
    mapped = {(int(row[0].split("-")[0], 16), int(row[2], 16), row[5]) for row in rows if "x" in row[1]}
    check("the mappings are the kernel's", {(start, offset, path) for start, _, offset, path in client.maps} == mapped)
    check("an idle library is reported", client.file_at(code).endswith("/libburner.so"))
    check("the sampler's own thread is left out", {tid for tid, _ in client.names} == {program.pid, helper})
    check("times are monotonic", all(began < sample["time"] < time.monotonic_ns() for sample in client.samples))
    check("the CPU time is true", 0.8e9 <= used < 1e9 and lost == 0, used, lost)
    for tid, name, seconds in (program.pid, "obedient", 0.5), (helper, "helper", 0.3):
        own = [sample for sample in client.samples if sample["tid"] == tid and sample["name"] == name]
        periods = sum(sample["period"] for sample in own) / 1e9
        check(f"the periods of {name} add up", near(periods, seconds, 0.3), periods)
    spin = program.do("where")
    in_spin = [sample for sample in client.samples if 0 <= sample["chain"][0] - spin < 200]
    check("the first address is the sampled one", len(in_spin) > len(client.samples) / 2)


def options(program):
    client = program.session("freq=50")
    program.do("burn 1000")
    client.end()
    check("freq= sets the rate", near(len(client.samples), 50, 0.2), len(client.samples))

    client = program.session(f"tids={program.pid}")
    program.do("thread 200")
    program.do("burn 200")
    used, _ = client.end()
    check("tids= picks threads", {sample["tid"] for sample in client.samples} == {program.pid} and used < 0.35e9, used)

    client = Client(program.pid)
    for text in "freq=0", "freq=1000000001", "freq=x", "signal=9", "signal=65", "tids=", "tids=1", "tids=5,,6":
        print(text, client.start(text))
    program.do("handle 10")
    print("a signal that the program handles:", client.start("signal=10"))
    print("after all those:", client.start("colour=blue"))
    print("a second profiler:", Client(program.pid).start())
    client.end()
    check("the program got no signal", program.do("caught") == 0)


def code_that_comes_and_goes(program):
    client = program.session()
    places = {program.do(f"visit 200 ./{name}") for name in ("libburner-twin.so", "libburner-third.so")}
    client.end()
    files = [os.path.basename(sample["file"]) for sample in client.samples if "libburner" in sample["file"]]
    check("two libraries at one address are told apart",
          len(places) == 1 and files == sorted(files, reverse=True) and len(set(files)) == 2, places, files)


def bad_frames(program):
    for length in 0, 7, 65537, 0xffffffff:
        client = program.session()
        client.socket.sendall(struct.pack("II", length, END))
        while read_frame(client.stream)[0] is not None:
            pass
        print("closed on a length of", length)
    client = Client(program.pid)
    client.socket.sendall(frame(99, b"x" * 60001) + frame(4, b"short") + frame(START, b"no NUL"))
    print("options without an end:", client.reply())
    for byte in frame(START, b"freq=100\0"):
        client.socket.sendall(bytes([byte]))
    print("a byte at a time:", client.reply())
    client.socket.sendall(frame(END)[:5])
    client.close()
    program.do("burn 100")


def losses(program):
    # The profiler that went away may not have been missed yet.
    while (client := Client(program.pid)).start() != "ok":
        time.sleep(0.01)
    # Nothing is read meanwhile, and these samples are the largest: 2 KB each, against 1 MB of buffers at most.
    program.do(f"deep {round(800 * TICK * 1000)}")
    _, lost = client.end()
    check("what a stalled profiler misses is counted", lost > 0 and near(len(client.samples) + lost, 800, 0.4),
          len(client.samples), lost)
    check("a chain is cut at 256", max(len(sample["chain"]) for sample in client.samples) == 256)

    client = program.session()
    program.do("hide")
    program.do(f"burn {round(100 * TICK * 1000)}")
    _, lost = client.end()
    check("so is what a blocked signal hides", near(lost, 100, 0.4), lost)


def the_signal_goes_back():
    program = Program()
    client = program.session()
    program.do("burn 50")
    print("a program that waits for the signal gets", program.do("await 64"))
    client.read_until(lambda: client.totals)
    print("and the next session:", Client(program.pid).start())

    program = Program()
    client = program.session()
    print("raise 64", file=program.process.stdin, flush=True)
    print("a program that does not expect it ends with", program.process.wait())


def exit_in_a_session():
    program = Program()
    client = program.session()
    program.do("burn 200")
    program.process.stdin.close()
    client.read_until(lambda: client.totals)
    check("exit sends the final reply", program.process.wait() == 0 and client.totals[0] >= 0.2e9, client.totals)


shared = Program()
for part in whole_exchange, options, code_that_comes_and_goes, bad_frames, losses:
    part(shared)
the_signal_goes_back()
exit_in_a_session()
