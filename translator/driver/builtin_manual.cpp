#include "driver/builtin_manual.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "probes/pattern_tree.hpp"

namespace spile::driver {
namespace {

struct Description {
  const char* form;
  const char* text;
  const char* page;  ///< Of the manual.
};

// clang-format off
const std::vector<Description> functions{
    {"print(value, ...)", "Prints its arguments with nothing between them.\nGiven only an array, it prints every element, the largest first; given a histogram, it draws that.", "language"},
    {"println(value, ...)", "As print, and then ends the line.", "language"},
    {"printd(separator, value, ...)", "Prints the values with a separator between them.\nThe separator is a string literal.", "language"},
    {"printdln(separator, value, ...)", "As printd, and then ends the line.", "language"},
    {"printf(format, value, ...)", "Prints the values by a format, which is a string literal.\nA conversion is %[flags][width][.precision], with C's flags and *, and then a letter: d, i, u, o, x, X or p\nfor a long; s for a string; c for a byte; b for a long's bytes; m or M for kernel memory, raw or in hexadecimal.", "language"},
    {"print_char(byte)", "Prints the one byte that has this number.", "language"},
    {"sprint:string(value, ...)", "Its arguments as one string, or a histogram as text.\nThis is how a number becomes a string.", "language"},
    {"sprintln:string(value, ...)", "As sprint, with a newline at the end.", "language"},
    {"sprintd:string(separator, value, ...)", "What printd would print, as a string.", "language"},
    {"sprintdln:string(separator, value, ...)", "What printdln would print, as a string.", "language"},
    {"sprintf:string(format, value, ...)", "What printf would print, as a string.", "language"},
    {"emit(name, field, value, ...)", "Records a typed event, which --format writes as text, JSON or CTF.\nEach field is a string literal, followed by its value.", "events"},
};

const std::vector<Description> operators{
    {"@count(aggregate or array)", "The number of an aggregate's samples, or the size of an array: how many elements it has.", "language"},
    {"@sum(aggregate)", "The total of the samples that <<< has added.", "language"},
    {"@min(aggregate)", "The smallest sample; an error if there is none.", "language"},
    {"@max(aggregate)", "The largest sample; an error if there is none.", "language"},
    {"@avg(aggregate)", "The mean, or average, of the samples; an error if there is none.", "language"},
    {"@variance(aggregate)", "The sample variance, rounded down; an error if there is no sample.", "language"},
    {"@percentile(aggregate, part[, whole])", "The smallest sample that `part` in 100, or in `whole`, do not exceed, to within 1%.\nThe median is @percentile(s, 50).", "language"},
    {"@hist_log(aggregate)", "A histogram with a bucket for each power of two.\nprint and sprint draw it, [n] gives a bucket's count, and foreach visits the buckets.", "language"},
    {"@hist_linear(aggregate, low, high, step)", "A histogram with buckets of equal width, and one more at each end for what is out of range.\nThe three numbers are literals. print and sprint draw it, [n] gives a bucket's count, and foreach visits the buckets.", "language"},
    {"@entry(expression)", "In a .return probe, the value that the expression had when the function was entered.\nA call's latency is gettimeofday_ns() - @entry(gettimeofday_ns()).", "debug-info"},
    {"@cast(address, \"TYPE\"[, \"MODULE\"])", "The address as a pointer to a C type, so that -> can read its members.\nMODULE is kernel, a module, a program or a header, such as \"kernel<linux/fs.h>\". stap --type lists the members.", "debug-info"},
    {"@var(\"NAME\"[, \"MODULE\"])", "A global or static variable of the probed code.\n\"NAME@FILE\" chooses among several, and \"&NAME\" is a symbol's address.", "debug-info"},
    {"@enum(\"NAME\"[, \"MODULE\"])", "The value of a constant of an enumeration, from the debug information.", "debug-info"},
    {"@enumname(value[, \"TYPE\"[, \"MODULE\"]])", "The name of the enumeration's constant that equals the value, or else the value in decimal.", "debug-info"},
    {"@const(\"NAME\"[, \"HEADERS\"])", "An integer constant of a C header, such as the macro O_NONBLOCK.\nHEADERS is as in \"kernel<linux/in.h>\". With -g and no HEADERS, NAME may be any C expression.", "language"},
    {"@defined(expression)", "Whether a $variable, member or constant exists at this probe, as 1 or 0.\nIt is settled in translation, so the branch that is not taken need not resolve.", "debug-info"},
    {"@choose_defined(first, second)", "The first expression if it exists at this probe, and otherwise the second.", "debug-info"},
    {"@probewrite(variable)", "In an alias, whether the probe that uses the alias assigns the variable.", "language"},
    {"@perf(\"NAME\")", "The count so far of the perf probe that ends in .counter(\"NAME\").", "kernel-probes"},
    {"@kderef(size, address)", "The unsigned number of 1, 2, 4 or 8 bytes at an address of the kernel.", "debug-info"},
    {"@uderef(size, address)", "The unsigned number of 1, 2, 4 or 8 bytes at an address of the current process.", "debug-info"},
    {"@kregister(number)", "The register that has this DWARF number, in a probe in the kernel.", "debug-info"},
    {"@uregister(number)", "The register that has this DWARF number, in a probe in a program.", "debug-info"},
};

/// A form here is a wildcard over the points' names, and the first that fits describes a point.
const std::vector<Description> points{
    {"begin", "Fires once, when the script starts.\nSeveral run in the order of their numbers.", "language"},
    {"end", "Fires once, when the script ends normally.\nSeveral run in the order of their numbers.", "language"},
    {"error", "Fires once, in place of end, when an error ends the script.", "language"},
    {"never", "Never fires, but its handler is checked.", "language"},
    {"timer.profile*", "Fires on every CPU, to sample the code that it interrupts.\nIt does so HZ() times a second, or as often as .freq.hz says.", "kernel-probes"},
    {"timer.hz", "Fires this many times a second, on one CPU.", "language"},
    {"timer.*", "Fires at this interval, on one CPU.\n.randomize varies each interval by up to that much.", "language"},
    {"kernel.mark*", "Is refused, since Linux has replaced its markers with tracepoints: use kernel.trace.", "debug-info"},
    {"kernel.syscall*", "Fires when a system call is entered or, with .return, when it returns.\nThe aliases syscall.NAME stand on it, and name the arguments.", "system-calls"},
    {"*.trace", "Fires at a tracepoint, named as \"NAME\" or \"SYSTEM:NAME\" with any wildcards.\nIts arguments and its recorded fields are $variables, which stap -L lists.", "debug-info"},
    {"*.absolute", "Fires at an address of the running code, and needs -g.", "debug-info"},
    {"kprobe.*", "Fires when a kernel function is entered or, with .return, when it returns, by its symbol alone.\nIt has no $variables: use long_arg(N) and returnval().", "debug-info"},
    {"*.callee*", "Fires in a function only when the first function has called it.\n.callee names it, and .callees takes all, to a depth.", "debug-info"},
    {"*.label", "Fires at a C label in a function, which $$name names.", "debug-info"},
    {"*.function.*return*", "Fires when a call of the function returns.\n$return is its result, and @entry() gives a value from when it was entered.", "debug-info"},
    {"*.function*", "Fires when a function is entered, with its parameters as $variables.\nName it as \"NAME\" or \"NAME@FILE\", with any wildcards, or by its address.\n.call takes only real calls, .inline only inlined copies, and .exported only exported functions.", "debug-info"},
    {"*.statement*", "Fires at a line of source, \"FUNCTION@FILE:LINE\", with the locals there as $variables.\n.nearest moves to the closest line that has code.", "debug-info"},
    {"*.plt*", "Fires when a program calls into a library or, with .return, when that returns.\n$$name is the function.", "debug-info"},
    {"*.mark", "Fires at a USDT marker of <sys/sdt.h>, whose arguments are $arg1 and onwards.", "debug-info"},
    {"*.data.*", "A watchpoint, which fires after each write to a variable or an address, or with .rw after each read too.", "kernel-probes"},
    {"process.insn*", "Fires before each instruction of a process or, with .block, wherever a taken branch leads.", "process-probes"},
    {"process.syscall*", "Fires when a process enters a system call or, with .return, leaves one.\nIt has $syscall, and $arg1 to $arg6 or $return.", "process-probes"},
    {"process.thread.*", "Fires when a thread other than the main one begins, or ends.", "process-probes"},
    {"process.begin", "Fires in a new process, after an exec, and at the start in a process that is running already.", "process-probes"},
    {"process.end", "Fires when a process's main thread exits, and at an exec for the program that it replaces.", "process-probes"},
    {"perf.*", "Samples or counts a perf event, by the numbers of perf_event_open(2).\n.sample fires every N events, .hz about N times a second, and .counter only counts, for @perf.\nThe aliases perf.sw.* and perf.hw.* name the standard events.", "kernel-probes"},
    {"procfs*", "Fires when a file under /proc/systemtap/MODULE is read or written.\n$value is the text to give, or the text that was written.", "kernel-probes"},
    {"netfilter.*", "Fires for each network packet that passes a netfilter hook.\nIt has $skb, $in, $out, $hooknum and $verdict.", "kernel-probes"},
};
// clang-format on

Topic topic(std::string name, std::string heading, const Description& description) {
  return {std::move(name), std::move(heading), description.text,
          std::string("built in; see ") + description.page + ".md"};
}

std::vector<Topic> make_topics() {
  std::vector<Topic> topics;
  const auto add = [&](const std::string& kind, const std::vector<Description>& descriptions) {
    for (const Description& one : descriptions) topics.push_back(topic(split(one.form, ":(")[0], kind + one.form, one));
  };
  add("function ", functions);
  add("operator ", operators);

  std::map<std::string, std::vector<std::string>> headings;
  for (const std::string& pattern : probes::builtin_probe_points().patterns())
    headings[without_arguments(pattern)].push_back("probe " + pattern);
  for (const auto& entry : headings) {
    const auto found =
        std::ranges::find_if(points, [&](const Description& one) { return glob_match(one.form, entry.first); });
    if (found != points.end()) topics.push_back(topic(entry.first, join(entry.second, "\n"), *found));
  }
  return topics;
}

}  // namespace

const std::vector<Topic>& builtin_topics() {
  static const std::vector<Topic> topics = make_topics();
  return topics;
}

std::string without_arguments(const std::string& point) {
  std::string name;
  int depth = 0;
  for (const char c : point) {
    depth += c == '(' ? 1 : 0;
    if (depth == 0) name += c;
    depth -= c == ')' && depth > 0 ? 1 : 0;
  }
  return name;
}

}  // namespace spile::driver
