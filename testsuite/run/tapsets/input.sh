#!/bin/bash
# Feeds input.stp.
printf 'one\n\ntwo words\nend' | staprun "$MODULE"
