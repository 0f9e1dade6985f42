# example: dropwatch
# stap: 1000
# Nothing listens on this port of the guest's.
echo 'for _ in 1 2 3 4 5; do echo lost >/dev/udp/127.0.0.1/9; done' >send
staprun -c "bash send" "$MODULE" | sed -n 's/__udp4_lib_rcv/udp_rcv/; /udp_rcv/p'
