# Every example of the manual does as its page says, and every link leads somewhere.
# timeout: 900
for page in "$SOURCE_DIR"/doc/*.md; do
  if [[ $page == */tutorial.md ]] || ! grep -q '^```console' "$page"; then continue; fi
  name=$(basename "$page" .md)
  mkdir "$name"
  echo "$name: $(cd "$name" && "$SOURCE_DIR/testsuite/tools/follow-tutorial" "$page")"
done
stap -r "$RELEASE" -p2 language/reads.stp >/dev/null
"$TEST_DIR/data/broken-links" "$SOURCE_DIR"/{README.md,CHANGELOG.md,doc/*.md,doc/internals/*.md}
