# A built module's events are lines of text under plain staprun.
staprun -c "$FIXTURES/two-cpus 1" "$MODULE" |
  sed -E 's/^[0-9]{10}\.[0-9]{9} //; s/([pt]id)=[0-9]+/\1=N/g; s/=0xffff[0-9a-f]{12} /=ADDRESS /; s/__(x|arm)64_//' | sort
