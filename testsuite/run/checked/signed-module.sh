# stap: --sign-module=$XDG_DATA_HOME/source/certs/signing_key.pem
# A kernel that demands signatures runs a script that its own key has signed, and no other.
echo 1 >/sys/module/module/parameters/sig_enforce
staprun "$MODULE"
# Without the marker at its end, a module counts as unsigned.
head -c -28 "$MODULE" >unsigned.ko
exits 1 staprun unsigned.ko 2>&1 | grep ERROR
