// The tokens of the script language. The input is bytes, so strings and comments may be in any encoding.
lexer grammar StapLexer;

Break: 'break';
Catch: 'catch';
Continue: 'continue';
Delete: 'delete';
Else: 'else';
For: 'for';
Foreach: 'foreach';
Function: 'function';
Global: 'global';
If: 'if';
In: 'in';
Limit: 'limit';
LongType: 'long';
Next: 'next';
Private: 'private';
Probe: 'probe';
Return: 'return';
StringType: 'string';
Try: 'try';
While: 'while';

// Only the preprocessor sees these.
ConditionOpen: '%(';
ConditionThen: '%?';
ConditionElse: '%:';
ConditionClose: '%)';
Argument: [$@] ([0-9]+ | '#');

Dollars: '$' '$'?;
Identifier: [a-zA-Z_$] [a-zA-Z0-9_$]*;
Native: '@native';
AtWord: '@' [a-zA-Z_] [a-zA-Z0-9_$]*;
// Letters are taken too, so that 10ms is one bad number and not two tokens.
Number: [0-9] [a-zA-Z0-9_]*;
String: '"' (~["\\\n] | '\\' .)* '"';
EmbeddedC: '%{' (~'%' | '%'+ ~[%}])* '%'+ '}';

Space: [ \t\n\f\u000b]+ -> skip;
LineComment: ('#' | '//') ~'\n'* -> skip;
BlockComment: '/*' (~'*' | '*'+ ~[*/])* '*'+ '/' -> skip;

// These win only where the longer, closed form is missing.
UnclosedString: '"';
UnclosedEmbeddedC: '%{';
UnclosedComment: '/*';

Sample: '<<<';
PlusAssign: '+=';
OtherAssign: '-=' | '*=' | '/=' | '%=' | '<<=' | '>>=' | '>>>=' | '&=' | '^=' | '|=' | '.=';
Assign: '=';
Match: '=~' | '!~';
Comparison: '<' | '<=' | '>' | '>=' | '==' | '!=';
Shift: '<<' | '>>' | '>>>';
Step: '++' | '--';
OrOr: '||';
AndAnd: '&&';
Arrow: '->';
Pipe: '|';
Caret: '^';
Ampersand: '&';
Dot: '.';
Plus: '+';
Minus: '-';
Star: '*';
Slash: '/';
Percent: '%';
Bang: '!';
Tilde: '~';
Question: '?';
Colon: ':';
Semicolon: ';';
Comma: ',';
OpenParen: '(';
CloseParen: ')';
OpenBracket: '[';
CloseBracket: ']';
OpenBrace: '{';
CloseBrace: '}';

Stray: .;
