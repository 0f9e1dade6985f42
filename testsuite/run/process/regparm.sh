#!/bin/bash
# The program never ends by itself.
"$FIXTURES/register-arguments" &
staprun "$MODULE"
kill $!
