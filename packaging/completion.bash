# shellcheck shell=bash
# Completion for stap, staprun, stap-merge and stap-prep. Options and probe points come from the programs themselves.

# Adds the lines of standard input that start with $1, each after the text $2.
_spile_offer() {
  local line
  while IFS= read -r line; do
    if [[ $line == "$1"* ]]; then COMPREPLY+=("${2-}$line"); fi
  done
}

_spile_options() {
  "$1" --help 2>/dev/null | sed -nE 's/^  (-[^ ]*( [^ ]+)*).*/ \1/p' | grep -oE ' --?[A-Za-z][a-z-]*' | tr -d ' '
}

# _spile_points STAP START: the probe points that could follow from START, which may end inside a string.
_spile_points() {
  local stap=$1 start=$2 word previous='' place=()
  if [[ ! $start =~ ^(.*)\(\"([^\"]*)$ ]]; then
    # kernel.function("vfs_read").re goes on as kernel.function(string).re does.
    local shape
    shape=$(sed -E 's/\("[^"]*"\)/(string)/g; s/\([0-9]+\)/(long)/g' <<<"$start")
    {
      "$stap" --dump-probe-types
      "$stap" --dump-probe-aliases
    } 2>/dev/null | SHAPE=$shape START=$start awk '
      index($1, ENVIRON["SHAPE"]) == 1 {
        rest = substr($1, length(ENVIRON["SHAPE"]) + 1)
        if (!sub(/\(string\).*/, "(\"", rest) && !sub(/\(long\).*/, "(", rest) && !sub(/^string\).*/, "\"", rest))
          sub(/^long\).*/, "", rest)
        print ENVIRON["START"] rest
      }'
    return
  fi
  local opening=${BASH_REMATCH[1]}'("' name=${BASH_REMATCH[2]}
  if [[ $opening == *process\(\" || $opening == *library\(\" ]]; then
    compgen -f -- "$name" | while IFS= read -r word; do
      if [[ -d $word ]]; then echo "$opening$word/"; else echo "$opening$word\")"; fi
    done
    return
  fi
  # Listing every function of a kernel takes too long for a key press.
  [[ -n $name || $opening == *trace\(\" || $opening == process* ]] || return
  for word in "${COMP_WORDS[@]:1}"; do
    if [[ $previous == -r ]]; then place+=(-r "$word"); fi
    if [[ $word == --vm ]]; then place+=(--vm); fi
    [[ ! $previous$word =~ ^=[0-9] || ${place[*]} != *--vm ]] || place+=(-r "$word")
    previous=$word
  done
  # A listed point has its place in the source, and a tracepoint its system.
  "$stap" "${place[@]}" -l "$opening$name*\")" 2>/dev/null | sed -E 's/.*\("([^"@]*)[^"]*"\)$/\1/' |
    while IFS= read -r word; do
      [[ $word == "$name"* ]] || word=${word#*:}
      echo "$opening$word\")"
    done
}

# _spile_complete_point STAP BEFORE START
_spile_complete_point() {
  # A list of choices need not repeat the script.
  local before=$2 list_type=63
  ((${COMP_TYPE:-0} != list_type)) || before=
  _spile_offer "$3" "$before" < <(_spile_points "$1" "$3" | sort -u)
  compopt -o nospace +o default 2>/dev/null
  # After a lone match readline would close the quote, where a point or a script may well go on.
  if ((${#COMPREPLY[@]} == 1)); then COMPREPLY+=("${COMPREPLY[0]} "); fi
}

# _spile_stap_value STAP OPTION WORD: fails unless the option's value is something other than a file.
_spile_stap_value() {
  local stap=$1 word=$3
  case $2 in
    -l | -L) _spile_complete_point "$stap" "" "$word" ;;
    -e | -E)
      local point='[^[:space:],{}]*'
      if [[ $word =~ ^((.*[^[:alnum:]_])?probe[[:space:]]+(${point}[[:space:]]*,[[:space:]]*)*)($point)$ ]]; then
        _spile_complete_point "$stap" "${BASH_REMATCH[1]}" "${BASH_REMATCH[4]}"
      fi
      ;;
    --example) _spile_offer "$word" < <("$stap" --example 2>/dev/null | cut -d ' ' -f 1) ;;
    --doc) _spile_offer "$word" < <("$stap" --doc "$word*" 2>/dev/null | awk '{ print $2 }' | sort -u) ;;
    -r | --vm) _spile_offer "$word" < <("$stap" --dump-releases 2>/dev/null) ;;
    --runtime) _spile_offer "$word" < <(printf '%s\n' kernel user) ;;
    --format) _spile_offer "$word" < <(printf '%s\n' text json ctf) ;;
    --privilege) _spile_offer "$word" < <(printf '%s\n' stapdev stapsys stapusr) ;;
    --color) _spile_offer "$word" < <(printf '%s\n' always never auto) ;;
    -p) _spile_offer "$word" < <(seq 5) ;;
    *) return 1 ;;
  esac
}

_spile() {
  local program=${1/#\~/$HOME} word=$2 option=$3
  COMPREPLY=()
  # bash cuts --name=value at the sign.
  if [[ $option == = ]]; then
    option=${COMP_WORDS[COMP_CWORD - 2]}
  elif [[ ${COMP_WORDS[COMP_CWORD]} != = && ($option == --vm || $option == --color || $word == -*) ]]; then
    option=
  fi
  if [[ -z $option && $word == -* ]]; then
    _spile_offer "$word" < <(_spile_options "$program")
  elif [[ $option == -x ]]; then
    _spile_offer "$word" < <(cd /proc && printf '%s\n' [0-9]*)
  elif [[ $option == -c && $word != */* && $word != *' '* ]]; then
    _spile_offer "$word" < <(compgen -c -- "$word")
  elif [[ ${program##*/} == stap ]]; then
    _spile_stap_value "$program" "$option" "$word"
  fi
  return 0
}

complete -o default -F _spile stap staprun stap-merge stap-prep
