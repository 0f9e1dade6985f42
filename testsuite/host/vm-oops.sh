# An oops in the guest is shown, and fails the run.
# status: 1
# stderr: kernel BUG at
# stderr: Call Trace
# stderr: guest-oops
stap --vm -g -e 'function crash() %{ BUG(); %} probe begin { crash() exit() }'
