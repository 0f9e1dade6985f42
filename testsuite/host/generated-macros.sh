# The Prometheus macros are what their generator prints.
"$SOURCE_DIR/scripts/make-prometheus-macros" | diff - "$SOURCE_DIR/tapset/linux/prometheus.stpm"
grep -c '^@define prometheus_dump_array' "$SOURCE_DIR/tapset/linux/prometheus.stpm"
