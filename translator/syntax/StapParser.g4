// The script language, after preprocessing.
//
// Semicolons are optional, so the language is ambiguous, and it settles every ambiguity greedily. Each choice here
// is therefore made on one token, in favour of the first alternative that can start with it (see parser.cpp).
// Keep it so: left-factor, and use no predicates.
parser grammar StapParser;

options { tokenVocab = StapLexer; }

item
  : probe
  | Private (function | Global scope? globals | globals)
  | function
  | Global scope? globals
  | EmbeddedC
  | ';'
  ;

scope: '(' Identifier ')';
globals: global (',' global)*;
global: Identifier (':' type)? Percent? ('[' Number? ']')? (Assign literal)?;

function
  : Function Identifier (':' type)? '(' (parameter (',' parameter)*)? ')' (':' (integer | type))?
    (block | EmbeddedC | native)
  ;
parameter: Identifier (':' type)?;
type: LongType | StringType;
native: Native '(' (attribute (',' attribute)*)? ')';
attribute: Identifier (Assign Identifier)?;

// With = or +=, the first list names an alias. A second block is the alias's epilogue.
probe: Probe points (kind=(Assign | PlusAssign) points)? block (',' block)?;
points: point (',' point)*;
point: component ('.' component)* (Question | Bang)? (If '(' expression ')')?;
component
  : (If | namePiece) namePiece* ('(' literal ')')?
  | '{' points '}'
  ;
namePiece: Identifier | Number | Star | keyword;
keyword
  : Break | Catch | Continue | Delete | Else | For | Foreach | Function | Global | In | Limit | LongType | Next
  | Private | Probe | Return | StringType | Try | While
  ;

block: '{' statement* '}';
statement
  : block
  | ifStatement
  | whileStatement
  | forStatement
  | foreachStatement
  | tryStatement
  | simpleStatement ';'?
  | ';'
  ;
simpleStatement
  : word=(Break | Continue | Next)
  | word=Return expression?
  | word=Delete expression
  | expression
  ;
ifStatement: If '(' expression ')' statement (Else statement)?;
whileStatement: While '(' expression ')' statement;
forStatement: For '(' first=expression? ';' condition=expression? ';' step=expression? ')' statement;
tryStatement: Try block Catch ('(' Identifier ')')? block;
foreachStatement
  : Foreach '(' (keyList | first=sortable (Assign (keyList | only=sortable))?)
    In primary ('[' indices ']')? (AtWord arguments?)? order? (Limit expression)? ')' statement
  ;
keyList: '[' sortable (',' sortable)* ']';
sortable: Identifier order?;
order: Plus | Minus;

// Loosest first.
expression: ternary (op=(Assign | PlusAssign | OtherAssign | Sample) expression)?;
ternary: logicalOr ('?' expression ':' expression)?;
logicalOr: logicalAnd (OrOr logicalAnd)*;
logicalAnd: bitOr (AndAnd bitOr)*;
bitOr: bitXor (Pipe bitXor)*;
bitXor: bitAnd (Caret bitAnd)*;
bitAnd: membership (Ampersand membership)*;
membership
  : '[' indices ']' In container
  | comparison (In container)?
  ;
container: Identifier | primary;
comparison: shift (Match strings | (Comparison shift)*);
shift: concatenation (Shift concatenation)*;
concatenation: sum (Dot sum)*;
sum: product ((Plus | Minus) product)*;
product: unary ((Star | Slash | Percent) unary)*;
unary
  : op=(Plus | Minus | Bang | Tilde | Ampersand | Step) unary
  | postfix Step?
  ;
postfix: primary selector* Dollars?;
selector: Arrow (Identifier | If | keyword) | '[' indices ']';
primary
  : Number
  | strings
  | EmbeddedC
  | '(' expression ')'
  | name=(Identifier | AtWord) arguments?
  ;
arguments: '(' (expression (',' expression)*)? ')';
indices: index (',' index)*;
index: Star | expression;

literal: strings | integer;
integer: Minus? Number;
strings: String+;
