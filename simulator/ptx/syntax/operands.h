// Parses constant expressions and instructions' operands.
#pragma once

#include "simulator/ptx/syntax/lexer.h"
#include "simulator/ptx/syntax/syntax.h"

namespace cudart_lite_impl::ptx::syntax {

// One number, with no operators.
Literal parse_number(Lexer& lexer);
Literal parse_expression(Lexer& lexer);
// The "+4" or "-4" that may follow a name, or 0.
uint64_t parse_offset(Lexer& lexer);
// In a call, parentheses make a list; elsewhere, an expression.
Operand parse_operand(Lexer& lexer, bool in_call);

}  // namespace cudart_lite_impl::ptx::syntax
