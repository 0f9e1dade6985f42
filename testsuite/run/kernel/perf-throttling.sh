# stderr: WARNING: [0-9]+ runs of samples were lost because the kernel throttled
# stderr: [0-9]+ throttled at perf.*sample\(200000\)
# Samples that the kernel holds back are reported.
limit=/proc/sys/kernel/perf_event_max_sample_rate
usual=$(<"$limit")
echo 1 >"$limit"
staprun "$MODULE"
echo "$usual" >"$limit"
