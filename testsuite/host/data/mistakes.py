"""mistakes.py RELEASE PAGE: applies the fix of each mistake's message, and compiles the result."""
import re
import subprocess
import sys

from editor import Editor
from page_tables import rows_with_code

STAP = ["stap", "-r", sys.argv[1]]
editor = Editor(*STAP)


def fault_with(wrong: str, right: str) -> str:
    said = subprocess.run([*STAP, "-p2", "-e", wrong], capture_output=True, text=True).stderr
    if len(re.findall(r"^(?:WARNING|ERROR|\w+ error):", said, re.M)) != 1 or "hint:" not in said:
        return f"not one message with a hint:\n{said}"
    fixed = [text for problem in editor.diagnostics(wrong) for text in editor.fixes(problem)]
    if [text.split() for text in fixed] != [right.split()]:
        return f"the fixes give {fixed}\n{said}"
    built = subprocess.run([*STAP, "-W", "-p4", "-e", fixed[0]], capture_output=True, text=True)
    return built.stderr if built.returncode != 0 else ""


pairs = [row if "probe " in row[1] else [f'probe kernel.function("vfs_read") {{ {body} }}' for body in row]
         for row in rows_with_code(sys.argv[2])]
# A table has no room for a second line.
pairs.append(["#define LIMIT 3\nprobe begin { println(LIMIT) }", "global LIMIT = 3\nprobe begin { println(LIMIT) }"])
pairs.append(["#!/usr/bin/stap\nprobe begin { n <<< 1; println(@sum(n)) }",
              "#!/usr/bin/stap\nglobal n\nprobe begin { n <<< 1; println(@sum(n)) }"])
faults = [f"{wrong}\n  {fault}" for wrong, right in pairs if (fault := fault_with(wrong, right))]
print(*faults, f"{len(pairs) - len(faults)} of {len(pairs)} mistakes are mended", sep="\n")
sys.exit(editor.leave())
