# With no kernel, every line and byte of a long input still reaches the script, in order.
seq 20000 | stap --runtime=user -e 'global lines, bytes, wrong
  probe input.char { bytes += strlen(char) }
  probe input.line { wrong += line != sprintln(++lines); if (lines == 20000) exit() }
  probe end { printdln(" ", lines, bytes, wrong) }'
