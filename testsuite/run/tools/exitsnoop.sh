# example: exitsnoop
staprun -c "$FIXTURES/family" "$MODULE" >exits
awk -v most=$((SECONDS + 1))000 'NR > 1 { $1 = ""; $3 = $3 >= 0 && $3 < most; print }' exits
