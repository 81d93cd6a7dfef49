// The ClassAd language. Only brackets and the middle of `? :` make the parser recurse without
// bound, so counting those tokens beforehand bounds its stack.
grammar ClassAd;

wholeExpression : expression EOF ;
wholeAd : record EOF ;

// `a ? b : c ? d : e` groups to the right.
expression : operation branch* ;
branch : QUESTION expression? COLON operation ;

operation
  : left=operation op=('*' | '/' | '%') right=operation
  | left=operation op=('+' | '-') right=operation
  | left=operation op=('<<' | '>>' | '>>>') right=operation
  | left=operation op=('<' | '<=' | '>' | '>=') right=operation
  | left=operation op=('==' | '!=' | IS | ISNT) right=operation
  | left=operation op='&' right=operation
  | left=operation op='^' right=operation
  | left=operation op='|' right=operation
  | left=operation op='&&' right=operation
  | left=operation op='||' right=operation
  | operand
  ;

// `?:` binds tighter than a sign, and groups to the right. A minus after it must be a number's.
operand : (signs+=('+' | '-' | '!' | '~'))* postfix fallback* ;
fallback : '?:' minus='-'? postfix ;

postfix : primary suffix* ;
suffix : '.' name=NAME | OPEN_SQUARE expression CLOSE_SQUARE ;

primary
  : literal=(NUMBER | STRING | KEYWORD)
  | name=NAME arguments?
  | root='.' name=NAME
  | OPEN_ROUND expression CLOSE_ROUND
  | list
  | record
  ;

arguments : OPEN_ROUND (expression ((',' | ';') expression)*)? CLOSE_ROUND ;
list : OPEN_CURLY (expression (',' expression)*)? CLOSE_CURLY ;
record : OPEN_SQUARE attribute? (';' attribute?)* CLOSE_SQUARE ;
attribute : name=NAME '=' expression ;

OPEN_ROUND : '(' ;
CLOSE_ROUND : ')' ;
OPEN_SQUARE : '[' ;
CLOSE_SQUARE : ']' ;
OPEN_CURLY : '{' ;
CLOSE_CURLY : '}' ;
QUESTION : '?' ;
COLON : ':' ;

IS : '=?=' | [iI][sS] ;
ISNT : '=!=' | [iI][sS][nN][tT] ;
KEYWORD
  : [tT][rR][uU][eE]
  | [fF][aA][lL][sS][eE]
  | [eE][rR][rR][oO][rR]
  | [uU][nN][dD][eE][fF][iI][nN][eE][dD]
  ;
NAME : [A-Za-z_] [A-Za-z0-9_]* | '\'' (~['\\] | '\\' .)* '\'' ;

// Wider than the language, so that `5.` and `010` are refused with a reason.
NUMBER : ([0-9]+ ('.' [0-9]*)? | '.' [0-9]+) ([eE] [+\-]? [0-9]+)? ;

// Adjacent strings are one. In old syntax, backslashes that escape nothing never get here.
STRING : QUOTED (BLANK* QUOTED)* ;
fragment QUOTED : '"' (~["\\] | '\\' .)* '"' ;

SPACE : BLANK+ -> skip ;
fragment BLANK : [ \t\r\n\f\u000B] ;
COMMENT : ('//' ~[\n]* | '/*' (~[*] | '*'+ ~[*/])* '*'+ '/') -> skip ;

STRAY : '/*' | . ;
