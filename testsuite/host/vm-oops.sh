# An oops in the guest is shown, and fails the run.
# stderr: kernel BUG at
# stderr: Call Trace
# stderr: guest-oops
exits 1 stap --vm -g -e 'function crash() %{ BUG(); %} probe begin { crash() exit() }'
