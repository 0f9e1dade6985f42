"""Random scripts whose output depends on nothing but their text."""

from random import Random

PRELUDE = r"""
global n0 = 3, n1 = -77, s0 = "alpha", s1 = "", numbers, texts, pairs%[6], samples, spread
function fold(n, text) { return n <= 0 ? strlen(text) : fold(n - 1, substr(text . sprint(n), 1, 20)) * 3 + n }
function label(n) { if (n % 3 == 0) error("by three"); return sprintf("<%d>", n) }
probe begin { numbers[1] = 2; texts["k"] = "v"; pairs[1, "p"] = 1; samples["s"] <<< 1; spread <<< 5 }
probe end {
  foreach (n = k+ in numbers) println(k, " ", n)
  foreach (s = t in texts) println(t, " ", s)
  foreach (n = [k, t] in pairs-) println(k, " ", t, " ", n)
  foreach (t+ in samples) println(t, " ", @count(samples[t]), " ", @sum(samples[t]))
  print(@hist_log(spread))
  println(n0, " ", n1, " ", s0, " ", s1)
}
"""
NUMBERS = ["0", "1", "2", "7", "-1", "-13", "63", "64", "255", "100000", "0x7fffffff", "0x80000000", "0x7fffffffffffffff"]
NUMBERS += ["n0", "n1", "a", "b"] * 3
STRINGS = ['""', '"x"', '"a,b,,c"', '"0x1f"', '"-42"', '"tab\\there"', '"Ünïcode"', '"eight 8s"'] + ["s0", "s1", "p", "q"] * 2
OPERATORS = "+ - * / % & | ^ << >> >>> < <= > >= == != && ||".split()
PATTERNS = ["^a", "[0-9]+$", "(a|b)(,*)", "x?.{2,3}", "^$", "([a-z]+) ?([0-9])"]
NUMBER_FORMATS = ["%d", "%5d", "%-5d|", "%+d", "%05d", "%x", "%#x", "%#o", "%u", "%.3d", "%p", "%X"]
STRING_FORMATS = ["%s", "%8s", "%-8s|", "%.3s"]

# In a form, N stands for a number, S for a string, K for a small number, and B for a block.
NUMBER_FORMS = [f"(N {symbol} N)" for symbol in OPERATORS] + [
    "(- N)", "(~N)", "(!N)", "(N ? N : N)", "strlen(S)", "strtol(S, 10)", "strtol(S, 16)", "isinstr(S, S)", "(S < S)", "(S == S)",
    "numbers[K]", "(K in numbers)", "pairs[K, S]", "([K, *] in pairs)", "fold(K, S)", "stringat(S, K)", "numbers[K]++",
    "@count(samples[S])", "@avg(spread)", "@min(spread)", "@max(spread)", "@percentile(spread, 90)", "(a += N)",
]  # fmt: skip
NUMBER_FORMS += [f'(S =~ "{pattern}")' for pattern in PATTERNS]
STRING_FORMS = ["(S . S)", "(N ? S : S)", "substr(S, K, K)", "sprint(N)", "texts[S]", "label(N)", 'str_replace(S, "a", S)']
STRING_FORMS += ['tokenize(S, ",")', "text_str(S)", '(S =~ "(.)(.*)" ? matched(2) : "none")']
STRING_FORMS += [f'sprintf("{form}", \0N)' for form in NUMBER_FORMATS] + [f'sprintf("{form}", \0S)' for form in STRING_FORMATS]
STATEMENT_FORMS = [
    "a = N", "b ^= N", "n0 += N", "n1 = N", "p = S", "q .= S", "s0 = substr(S, 0, 40)", "s1 = substr(S, 1, 9)",
    "numbers[K] += N", "texts[substr(S, 0, 9)] = S", "pairs[K, substr(S, 0, 3)] = N", "samples[substr(S, 0, 2)] <<< N % 1000",
    "spread <<< N % 100000", "delete numbers[K]", "delete pairs[K, *]", "delete texts", "println(N)", "println(S)",
    'printdln("|", N, S, N)',
]  # fmt: skip
BLOCK_FORMS = [
    "if (N) B else B", "for (i@ = 0; i@ < K; i@++) B", 'try B catch (why) { println("caught ", why) }',
    "foreach (v@ = k@- in numbers limit K) { println(k@, v@) }", "foreach ([k@, t@] in pairs+) { println(k@, t@); b += k@ }",
    "foreach (t@ in samples @sum- limit K) { println(t@, @variance(samples[t@])) }", "print(@hist_linear(spread, -20, 40, 10))",
]  # fmt: skip


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)

    def fill(self, form: str, depth: int) -> str:
        """What comes before a NUL is left as it is."""
        start, _, rest = form.rpartition("\0")
        makers = {"N": self.number, "S": self.string, "K": self.small, "B": self.block}
        for mark in "ikvt":
            rest = rest.replace(f"{mark}@", f"{mark}{depth}")
        return start + "".join(makers[letter](depth - 1) if letter in makers else letter for letter in rest)

    def choose(self, leaves: list[str], forms: list[str], depth: int) -> str:
        if depth <= 0 or self.random.random() < 0.25:
            return self.random.choice(leaves)
        return self.fill(self.random.choice(forms), depth)

    def number(self, depth: int) -> str:
        return f"({self.choose(NUMBERS, NUMBER_FORMS, depth)})"

    def string(self, depth: int) -> str:
        return self.choose(STRINGS, STRING_FORMS, depth)

    def small(self, depth: int) -> str:
        return f"({self.number(depth)} & 3)"

    def statement(self, depth: int) -> str:
        if depth > 1 and self.random.random() < 0.3:
            return self.fill(self.random.choice(BLOCK_FORMS), depth)
        return self.fill(self.random.choice(STATEMENT_FORMS), 3)

    def block(self, depth: int) -> str:
        return "{ " + "; ".join(self.statement(depth) for _ in range(self.random.randint(1, 3))) + " }"

    def script(self) -> str:
        """A timer's handler runs in the kernel under either runtime."""
        blocks = [f"  try {self.block(3)} catch (why) {{ println(why) }}\n" for _ in range(self.random.randint(2, 12))]
        return PRELUDE + f'probe timer.ms(1) {{\n  a = 5; b = -9; p = "p,1"; q = "q"\n{"".join(blocks)}  exit()\n}}\n'
