"""One script that calls every tapset function in every kind of place, and in tasks that are half made or half gone."""

from random import Random

import costly
from places import BLOW, FIXED, STORM
from shapes import call_with_bad_arguments, callable_signatures

CALLS_PER_FUNCTION = 40
HITS_PER_PLACE = 2

OURS = 'execname() == "storm"'
LEAVING = 'kernel.trace("sched_switch")'
# Each with the condition under which a hit is of the kind that is meant.
ODD_PLACES = [
    (f"process({STORM}).end", "1"),
    ('kernel.trace("sched_process_exec")', OURS),
    ('kernel.trace("sched_process_exit")', OURS),
    ('kernel.trace("sched_process_free")', "1"),
    ('kernel.function("begin_new_exec").return', "1"),
    ('kernel.function("exit_notify").call !, kernel.function("do_task_dead").call', OURS),
    ('kernel.function("release_task").return', f"{OURS} && task_current()->exit_state"),
    (LEAVING, "$prev->exit_state"),
    (LEAVING, "$prev->pid == 0"),
    (LEAVING, "$prev->pid && !$prev->mm && !$prev->exit_state"),
]
PLACES = [(place.point, "1") for place in FIXED if place.command in ("", BLOW)] + ODD_PLACES


def sweep_text(random: Random, signatures: list[str]) -> str:
    """The script reports an error for each place that was not hit."""
    calls = [call_with_bad_arguments(random, signature) for signature in callable_signatures(signatures)]
    parts = [calls[first : first + CALLS_PER_FUNCTION] for first in range(0, len(calls), CALLS_PER_FUNCTION)]
    lines = [costly.COMMON, "global hits"]
    lines += [f"function part{number}() {{\n" + "\n".join(part) + "\n}" for number, part in enumerate(parts)]
    lines.append(f"function everything() {{ {' '.join(f'part{number}()' for number in range(len(parts)))} }}")
    for number, (point, condition) in enumerate(PLACES):
        lines.append(f"probe {point} {{ if (({condition}) && hits[{number}] < {HITS_PER_PLACE}) {{")
        lines.append(f"  hits[{number}]++; everything() }} }}")
    lines.append(
        f"""probe end(1), error(1) {{
  for (i = 0; i < {len(PLACES)}; i++) if (!hits[i]) printf("\\nERROR: place %d was not hit\\n", i)
  printf("\\nhits=%d\\n", @count(hits))
}}"""
    )
    return "\n".join(lines) + "\n"
