# shellcheck shell=bash
cd /proc/systemtap/case_metrics || exit
cat metadata.json data.json data.json __prometheus
