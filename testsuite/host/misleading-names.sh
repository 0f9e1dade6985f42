# A message names the first cause, and a library's wildcard is for its own name.
messages() { exits 1 stap -r "$RELEASE" -p2 "$@" 2>&1 | grep -E '^(WARNING|ERROR|[a-z]+ error):' | grep -o '\[[a-z-]*\]$'; }

echo 'struct cycle { int x; } *cycle; int main(void) { return 0; }' >stripped.c
gcc -s -rdynamic -o stripped stripped.c
echo "a pointer that needs DWARF: $(messages -e 'probe process("./stripped").function("main") { c = @var("cycle"); println(c->x) }')"
exits 1 stap --example funccount 2>&1 | grep '^Usage:'

# As Java is laid out: the launcher needs one library, which loads the other.
mkdir -p jvm/bin jvm/lib/server
echo 'int launch(void) { return 0; }' | gcc -shared -fPIC -xc -o jvm/lib/libjli.so -
echo 'int collect(void) { return 0; }' | gcc -shared -fPIC -xc -o jvm/lib/server/libjvm.so -
echo 'int launch(void); int main(void) { return launch(); }' |
  gcc -xc -o jvm/bin/java - -Ljvm/lib -ljli -Wl,-rpath,"\$ORIGIN/../lib"
for pattern in '*jvm*' libjvm.so '*jli*' 'jvm/lib/libj*'; do
  echo "$pattern: $(stap -r "$RELEASE" -l "process(\"jvm/bin/java\").library(\"$pattern\").function(\"[lc][ao]*[ht]\")" |
    grep -oE 'libj[a-z]+\.so|launch|collect' | xargs)"
done
