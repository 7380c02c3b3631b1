#include "simulator/ptx/syntax/operands.h"

#include <charconv>

#include "simulator/ptx/floats.h"

namespace cudart_lite_impl::ptx::syntax {
namespace {

template <typename Number, typename... Base>
std::optional<Number> read_whole(std::string_view text, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<Literal> read_number(std::string_view text) {
  const auto literal = [](Literal::Kind kind, std::string_view digits, int base) -> std::optional<Literal> {
    const std::optional<uint64_t> bits = read_whole<uint64_t>(digits, base);
    return bits ? std::optional(Literal{kind, *bits}) : std::nullopt;
  };
  if (text.ends_with('U')) text.remove_suffix(1);
  const int prefix = text.size() > 2 && text[0] == '0' ? text[1] | 0x20 : 0;
  if (prefix == 'f' && text.size() == 10) return literal(Literal::Kind::kSingle, text.substr(2), 16);
  if (prefix == 'd' && text.size() == 18) return literal(Literal::Kind::kDouble, text.substr(2), 16);
  if (prefix == 'x' || prefix == 'b') return literal(Literal::Kind::kInteger, text.substr(2), prefix == 'x' ? 16 : 2);
  if (text.find_first_of(".eE") == std::string_view::npos) {
    return literal(Literal::Kind::kInteger, text, text[0] == '0' ? 8 : 10);
  }
  const std::optional<double> real = read_whole<double>(text);
  return real ? std::optional(Literal{Literal::Kind::kDouble, std::bit_cast<uint64_t>(*real)}) : std::nullopt;
}

Literal negative(Literal value) {
  if (value.kind == Literal::Kind::kInteger) return {value.kind, -value.bits};
  return {value.kind, value.bits ^ FloatFormat(value.kind == Literal::Kind::kSingle ? kF32 : kF64).sign()};
}

uint64_t integer_of(const Literal& value, const Lexer& lexer) {
  if (value.kind != Literal::Kind::kInteger) reject_ptx(lexer.peek().line, "an integer is needed here");
  return value.bits;
}

Literal parse_unary(Lexer& lexer) {
  const Lexer::Nested nested(lexer);
  if (lexer.accept("+")) return parse_unary(lexer);
  if (lexer.accept("-")) return negative(parse_unary(lexer));
  if (lexer.accept("~")) return {.bits = ~integer_of(parse_unary(lexer), lexer)};
  if (lexer.accept("WARP_SZ")) return {.bits = 32};
  if (!lexer.accept("(")) return parse_number(lexer);
  const Literal value = parse_expression(lexer);
  lexer.expect(")");
  return value;
}

// Higher binds tighter; 0 is no binary operator.
int precedence(const Token& token) {
  if (token.kind != TokenKind::kPunctuation) return 0;
  constexpr std::pair<std::string_view, int> kOperators[] = {{"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4},
                                                             {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6}};
  for (const auto& [text, level] : kOperators) {
    if (token.text == text) return level;
  }
  return 0;
}

uint64_t apply_operator(const Token& operation, uint64_t a, uint64_t b) {
  switch (operation.text[0]) {
    case '|':
      return a | b;
    case '^':
      return a ^ b;
    case '&':
      return a & b;
    case '<':
      return a << (b & 63);
    case '>':
      return static_cast<int64_t>(a) >> (b & 63);
    case '+':
      return a + b;
    case '-':
      return a - b;
    case '*':
      return a * b;
    default:
      if (b == 0) reject_ptx(operation.line, "a constant is divided by zero");
      return static_cast<uint64_t>(integer_value(kS64, a) / integer_value(kS64, b));
  }
}

Literal parse_binary(Lexer& lexer, int above) {
  Literal left = parse_unary(lexer);
  while (precedence(lexer.peek()) > above) {
    const Token operation = lexer.next();
    const Literal right = parse_binary(lexer, precedence(operation));
    left.bits = apply_operator(operation, integer_of(left, lexer), integer_of(right, lexer));
  }
  return left;
}

Operand parse_group(Lexer& lexer, Operand::Kind kind, std::string_view close) {
  Operand group;
  group.kind = kind;
  if (lexer.accept(close)) return group;
  do {
    group.elements.push_back(parse_operand(lexer, false));
  } while (lexer.accept(","));
  lexer.expect(close);
  if (lexer.at(TokenKind::kDirective)) group.kind = Operand::Kind::kOther, lexer.next();
  return group;
}

Operand parse_name(Lexer& lexer) {
  Operand operand;
  operand.kind = Operand::Kind::kName;
  operand.negated = lexer.accept("!");
  operand.name = lexer.expect(TokenKind::kName, "a name");
  if (lexer.at(TokenKind::kDirective)) operand.selector = lexer.next().text.substr(1);
  if (lexer.accept("[")) operand = parse_group(lexer, Operand::Kind::kOther, "]");
  operand.offset = parse_offset(lexer);
  return operand;
}

Operand parse_single(Lexer& lexer, bool in_call) {
  if (lexer.accept("{")) return parse_group(lexer, Operand::Kind::kVector, "}");
  if (lexer.accept("[")) return parse_group(lexer, Operand::Kind::kAddress, "]");
  if (in_call && lexer.accept("(")) return parse_group(lexer, Operand::Kind::kList, ")");
  if (lexer.at("!") || (lexer.at(TokenKind::kName) && !lexer.at("WARP_SZ"))) return parse_name(lexer);
  Operand operand;
  if (Lexer after = lexer; after.accept("-") && after.at(TokenKind::kName)) {
    lexer.next();
    operand = parse_name(lexer);
    operand.kind = Operand::Kind::kOther;
  } else {
    operand.literal = parse_expression(lexer);
  }
  return operand;
}

}  // namespace

uint64_t Literal::as(Type type) const {
  if (!type.is_float() || type.count != 1) return bits;
  const FloatFormat format(type);
  if (kind == Kind::kInteger) return format.from_double(static_cast<double>(static_cast<int64_t>(bits)));
  const Type own = kind == Kind::kSingle ? kF32 : kF64;
  // ptxas takes the bits of a 0f literal as they are, even for a double.
  return own == type || type == kF64 ? bits : format.from_double(FloatFormat(own).to_double(bits));
}

Literal parse_number(Lexer& lexer) {
  const std::optional<Literal> number = lexer.at(TokenKind::kNumber) ? read_number(lexer.peek().text) : std::nullopt;
  if (!number) lexer.unexpected("a number");
  lexer.next();
  return *number;
}

Literal parse_expression(Lexer& lexer) { return parse_binary(lexer, 0); }

uint64_t parse_offset(Lexer& lexer) {
  return lexer.at("+") || lexer.at("-") ? integer_of(parse_expression(lexer), lexer) : 0;
}

Operand parse_operand(Lexer& lexer, bool in_call) {
  const Lexer::Nested nested(lexer);
  Operand first = parse_single(lexer, in_call);
  if (!lexer.accept("|")) return first;
  Operand pair;
  pair.kind = Operand::Kind::kPair;
  pair.elements.push_back(std::move(first));
  pair.elements.push_back(parse_name(lexer));
  return pair;
}

}  // namespace cudart_lite_impl::ptx::syntax
