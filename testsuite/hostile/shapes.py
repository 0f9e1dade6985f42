"""Hostile handlers. Those that compute something check it against a value that is worked out here."""

import re
from dataclasses import dataclass
from random import Random

import costly


@dataclass(frozen=True)
class Shape:
    definitions: str
    statements: str
    may_be_refused: bool = False
    """The translator may have reason to turn it down, as when a function needs a module that the kernel lacks."""
    needs_strings: bool = False
    """Its check holds only if strings are not cut short."""


def size(random: Random, most: int) -> int:
    """Mostly small, since large scripts are slow to compile, and now and then at the very edge."""
    return most if random.random() < 0.02 else int(most ** (random.random() * 0.85)) + 1


def wrapped(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def checked(expression: str, expected: int) -> str:
    return f'if (({expression}) != {wrapped(expected) % 2**64:#x}) error("WRONG VALUE")'


# The compiler cannot know these, though we do.
UNKNOWNS = "global g0 = 3, g1 = 5, g2 = 7\nfunction same(n) { return n + (g0 - 3) * randint(1000) }\n"
LEAVES = [("g0", 3), ("g1", 5), ("g2", 7), ("same(11)", 11), ("same(g1)", 5)]
OPERATORS = {"+": int.__add__, "-": int.__sub__, "*": int.__mul__, "^": int.__xor__, "|": int.__or__}


def nested(random: Random, depth: int, innermost: tuple[str, int]) -> tuple[str, int]:
    """Each level keeps a value while the next is worked out."""
    text, value = innermost
    for _ in range(depth):
        leaf, known = random.choice(LEAVES)
        form = random.random()
        if form < 0.1:
            text = f"({leaf} ? {text} : 0)"
        elif form < 0.15:
            text, value = f"({leaf} + ({leaf} && {text}))", known + (wrapped(value) != 0)
        else:
            symbol = random.choice(list(OPERATORS))
            text, value = f"({leaf} {symbol} {text})", wrapped(OPERATORS[symbol](known, value))
    return text, value


def deep_expression(random: Random) -> Shape:
    return Shape(UNKNOWNS, checked(*nested(random, size(random, 450), LEAVES[0])))


def deep_chain(random: Random) -> Shape:
    text, value = UNKNOWNS + "function f0() { return g0 }\n", 3
    length, width = size(random, 200), size(random, 60)
    for level in range(length):
        body, value = nested(random, min(width, 1500 // length), (f"f{level}()", value))
        text += f"function f{level + 1}() {{ return {body} }}\n"
    return Shape(text, checked(f"f{length}()", value))


def wide_call(random: Random) -> Shape:
    parameters, arguments, terms, total = [], [], [], 0
    for index in range(size(random, 2100)):
        leaf, known = random.choice(LEAVES)
        is_string = random.random() < 0.2
        parameters.append(f"p{index}")
        arguments.append(f"sprint({leaf})" if is_string else leaf)
        terms.append(f"strtol(p{index}, 10) * {index}" if is_string else f"p{index} * {index}")
        total += known * index
    sums = "; ".join("total += " + " + ".join(terms[start : start + 100]) for start in range(0, len(terms), 100))
    text = UNKNOWNS + f"function wide({', '.join(parameters)}) {{ {sums}; return total }}\n"
    return Shape(text, checked(f"wide({', '.join(arguments)})", total), needs_strings=True)


def wide_formats(random: Random) -> Shape:
    width, length = size(random, 300), size(random, 14)
    text = "function f0() { return 0 }\n"
    for level in range(length):
        text += f"function f{level + 1}() {{ return strlen(sprint({'randint(9), ' * width}f{level}())) }}\n"
    return Shape(text, f"println(f{length}())")


def many_locals(random: Random) -> Shape:
    """The same products recur, which tempts the compiler to keep them all."""
    count = size(random, 400)
    sets = " + ".join(f"(v{index} = same({index}))" for index in range(count))
    pairs = [(random.randrange(count), random.randrange(count)) for _ in range(count)]
    products = " + ".join(f"v{left} * v{right}" for left, right in pairs)
    total = sum(left * right for left, right in pairs)
    return Shape(UNKNOWNS, f"g2 += 0 * ({sets})\n" + "\nsame(1)\n".join([checked(products, total)] * 2))


def recursion(random: Random) -> Shape:
    depth = size(random, 1500)
    step, _ = nested(random, size(random, 40), ("down(n - 1, text)", 0))
    strings = " . ".join(["text"] * size(random, 30))
    text = UNKNOWNS + "function down(n, text) { if (n % 2) next; return n ? down(n - 1, text) : 0 }\n"
    text += f"function down(n, text) {{ text = {strings}; return {step} }}\n"
    return Shape(text, f'println(down({depth}, "ab"))')


def nested_statements(random: Random) -> Shape:
    text = "global one, samples\nprobe begin(-1) { one[1, \"a\"] = 1; samples <<< 1 }\n"
    body = "reached++"
    for level in range(size(random, 150)):
        body = random.choice(
            [
                f"foreach ([k{level}, s{level}] in one{random.choice(['', '-'])}) {{ {body} }}",
                f"foreach ([k{level}, s{level}] in one[1, *]) {{ {body} }}",
                f"foreach (b{level} in @hist_log(samples) limit 1) {{ {body} }}",
                f"for (i{level} = 0; i{level} < 1; i{level}++) {{ {body} }}",
                f"try {{ {body} }} catch (why{level}) {{ error(why{level}) }}",
            ]
        )
    return Shape(text, body + "\n" + checked("reached", 1))


def costly_work(random: Random) -> Shape:
    work = random.choice(costly.COSTLY)
    return Shape(costly.definitions(work, size(random, 3000)), costly.repeated(work, size(random, 30)))


def pattern(random: Random, depth: int) -> str:
    if depth == 0:
        return random.choice([" ", ".", "[^x]", "x", "[ -~]"])
    parts = [pattern(random, depth - 1) for _ in range(random.randint(1, 3))]
    return "(" + random.choice(["", "|"]).join(parts) + ")" + random.choice(["*", "?", "+", "{2,5}", "{3}"])


def random_pattern(random: Random) -> Shape:
    statement = f'while (1) if (spaces =~ "{pattern(random, random.randint(1, 3))}") sum += strlen(matched(0))'
    return Shape(costly.COMMON, statement, may_be_refused=True)


NUMBERS = ["0", "1", "-1", "8", "4096", "0x7fffffff", "0x7fffffffffffffff", "0x8000000000000000", "0xffff800000000000"]
NUMBERS += ["0xffffffffff600000", "0xdead000000000100", "task_current()", "task_current() + 8", "pid()", "addr()"]
STRINGS = ['""', '"%s%n"', '"rax"', '"0x1 0xffffffff81000000"', "spaces", "controls", "digits", "backtrace()"]
NEEDS_GURU_OR_ENDS = re.compile(r"set_|[mu]delay|panic|printk|raise|dump_stack|ftrace|system|exit|abort|switch_file")


def callable_signatures(signatures: list[str]) -> list[str]:
    """`signatures` are the lines of --dump-functions."""
    return [line for line in signatures if not NEEDS_GURU_OR_ENDS.match(line)]


def call_with_bad_arguments(random: Random, signature: str) -> str:
    name, result, parameters = re.match(r"(\w+)(:\w+)?\((.*)\)", signature).groups()
    types = re.findall(r":(\w+)", parameters)
    call = f"{name}({', '.join(random.choice(STRINGS if kind == 'string' else NUMBERS) for kind in types)})"
    return f"try {{ {f'println({call})' if result else call} }} catch {{ sum++ }}"


def tapset_calls(random: Random, signatures: list[str]) -> Shape:
    calls = []
    for signature in random.sample(callable_signatures(signatures), 6):
        calls += [call_with_bad_arguments(random, signature) for _ in range(1 if signature.endswith("()") else 3)]
    return Shape(costly.COMMON, "\n".join(calls), may_be_refused=True)


def choose_shape(random: Random, signatures: list[str]) -> Shape:
    makers = [deep_expression, deep_chain, wide_call, wide_formats, many_locals, recursion, nested_statements]
    makers += [random_pattern] + [costly_work] * 3 + [lambda random: tapset_calls(random, signatures)] * 3
    return random.choice(makers)(random)
