# needs: program:clang++
# timeout: 7200
# Every program and unit test builds under clang, with warnings as errors.
CC=clang CXX=clang++ cmake -S "$SOURCE_DIR" -B build -G Ninja -DSPILE_WERROR=ON -DSPILE_TESTS=ON >log
cmake --build build --parallel "$(nproc)" >log || { cat log >&2 && exit 1; }
readelf -p .comment build/bin/stap | grep -m 1 -o clang
build/bin/stap --runtime=user -e 'probe oneshot { println(6 * 7) }'
rm -r build
