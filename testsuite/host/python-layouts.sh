# The table of Python's layouts agrees with each version's own headers.
# needs: python-3.13
# shellcheck source=/dev/null
source "$SOURCE_DIR/testsuite/fixtures/languages/shares.sh"
for python in /usr/bin/python3 "$PYTHON_313"; do
  headers=$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
  cc -I"$headers" -I"$SOURCE_DIR/runtime" "$SOURCE_DIR/testsuite/fixtures/languages/python-layout.c" -o layout
  ./layout
done
