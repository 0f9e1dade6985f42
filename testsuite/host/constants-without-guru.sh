# Without -g, @const gives a header's integer constant and nothing else.
cat > own.h <<'END'
#define NUMBER (6 * 7)
#define TEXT "text"
#define FRACTION 1.5
#define ADDRESS ((void *)8)
#define CALL function()
#define STATEMENTS ({ variable = 1; 2; })
extern int variable;
int function(void);
enum { NEGATIVE = -3 };
END
value_of() {
  CPATH=$PWD stap --runtime=user -p2 -e "probe begin { println(@const($1)) }" 2>&1 |
    grep -oE '\[[a-z]+-[a-z]+\]|, -?[0-9]+\)' || true
}
for name in NUMBER NEGATIVE TEXT FRACTION ADDRESS CALL STATEMENTS variable function ABSENT 'NUMBER + 1'; do
  echo "$name $(value_of "\"$name\", \"<own.h>\"")"
done
value_of '"1); abort(); (1"'
value_of '"NUMBER", "/bin/ls"'
value_of '"NUMBER", "<no-such-header.h>"'
# A macro of the command line is no way in either.
exits 1 stap --runtime=user -p2 -D 'OWN=abort()' -e 'probe begin { println(@const("OWN")) }' 2>&1 | grep -o 'unknown-constant'
