PYTHONPATH=$SOURCE_DIR/testsuite/tools python3 -B "$TEST_DIR/data/language-server.py" "$RELEASE"
echo 'probe begin {}' | exits 1 stap --language-server
printf 'Content-Length: -1\r\n\r\n' | exits 1 stap --language-server 2>&1 | head -n 1
