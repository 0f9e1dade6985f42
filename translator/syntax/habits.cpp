#include "syntax/habits.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace spile::syntax {
namespace {

using Habits = std::vector<Habit>;
using Scope = Habit::Scope;

/// With optional semicolons, much that is foreign parses as a row of variables.
constexpr const char* misread = "syntax|never-assigned|not-assignable";
constexpr const char* no_function = "unknown-function";

std::string with_arrows(std::string_view text) {
  std::string result;
  bool is_quoted = false;
  for (const char character : text) {
    is_quoted = is_quoted != (character == '"');
    result += character == '.' && !is_quoted ? "->" : std::string(1, character);
  }
  return result;
}

std::string without_suffix(std::string_view number) {
  return std::string(number.substr(0, number.find_last_not_of("uUlL") + 1));
}

std::string without_sigil(std::string_view name) {
  return name.size() > 1 ? std::string(name.substr(1)) : "map";
}

std::string in_lower_case(std::string_view word) {
  return word == "BEGIN" ? "begin" : "end";
}

std::string escaping_quotes(std::string_view text) {
  return replace_all(replace_all(text, "\\\"", "\""), "\"", "\\\"");
}

std::string next_number(std::string_view argument) {
  return std::to_string(argument.back() - '0' + 1);
}

/// Drops C's sizes from a format, and prints its fractions as integers.
std::string with_plain_conversions(std::string_view format) {
  std::string result;
  for (size_t at = 0; at < format.size(); at++) {
    result += format[at];
    if (format[at] != '%') continue;
    const size_t size = std::min(format.find_first_not_of("-+ #0123456789.*", at + 1), format.size() - 1);
    const size_t letter = std::min(format.find_first_not_of("hljztL", size), format.size() - 1);
    const std::string_view width = format.substr(at + 1, size - at - 1);
    const bool is_fraction = contains("feg", format.substr(letter, 1));
    result += width.substr(0, is_fraction ? width.find('.') : width.size());
    result += is_fraction ? 'd' : format[letter];
    at = letter;
  }
  return result;
}

Habit outside(Habit habit, Scope scope = Scope::outside_bodies) {
  habit.scope = scope;
  return habit;
}

Habit renamed_function(const std::string& names, const std::string& meant, const std::string& more = {}) {
  return {no_function, "`" + names, meant, "", "write " + meant + "()" + more};
}

Habits of_c_declarations() {
  const std::string untyped = "a variable needs no declaration, and its type is inferred";
  const std::string parameters = "write 'function NAME(a, b)'; the types are inferred, or follow a name, as in a:long";
  return {
      outside({"syntax", "TYPE NAME ( ... )", "function #2(#!4)", "this declares a function as C does", parameters,
               without_types},
              Scope::start_of_item),
      outside({"syntax", "function NAME ( TYPE NAME LIST )", "function #2(#5#!6)",
               "a type cannot come before a parameter", parameters, without_types}),
      outside({"syntax", "TYPE NAME", "global #2", "this declares a variable as C does", "write 'global #2'"},
              Scope::start_of_item),
      outside({"syntax", "global TYPE NAME", "global #3", "a type cannot come before a global", "write 'global #3'"}),
      {misread, "TYPE NAME =", "#2 =", untyped, "remove '#1'"},
      {misread, "TYPE NAME ;", "", untyped, "remove this; a variable starts as 0 or \"\""},
      {std::string(misread) + "|unknown-function", "sizeof ( TYPE )", "@cast_sizeof(\"#3\")", "there is no sizeof",
       "write @cast_sizeof(\"#3\")"},
      {misread, "( struct|union NAME * ) VALUE", "@cast(#6, \"#2 #3\")", "this is a cast as C writes it",
       "write @cast(#6, \"#2 #3\")"},
      {misread, "( TYPE ) VALUE", "#4", "this is a cast as C writes it",
       "remove '(#2)': every number is a signed 64-bit integer, and a mask such as & 0xffffffff narrows one"},
  };
}

Habits of_c_expressions() {
  const std::string compared = "strings are compared with ==, != and <";
  const std::string integers = "there are only integers, and '.' joins strings";
  return {
      {"not-a-number|never-assigned", "DOTTED", "#!1", "'.' joins strings, and does not pick a member",
       "write -> for every member, whether or not it is behind a pointer: #!1", with_arrows},
      {"syntax", "`* VALUE", "#2[0]", "'*' does not follow a pointer", "write #2[0]"},
      {"stray-character", "`' TEXT '", "\"#!2\"", "", "", escaping_quotes},
      {"type-mismatch", "[0-9]* . 0|00", "#1", integers, "write #1; to keep a fraction, multiply before you divide"},
      {"type-mismatch", "[0-9]* . [0-9]*", std::nullopt, integers,
       "work in a smaller unit, or multiply and then divide, as in x * 3 / 2"},
      {"bad-number", "[0-9]*[0-9a-fA-F][uUlL]|[0-9]*[uUlL][uUlL]|[0-9][uUlL]", "#!1", "a number takes no suffix",
       "write #!1: every number has 64 bits", without_suffix},
      {"bad-format", "\"*%*[hjzt][diuoxX]*", "#!1", "",
       "every number has 64 bits, so a conversion takes no size: write #!1", with_plain_conversions},
      {"bad-format", "\"*%f*|\"*%*[0-9l]f*", "#!1", "",
       "there are only integers: write #!1, or print a double of the probed program with fp_to_string()",
       with_plain_conversions},
      {no_function, "! `strcmp ( ... , ... )", "(#4 == #6)", "", compared},
      {no_function, "`strcmp ( ... , ... ) ==|!=|<|>|<=|>= 0", "#3 #7 #5", "", compared},
      {no_function, "`strcmp ( ... , ... )", "(#3 != #5)", "", compared},
      {no_function, "`atoi|atol ( ... )", "strtol(#3, 10)", "", "write strtol(#3, 10)"},
      renamed_function("strstr|strcontains", "isinstr", ", which gives 1 or 0"),
      renamed_function("getpid", "pid"),
      renamed_function("gettid", "tid"),
      renamed_function("puts", "println"),
      {"argument-count", "`exit ( [0-9]* )", "exit()", "", "write exit(); to end with a failure, call error(\"WHY\")"},
      {"return-outside-function", "`return [0-9]*", "next"},
      {"return-outside-function", "`return", "next"},
      misnamed("true", "1", "write 1: any number but 0 is true"),
      misnamed("false", "0", "write 0"),
  };
}

Habits of_awk() {
  const std::string bare = "#1 is a function, so its arguments go in parentheses";
  const std::string pattern = "a regular expression is a string, and follows =~ or !~";
  return {
      outside({"unknown-probe-point", "BEGIN|END", "#!1", "", "write '#!1'", in_lower_case}),
      {"syntax", "for ( NAME in NAME )", "foreach (#3 in #5)", "'for' does not go through an array",
       "write foreach (#3 in #5)"},
      {misread, "print VALUE , LINE", "printdln(\" \", #2, #4)", bare, "write printdln(\" \", #2, #4)"},
      {misread, "print LINE", "println(#2)", bare, "write println(#2)"},
      {misread, "printf|println LINE", "#1(#2)", bare, "write #1(#2)"},
      {"syntax", "~|=~ / TEXT /", "=~ #!3", pattern, "write =~ #!3", c_quote},
      {"syntax", "!~ / TEXT /", "!~ #!3", pattern, "write !~ #!3", c_quote},
      {"syntax", "`~ \"*", "=~ #2", pattern, "write =~ #2"},
      {"unknown-type", "`NAME [ ... ] [ ... ]", "#1[#3, #6]", "an array's elements cannot be arrays",
       "give all the keys at once: #1[#3, #6]"},
      {.tags = "array-not-global|aggregate-not-global",
       .pattern = "NAME",
       .declaration = "global #1",
       .yields_to_spelling = true},
      {"inconsistent-arity", "length|len ( `NAME )", "@count(#3)", "there is no function '#1'",
       "the size of an array is @count(#3)"},
      renamed_function("length", "strlen", " for a string"),
      renamed_function("systime", "gettimeofday_s"),
      {no_function, "`elif|elsif", "else if", "there is no '#1'", "write 'else if'"},
      {"syntax", "`and", "&&", "there is no operator 'and'", "write &&"},
      {"syntax", "`or", "||", "there is no operator 'or'", "write ||"},
  };
}

/// `@name`, which needs no declaration in DTrace or bpftrace.
Habit map_habit(const std::string& rest, const std::string& replacement, const std::string& advice) {
  return {.tags = "unknown-macro|operator-arguments|stray-character",
          .pattern = "`@* " + rest,
          .replacement = "#!1" + replacement,
          .message = "'#1' is written as a map of bpftrace or DTrace, but here @ starts an operator or a macro",
          .hint = "declare 'global #!1', and " + advice,
          .change = without_sigil,
          .declaration = "global #!1",
          .name_elements = 1,
          .new_name = "#!1"};
}

Habits of_maps() {
  const std::string samples = "hist|quantize|avg|min|max|stats";
  const std::string read = "; read it with @avg, @max, @hist_log and their kin";
  return {
      map_habit("KEYS = count ( )", "#2++", "write #!1#2++"),
      map_habit("KEYS = sum ( ... )", "#2 += #6", "write #!1#2 += #6"),
      map_habit("KEYS = " + samples + " ( ... )", "#2 <<< #6", "write #!1#2 <<< #6" + read),
      map_habit("KEYS =|+=|-=|++|--|<<<", "#2 #3", "leave out the @"),
      map_habit("[", "[", "leave out the @"),
      {no_function, "= `count ( )", "++", "", "count with ++"},
      {no_function, "= `sum ( ... )", "+= #4", "", "add with +="},
      {no_function, "= `hist|quantize ( ... )", "<<< #4", "", "add a sample with <<<" + read},
      {no_function, "`count|sum|avg|min|max ( NAME KEYS )", "@#0", "", "for an aggregate, write @#0"},
      {no_function, "`hist|quantize ( NAME KEYS )", "@hist_log(#3#4)", "", "write @hist_log(#3#4)"},
      {no_function, "`clear|trunc ( NAME )", "delete #3", "", "write 'delete #3'"},
      {"syntax", "delete ( NAME `, ... )", "delete #3[#5]", "delete takes an element", "write 'delete #3[#5]'"},
  };
}

Habits of_tracers() {
  const std::string in_handler = "{ if (!(#3)) next;";
  Habit argument =
      misnamed("arg[0-5]", "long_arg(#!1)",
               "write long_arg(#!1), which counts from 1, or use the parameter's $name; stap -L lists them");
  argument.change = next_number;
  return {
      outside({"syntax", "`/ ... / {", "{ if (!(#2)) next;", "a probe has no /predicate/",
               "start the handler with: if (!(#2)) next"}),
      outside({.tags = "bad-condition", .pattern = "if ( `NAME )", .declaration = "global #3"}),
      outside({"bad-condition", "if ( LIST ) {", in_handler}),
      outside({"syntax", "function|trace|mark|process|module|library ( `NAME )", "#1(\"#3\")", "",
               "put the name in double quotes"}),
      outside({"syntax", "`begin|end|oneshot|kernel|module|process|syscall|timer|kprobe|perf|vfs|scheduler", "probe #1",
               "", "put 'probe' before a probe point"},
              Scope::start_of_item),
      {.tags = "never-assigned",
       .pattern = "`self -> NAME",
       .replacement = "#3",
       .message = "there is no 'self'",
       .hint = "for a variable of which each thread has its own, declare 'global(thread) #3', and write #3",
       .declaration = "global(thread) #3",
       .name_elements = 3,
       .new_name = "#3"},
      {.tags = "never-assigned",
       .pattern = "`this -> NAME",
       .replacement = "#3",
       .message = "'this' points to nothing",
       .hint = "write #3 for a local of the handler, or $this->#3 for a member of a C++ object",
       .name_elements = 3,
       .new_name = "#3"},
      {"never-assigned", "`args ->|. NAME", "$#3", "there is no 'args'",
       "write $#3; stap -L lists a probe point's variables"},
      {"unknown-variable", "$retval", "$return", "", "a function's result is $return, in a .return probe"},
      {.tags = "unknown-variable",
       .pattern = "`$[a-zA-Z_]* =",
       .replacement = "#!1 =",
       .hint = "a $variable is the probed program's; for one of the script's own, write #!1",
       .change = without_sigil,
       .name_elements = 1,
       .new_name = "#!1",
       .yields_to_spelling = true},
      misnamed("comm", "execname()", "the name of the current process is execname()"),
      misnamed("nsecs|timestamp", "ktime_get_ns()", "write ktime_get_ns(), or gettimeofday_ns() for the time of day"),
      misnamed("retval", "$return", "a function's result is $return, in a .return probe"),
      misnamed("curtask|curthread", "task_current()", "write task_current()"),
      misnamed("func", "ppfunc()", "the name of the probed function is ppfunc()"),
      misnamed("kstack", "sprint_backtrace()", "write sprint_backtrace(), or call print_backtrace()"),
      misnamed("ustack", "sprint_ubacktrace()", "write sprint_ubacktrace(), or call print_ubacktrace()"),
      argument,
      renamed_function("str|copyinstr", "user_string", ", or kernel_string() for the kernel's memory"),
      renamed_function("stringof", "kernel_string"),
      renamed_function("ksym", "symname"),
      renamed_function("usym", "usymname"),
      renamed_function("trace", "println"),
  };
}

}  // namespace

Habit misnamed(const std::string& names, const std::string& meant, const std::string& hint) {
  return {.tags = "never-assigned",
          .pattern = names,
          .replacement = meant,
          .hint = hint,
          .name_elements = 1,
          .new_name = meant};
}

const std::vector<Habit>& known_habits() {
  static const Habits habits = [] {
    Habits all;
    for (const Habits& some : {of_c_declarations(), of_c_expressions(), of_awk(), of_maps(), of_tracers()})
      all.insert(all.end(), some.begin(), some.end());
    return all;
  }();
  return habits;
}

}  // namespace spile::syntax
