#include "simulator/ptx/syntax/lexer.h"

#include <algorithm>
#include <utility>

#include "simulator/ptx/limits.h"
#include "simulator/ptx/module.h"

namespace cudart_lite_impl::ptx {
namespace {

// <cctype> would depend on the host program's locale.
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$'; }

}  // namespace

void reject_ptx(uint32_t line, const std::string& problem) {
  throw LoadError(LoadFailure::kInvalidPtx, "PTX line " + std::to_string(line) + ": error: " + problem);
}

Lexer::Nested::Nested(Lexer& lexer) : lexer_(lexer) {
  if (++lexer.depth_ > kMaxNesting) reject_ptx(lexer.line_, "nesting is deeper than " + std::to_string(kMaxNesting));
}

Token Lexer::next() { return std::exchange(token_, scan()); }

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  next();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) unexpected('\'' + std::string(text) + '\'');
}

std::string_view Lexer::expect(TokenKind kind, const char* description) {
  if (!at(kind)) unexpected(description);
  return next().text;
}

void Lexer::unexpected(const std::string& wanted) const {
  const std::string found = at(TokenKind::kEnd) ? "the end" : '\'' + std::string(token_.text.substr(0, 80)) + '\'';
  reject_ptx(token_.line, "expected " + wanted + " but found " + found);
}

void Lexer::skip_blanks() {
  for (;;) {
    const char c = ahead(0);
    size_t length = 1;
    if (c == '/' && ahead(1) == '/') {
      length = std::min(rest_.find('\n'), rest_.size());
    } else if (c == '/' && ahead(1) == '*') {
      const size_t end = rest_.find("*/", 2);
      if (end == std::string_view::npos) reject_ptx(line_, "a comment is not closed");
      length = end + 2;
      line_ += std::ranges::count(rest_.substr(0, length), '\n');
    } else if (c == '\n') {
      ++line_;
    } else if (c != ' ' && (c < '\t' || c > '\r')) {
      return;
    }
    rest_.remove_prefix(length);
  }
}

size_t Lexer::word_length(bool is_directive) const {
  size_t length = 1;
  for (;;) {
    while (is_word(ahead(length))) ++length;
    if (!is_directive || ahead(length) != ':' || ahead(length + 1) != ':') return length;
    length += 2;
  }
}

size_t Lexer::number_length() const {
  size_t length = 1;
  while (is_digit(ahead(length)) || ahead(length) == '.') ++length;
  const bool has_exponent = ahead(length) == 'e' || ahead(length) == 'E';
  if (has_exponent && (ahead(length + 1) == '-' || ahead(length + 1) == '+')) length += 2;
  while (is_word(ahead(length))) ++length;
  return length;
}

size_t Lexer::string_length() const {
  const size_t end = rest_.find_first_of("\"\n", 1);
  if (end == std::string_view::npos || rest_[end] != '"') reject_ptx(line_, "a string is not closed");
  return end + 1;
}

Token Lexer::scan() {
  skip_blanks();
  const auto take = [&](TokenKind kind, size_t length) {
    const Token token = {kind, rest_.substr(0, length), line_};
    rest_.remove_prefix(length);
    return token;
  };
  if (rest_.empty()) return take(TokenKind::kEnd, 0);
  const char c = ahead(0);
  if (is_digit(c)) return take(TokenKind::kNumber, number_length());
  if (is_word(c) || (c == '%' && is_word(ahead(1)))) return take(TokenKind::kName, word_length(false));
  if (c == '.' && is_word(ahead(1))) return take(TokenKind::kDirective, word_length(true));
  if (c == '"') return take(TokenKind::kString, string_length());
  if (c < ' ' || c > '~') reject_ptx(line_, "byte " + std::to_string(static_cast<uint8_t>(c)) + " is not text");
  return take(TokenKind::kPunctuation, (c == '<' || c == '>') && ahead(1) == c ? 2 : 1);
}

}  // namespace cudart_lite_impl::ptx
