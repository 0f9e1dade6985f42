# shellcheck shell=bash
# For tests that run stap itself in the guest. The test's .stp file is empty, and the host has built its module with
# the same options, so stap finds that in the cache.
export LC_ALL=C
MODULE_NAME=$(basename "${MODULE%.*}")
export MODULE_NAME

# Counts the lines that are the same but for the first field. `uniq` and `sort` would be slow here.
count_rest() {
  awk -v separator="$1" '{ seen[substr($0, index($0, separator) + 1)]++ } END { for (rest in seen) print seen[rest], rest }' |
    sort -k2
}
