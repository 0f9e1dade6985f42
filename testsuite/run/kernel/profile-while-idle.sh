# needs: module
# An idle CPU has no ticks, and its samples are not taken for a burst. This allows 10 from one tick to the next.
limit=/proc/sys/kernel/perf_event_max_sample_rate
usual=$(<"$limit")
echo $((10 * $(sed -n 's/^CONFIG_HZ=//p' "$KERNEL_CONFIG"))) >"$limit"
staprun "$MODULE"
echo "$usual" >"$limit"
