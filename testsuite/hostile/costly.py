"""The dearest things that one expression can do, for hostile scripts and for the benchmark of the worst hit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Costly:
    name: str
    expression: str
    """It gives a number, and may use the globals of COMMON."""
    setup: str = ""
    """Definitions, with a begin probe. @elements is how large an array to make."""
    needs_kernel: bool = False


COMMON = """
global spaces, nearly_spaces, controls, digits, sum
probe begin(-1) {
  spaces = sprintf("%4607s", "")
  nearly_spaces = substr(spaces, 0, 2300) . "x"
  controls = str_replace(spaces, " ", "\\001")
  digits = str_replace(spaces, " ", "7")
}
"""

MANY_GROUPS = "(" + "( ?)" * 60 + "){15}x"
SCATTERED = "i * 2654435761 % 1000003"


def filled(declaration: str, statement: str) -> str:
    return f"global {declaration}\nprobe begin {{ for (i = 0; i < @elements; i++) {statement} }}\n"


def walking(declaration: str, statement: str, loop: str) -> str:
    return filled(declaration, statement) + f"function walk() {{ foreach ({loop}) return 1 }}\n"


def acting(statement: str) -> str:
    return f"function act() {{ {statement}; return 0 }}\n"


PAIRS = filled("pairs", f"pairs[{SCATTERED}, i] = i")
WIDE_SAMPLES = "global wide\nprobe begin { for (i = 0; i < 4000; i++) wide <<< i }\n"
WIDE_HISTOGRAM = "@hist_linear(wide, 0, 4000, 1)"
NINE_KEYS = ", ".join(["spaces"] * 9)

COSTLY = [
    Costly("arithmetic", "sum / (sum | 3) % (sum | 5)"),
    Costly("copy", 'strlen(spaces . "")'),
    Costly("compare", "spaces < spaces . digits"),
    Costly("regex", f'spaces =~ "{MANY_GROUPS}"'),
    Costly("regex-groups", f'(spaces =~ "{MANY_GROUPS}" && matched(1) == "")'),
    Costly("regex-short", '"a" =~ "(b?){900}c"'),
    Costly("search", "isinstr(spaces, nearly_spaces)"),
    Costly("replace", 'strlen(str_replace(spaces, " ", ""))'),
    Costly("tokenize", "strlen(tokenize(spaces, digits))"),
    Costly("strtol", "strtol(digits, 10)"),
    Costly("quote", "strlen(string_quoted(controls))"),
    Costly("format-escapes", 'strlen(sprintf("%#s", controls))'),
    Costly("format-numbers", 'strlen(sprintf("' + "%o" * 20 + '"' + ", ~sum" * 20 + "))"),
    Costly("format-width", 'strlen(sprintf("%*d", 2000000000, 1))'),
    Costly("print-width", "act()", acting('printf("%*d", 2000000000, 1)')),
    Costly("print-strings", "act()", acting("print(" + NINE_KEYS + ")")),
    Costly("errno", "strlen(errno_str(531))"),
    Costly("ctime", "strlen(ctime(2000000000))"),
    Costly("clock", "gettimeofday_ns()"),
    Costly("float-remainder", "fp_rem(0x7fefffffffffffff, 3)"),
    Costly("float-to-text", "strlen(fp_to_string(0x7fefffffffffffff, 100))"),
    Costly("text-to-float", 'string_to_fp("1.234567890123456789012345678901234567890e-320")'),
    Costly("caught-error", "act()", acting("try { error(spaces) } catch (why) { sum += strlen(why) }")),
    Costly("lookup", "pairs[(n = randint(@elements)) * 2654435761 % 1000003, n]", PAIRS),
    Costly("long-keys", f"(nine[{NINE_KEYS}] += 1)", "global nine\n"),
    Costly("slice", "([-1, *] in pairs)", PAIRS),
    Costly("slice-of-strings", "([spaces, *] in texts)", filled("texts%[3000]", 'texts[substr(spaces, 0, 510) . "x", i] = 1')),
    Costly("delete-slice", "act()", PAIRS + acting("delete pairs[*, -1]")),
    Costly("sort-rising", "walk()", walking("rising", "rising[i] = i", "key in rising-")),
    Costly("sort-scattered", "walk()", walking("mixed", f"mixed[i] = {SCATTERED}", "key in mixed+")),
    Costly(
        "sort-strings",
        "walk()",
        walking("named%[3000]", f"named[substr(spaces, 0, 500) . sprint({SCATTERED})] = 1", "key+ in named"),
    ),
    Costly(
        "sort-by-variance",
        "walk()",
        walking("spread", f"{{ spread[i] <<< i; spread[i] <<< {SCATTERED} }}", "key in spread @variance-"),
    ),
    Costly("variance", "@variance(wide)", WIDE_SAMPLES),
    Costly("histogram-text", f"strlen(sprint({WIDE_HISTOGRAM}))", WIDE_SAMPLES),
    Costly("histogram-print", "act()", WIDE_SAMPLES + acting(f"print({WIDE_HISTOGRAM})")),
    Costly("histogram-clear", "act()", WIDE_SAMPLES + acting(f"delete wide; wide <<< 1; sum += {WIDE_HISTOGRAM}[1]")),
    Costly("fault", 'strlen(kernel_string(8, ""))', needs_kernel=True),
    Costly("memory-dump", 'strlen(sprintf("%1024M", task_current()))', needs_kernel=True),
    Costly("backtrace", "strlen(sprint_backtrace())", needs_kernel=True),
    Costly("print-backtrace", "act()", acting("print_backtrace()"), needs_kernel=True),
    Costly("symbols", "strlen(sprint_syms(backtrace()))", needs_kernel=True),
    Costly("other-backtrace", "strlen(task_backtrace(pid2task(1)))", needs_kernel=True),
    Costly("user-backtrace", "strlen(sprint_ubacktrace())", needs_kernel=True),
    Costly("environment", 'strlen(env_var("ABSENT"))', needs_kernel=True),
    Costly("command-line", "strlen(cmdline_str())", needs_kernel=True),
    Costly("call-number", 'syscall_num("absent")', needs_kernel=True),
    Costly("registers", "act()", acting("print_regs()"), needs_kernel=True),
]


def definitions(costly: Costly, elements: int) -> str:
    return f"@define elements %( {elements} %)\n{COMMON}{costly.setup}"


def repeated(costly: Costly, times: int) -> str:
    """A statement that goes on until the hit's budget is spent."""
    return "while (1) sum += " + " + ".join([f"({costly.expression})"] * times)
