// Splits PTX into tokens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cudart_lite_impl::ptx {

// Throws the LoadError for PTX that is not valid.
[[noreturn]] void reject_ptx(uint32_t line, const std::string& problem);

enum class TokenKind { kEnd, kName, kDirective, kNumber, kString, kPunctuation };

struct Token {
  TokenKind kind = TokenKind::kEnd;
  std::string_view text;  // A directive is any dotted word, and includes its dot: "ld.u32" is a name and a directive.
  uint32_t line = 1;
};

class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source) { next(); }

  const Token& peek() const { return token_; }
  bool at(TokenKind kind) const { return token_.kind == kind; }
  bool at(std::string_view text) const { return token_.text == text; }
  Token next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect(TokenKind kind, const char* description);
  [[noreturn]] void unexpected(const std::string& wanted) const;

  // Lives as long as one level of a recursive construct is being parsed, and enforces kMaxNesting.
  class Nested {
   public:
    explicit Nested(Lexer& lexer);
    Nested(const Nested&) = delete;
    ~Nested() { --lexer_.depth_; }

   private:
    Lexer& lexer_;
  };

 private:
  void skip_blanks();
  Token scan();
  char ahead(size_t offset) const { return offset < rest_.size() ? rest_[offset] : '\0'; }
  size_t word_length(bool is_directive) const;
  size_t number_length() const;
  size_t string_length() const;

  std::string_view rest_;
  Token token_;
  uint32_t line_ = 1;
  unsigned depth_ = 0;
};

}  // namespace cudart_lite_impl::ptx
