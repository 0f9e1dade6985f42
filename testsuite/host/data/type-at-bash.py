"""Types each argument and a tab at a real bash, with the completion in $1 loaded, and prints the line that results."""
import os
import pty
import re
import sys

pid, terminal = pty.fork()
if pid == 0:
    os.execvpe("bash", ["bash", "--norc", "--noprofile"], {**os.environ, "TERM": "dumb", "INPUTRC": "/dev/null",
                                                          "HISTFILE": "", "COMPLETION": sys.argv[1]})


def line_after(keys):
    """Control-T is bound to show the line between brackets."""
    os.write(terminal, keys.encode() + b"\x14\x15")
    seen = ""
    while not (found := re.search(r"<<(.*)>>", seen)):
        seen += os.read(terminal, 4096).decode()
    return found[1]


os.write(terminal, b"""source "$COMPLETION"; show() { echo "<""<$READLINE_LINE>"">"; }; """
                   b"""bind -x '"\\C-t": show'; PS1=rea'dy '\n""")
prompt = b""
while b"ready " not in prompt:
    prompt += os.read(terminal, 4096)
for start in sys.argv[2:]:
    print(line_after(start + "\t") + "|")
os.close(terminal)
os.waitpid(pid, 0)
