#!/bin/bash
# needs: x86_64
# The program never ends by itself.
"$FIXTURES/register-arguments" &
staprun "$MODULE"
kill $!
