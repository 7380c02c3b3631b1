// The comparison modifiers: .eq, .ltu and the rest.
#pragma once

#include "simulator/ptx/decode/decoder.h"

namespace cudart_lite_impl::ptx {

// The set of outcomes for which a comparison holds.
class Comparison {
 public:
  explicit Comparison(Decoder& decoder) {
    constexpr std::pair<std::string_view, unsigned> kNames[] = {{"eq", kEqual},
                                                                {"ne", kLess | kGreater},
                                                                {"lt", kLess},
                                                                {"le", kLess | kEqual},
                                                                {"gt", kGreater},
                                                                {"ge", kGreater | kEqual},
                                                                {"lo", kLess},
                                                                {"ls", kLess | kEqual},
                                                                {"hi", kGreater},
                                                                {"hs", kGreater | kEqual},
                                                                {"equ", kUnordered | kEqual},
                                                                {"neu", kUnordered | kLess | kGreater},
                                                                {"ltu", kUnordered | kLess},
                                                                {"leu", kUnordered | kLess | kEqual},
                                                                {"gtu", kUnordered | kGreater},
                                                                {"geu", kUnordered | kGreater | kEqual},
                                                                {"num", kLess | kEqual | kGreater},
                                                                {"nan", kUnordered}};
    for (const auto& [name, outcomes] : kNames) {
      if (outcomes_ == 0 && decoder.take(name)) outcomes_ = outcomes;
    }
    Decoder::require(outcomes_ != 0);
  }

  template <typename Number>
  bool operator()(Number a, Number b) const {
    const unsigned ordered = (a < b ? kLess : 0) | (a == b ? kEqual : 0) | (a > b ? kGreater : 0);
    return (outcomes_ & (ordered != 0 ? ordered : kUnordered)) != 0;
  }

 private:
  static constexpr unsigned kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8;

  unsigned outcomes_ = 0;
};

}  // namespace cudart_lite_impl::ptx
