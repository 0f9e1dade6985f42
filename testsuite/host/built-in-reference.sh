# --doc describes every function, operator and probe point that is built into the translator, and no others.
listed_in() { sed -n "/$2() {/,/return/p" "$SOURCE_DIR/translator/$1" | grep -oE '"@?[a-z][a-z_]*"' | tr -d '"'; }
{
  listed_in syntax/preprocessor.cpp builtin_operators
  listed_in sema/lower_print.cpp print_functions
  echo emit
} | sort >own
stap --doc '*' >all
stap --dump-functions | sed 's/[:(].*//' | sort -u >from-tapsets
awk '$1 == "operator" || $1 == "function" { print $2 }' all | sort -u | comm -23 - from-tapsets | diff own -
stap --dump-probe-types | sed -E 's/\([a-z]+\)//g' | sort -u | comm -23 - <(awk '$1 == "probe" { print $2 }' all | sort -u)
stap --example | cut -d' ' -f1 | sort | diff - <(awk '$1 == "tool" { print $2 }' all | sort)

for name in printf @hist_linear timer.ms 'kernel.trace("sched:*")' iotop; do stap --doc "$name" | sed -n 1p; done
stap --doc '@hist_*' | awk '{ print $1, $2 }'
stap --doc MEDIAN | awk '$2 == "@percentile" { print $1, $2 }'
stap --doc 'length string' | awk '$2 == "strlen" { print $1, $2 }'
