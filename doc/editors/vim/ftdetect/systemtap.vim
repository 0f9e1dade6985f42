" Vim takes .stp for stored procedures unless it is told otherwise.
autocmd BufRead,BufNewFile *.stp,*.stpm set filetype=systemtap
