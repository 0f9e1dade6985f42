#!/bin/bash
# stderr: has CONFIG_PREEMPT_RT, and cannot be probed safely: .* may sleep.*\[unsafe-kernel\]
with_status stap --vm="$RELEASE" -e 'probe begin { println("it ran") exit() }'
