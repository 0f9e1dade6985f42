"""The kinds of probe that a hostile handler is put in, and how to set each off."""

from dataclasses import dataclass
from random import Random

STORM = '"/tmp/spile-fixtures/storm"'
BLOW = "/tmp/spile-fixtures/storm 1"


@dataclass(frozen=True)
class Place:
    point: str
    command: str = ""
    """For the shell, in which $0 is the script's module. With none, the script ends itself once it has been hit."""


def depths(random: Random) -> Place:
    stack = random.choice(["task", "irq", "nmi"])
    rooms = " ".join(str(random.randrange(1000, 7000)) for _ in range(3))
    command = f"for room in {rooms} 7000; do echo {stack} $room >/sys/module/depths/parameters/visit; done"
    return Place('module(@1).function("depths_bottom")' + random.choice(["", ".return"]), command)


FIXED = [
    Place("begin"),
    Place("end", "true"),
    Place("timer.ms(5)"),
    Place("timer.jiffies(2)"),
    Place("timer.profile"),
    Place("perf.sw.page_faults.sample(1)", BLOW),
    Place('kernel.trace("sched_switch")'),
    Place('kernel.trace("kmem_cache_alloc")', BLOW),
    Place('kernel.trace("nmi_handler")', "echo nmi 7000 >/sys/module/depths/parameters/visit"),
    Place('kprobe.function("__x64_sys_getppid")', BLOW),
    Place('kprobe.function("__x64_sys_getppid").return', BLOW),
    Place('kprobe.function("enqueue_task_fair")'),
    Place("syscall.getppid", BLOW),
    Place("syscall.getppid.return", BLOW),
    Place('kernel.data("sysctl_overcommit_ratio").write', BLOW),
    Place('netfilter.pf("NFPROTO_IPV4").hook("NF_INET_LOCAL_IN")', BLOW),
    Place(f'process({STORM}).function("gust")', BLOW),
    Place(f'process({STORM}).function("gust").return', BLOW),
    Place(f"process({STORM}).begin", BLOW),
    Place(f"process({STORM}).thread.end", BLOW),
    Place(f"process({STORM}).syscall", BLOW),
    Place('procfs("file").read', "read -r line </proc/systemtap/$0/file; true"),
    Place('procfs("file").write', "echo text >/proc/systemtap/$0/file; true"),
]


def choose_place(random: Random) -> Place:
    return depths(random) if random.random() < 0.25 else random.choice(FIXED)
