# Every command of the tutorial, as it stands on the page.
# timeout: 900
"$SOURCE_DIR/testsuite/tools/follow-tutorial" "$SOURCE_DIR/doc/tutorial.md"
