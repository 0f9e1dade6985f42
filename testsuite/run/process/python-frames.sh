# Which Python line opened this file: by itself, and between the native frames. The lines are the fixture's.
# needs: python-3.13
# shellcheck source=/dev/null
source "$SOURCE_DIR/testsuite/fixtures/languages/shares.sh"
for python in /usr/bin/python3 "$PYTHON_313"; do
  staprun -c "$python -I -S $LANGUAGES/shop.py 0 /dev/null" "$MODULE" >output
  grep -v -e '^ ' -e '^folded' output | sed "s|$LANGUAGES/||"
  python_among_native <output
  grep '^folded' output | tr ';' '\n' | sed -n "s|$LANGUAGES/||p" | paste -sd';'
  staprun -c "$python -I -S $LANGUAGES/threads.py" "$MODULE"
done
