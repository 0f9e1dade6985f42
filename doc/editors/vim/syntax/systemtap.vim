" Probe scripts and tapsets for stap.
if exists("b:current_syntax")
  finish
endif

syntax include @systemtapC syntax/c.vim
unlet b:current_syntax
syntax iskeyword @,48-57,_,$,@-@

syntax keyword systemtapKeyword break catch continue delete else for foreach function global if in limit next private probe return try while
syntax keyword systemtapType long string
syntax keyword systemtapOperator @avg @cast @choose_defined @const @count @defined @entry @enum @enumname @hist_linear @hist_log @kderef @kregister @max @min @native @percentile @perf @probewrite @sum @uderef @uregister @var @variance
syntax match systemtapMacro "@\h\w*\|%[(?:)]"
syntax match systemtapContext "\$\$\?\h\w*\$*\|[$@]\(\d\+\|#\)"
syntax match systemtapNumber "\<\(0[xX]\x\+\|\d\+\)\>"
syntax match systemtapEscape "\\." contained
syntax region systemtapString start=+"+ skip=+\\.+ end=+"+ oneline contains=systemtapEscape
syntax match systemtapComment "\(#\|//\).*" contains=@Spell
syntax region systemtapComment start="/\*" end="\*/" contains=@Spell
syntax region systemtapEmbedded matchgroup=systemtapMacro start="%{" end="%}" keepend contains=@systemtapC

highlight default link systemtapKeyword Keyword
highlight default link systemtapType Type
highlight default link systemtapOperator Function
highlight default link systemtapMacro PreProc
highlight default link systemtapContext Identifier
highlight default link systemtapNumber Number
highlight default link systemtapEscape SpecialChar
highlight default link systemtapString String
highlight default link systemtapComment Comment

let b:current_syntax = "systemtap"
