"""listener.py COMMAND...: runs the command with the library, and samples each process that offers itself.

With STALLED set, it answers none of them."""
import os
import socket
import subprocess
import sys
import threading

from frames import START, frame, read_frame


def profile(connection):
    try:
        connection.sendall(frame(START, b"freq=1000\0"))
    except BrokenPipeError:
        return
    stream = connection.makefile("rb")
    while read_frame(stream)[0] is not None:
        pass


def accept_all(listener):
    while True:
        threading.Thread(target=profile, args=(listener.accept()[0],), daemon=True).start()


name = f"spile-test-listener-{os.getpid()}"
listener = socket.socket(socket.AF_UNIX)
listener.bind(f"\0{name}".encode().ljust(108, b"\0"))
listener.listen()
if "STALLED" not in os.environ:
    threading.Thread(target=accept_all, args=(listener,), daemon=True).start()
sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, "LD_PRELOAD": os.environ["SAMPLER"], "SPILE_PROFILER": name}))
