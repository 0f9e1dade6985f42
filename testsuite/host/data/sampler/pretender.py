"""Plays a sampler, with known samples among bad frames, to the command in its arguments, which gets -x."""
import os
import socket
import struct
import subprocess
import sys

from frames import MAP_INFO, SAMPLE_INFO, START, START_REPLY, THREAD_INFO, address_of, frame, read_frame, text_of

symbols = subprocess.check_output(["nm", "obedient"], text=True).splitlines()
place = {line.split()[-1]: 0x10000000 + int(line.split()[0], 16) for line in symbols if " T " in line}


def sample(tid, *chain, count=None, period=20_000_000):
    return frame(SAMPLE_INFO, struct.pack(f"=QIII{len(chain)}Q", 0, tid, period, count or len(chain), *chain))


listener = socket.socket(socket.AF_UNIX)
listener.bind(address_of(os.getpid()))
listener.listen()
profiler = subprocess.Popen([*sys.argv[1:], "-x", str(os.getpid())])
kind = None
while kind != START:
    connection, _ = listener.accept()
    kind, options = read_frame(connection.makefile("rb"))
print(text_of(options), flush=True)
connection.sendall(b"".join([
    frame(START_REPLY, b"ok\0"),
    frame(THREAD_INFO, struct.pack("=QI", 0, 7) + b"seventh\0"),
    frame(THREAD_INFO, struct.pack("=QI", 0, 7) + b"no NUL"),
    frame(THREAD_INFO, b"short"),
    frame(MAP_INFO, struct.pack("=4Q", 0, 0x10000000, 0x10000, 0) + os.path.abspath("obedient").encode() + b"\0"),
    frame(MAP_INFO, struct.pack("=4Q", 0, 0x20000000, 0x1000, 0) + b"/no/such/file\0"),
    frame(MAP_INFO, b"\0" * 31),
    frame(1234, b"x" * 65528),
    sample(7),
    sample(7, place["spin"], count=2),
    sample(7, place["spin"], count=0xffffffff),
    sample(7, place["spin"] + 4, place["descend"] + 8, 0x20000010, 0x30000000),
    sample(8, *[place["main"]] * 1000),
    sample(7, place["descend"], period=50_000_000),
    sample(7, place["main"], period=30_000_000),
    struct.pack("II", 65537, SAMPLE_INFO)]))
print("status", profiler.wait())
