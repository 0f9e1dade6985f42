# A script's own options and arguments, and its usage.
cat >greet.stp <<'SCRIPT'
#!/usr/bin/env stap
# Greets someone.
@argument who:string, "the name to greet"
@argument times:positive = 1, "how often"
@option shift_by:long = -3, "an offset"
@option wait:duration = 10ms, "a time"
@option loud:flag, "shout"
@option when:point = "oneshot", "where to do it"
probe @when { printdln(" ", @who, @times, @shift_by, @wait, %( @loud == 1 %? "LOUD" %: "quiet" %)); exit() }
SCRIPT
greet() { with_status stap --runtime=user greet.stp "$@" 2>&1; }

greet world
greet --loud 'a "b" \ %) é' --shift-by=0x10 2 --wait 2s --when='timer.ms(1)'
greet --who=named 010 --wait=5
greet -- --wait=7us -- --dashes
greet --help
echo "== mistakes"
greet
for mistake in 'x 0' 'x 1 extra' 'x --wait=1h' 'x --wait' 'x --lod' 'x --loud=yes' 'x --shift-by=99999999999999999999'; do
  # shellcheck disable=SC2086
  greet $mistake | grep -E '^(ERROR|Usage|status| +hint)'
done

echo "== beside \$1, and in scripts with none"
# shellcheck disable=SC2016
stap --runtime=user -e '@option size:count = 1, "n" probe oneshot { printdln(" ", @size, $#, @1, argv[2]) }' a --size 5 b
stap --runtime=user -e 'probe oneshot { println(@1) }' -- --plain
stap --runtime=user -e '@define option %( 4 %) probe oneshot { println(@option) }'
exits 1 stap --runtime=user -e 'probe oneshot {}' --dashes 2>&1 | sed -n 1p
stap -e 'probe oneshot {}' --help | grep -c '^Usage: stap \[options\] FILE'

echo "== bad declarations"
for declaration in 'n:float, "x"' 'n:count = -1, "x"' 'n:long = 1' 'count:long, "x"' 'n:flag, "x" @option n:flag, "y"'; do
  exits 1 stap -p1 -e "@option $declaration" 2>&1 | sed -n 1p
done
exits 1 stap -p1 -e 'probe begin {}' -E '@option n:flag, "x"' 2>&1 | sed -n 1p
stap -p1 -e '@option verb:flag, "x"' 2>&1 | sed -n 1p

echo "== every tool"
for tool in $(stap --example | cut -d' ' -f1); do
  stap --example "$tool" --help >usage
  grep -q "^Usage: stap --example $tool " usage && grep -q "^Example: stap .*--example $tool" usage || echo "$tool has no usage"
  exits 1 stap --example "$tool" --no-such-option 2>mistake
  grep -q "^Usage: stap --example $tool " mistake || echo "$tool gives no usage for a mistake"
done
