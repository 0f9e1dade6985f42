# A real editor works with the server, and the syntax files have the lexer's keywords and the language's operators.
editors=$SOURCE_DIR/doc/editors
cat >script.stp <<'END'
probe kernel.function("vfs_read") {
  println("😀é", execnam())
  println($file->f_pos)
} # the end
END
XDG_STATE_HOME=$PWD nvim --headless --clean --cmd "set runtimepath^=$editors/vim" script.stp \
  -c "luafile $TEST_DIR/data/neovim.lua" -c 'qall!' </dev/null

{
  sed -nE "s/^[A-Za-z]+: '(@?[a-z]+)';/\1/p" "$SOURCE_DIR/translator/syntax/StapLexer.g4"
  sed -n '/builtin_operators() {/,/return/p' "$SOURCE_DIR/translator/syntax/preprocessor.cpp" | grep -o '@[a-z][a-z_]*'
} | sort >words
sed -n 's/^syntax keyword systemtap\(Keyword\|Type\|Operator\) //p' "$editors/vim/syntax/systemtap.vim" | tr ' ' '\n' | sort |
  diff words - && echo "Vim has them"
python3 -c '
import json, re, sys
for rule in json.load(open(sys.argv[1]))["patterns"]:
    if words := re.fullmatch(r"(@|\\b)\((.*)\)\\b", rule.get("match", "")):
        print(*(words[1].strip("\\b") + word for word in words[2].split("|")), sep="\n")
' "$editors/systemtap.tmLanguage.json" | sort | diff words - && echo "TextMate has them"
