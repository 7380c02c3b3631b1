// Compares every instruction form with what a real GPU gave. `--record DIRECTORY`, on a GPU, writes those files.
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <sstream>

#include "tests/ptx/runner.h"

namespace ptx_test {

void PrintTo(const Family& family, std::ostream* stream) { *stream << family.name; }

namespace {

std::string recorded_directory;

// Each line is a form's code, a tab, and its summary.
std::string path_of(const Family& family) { return recorded_directory + "/" + family.name + ".txt"; }

void record(const Family& family) {
  const std::vector<Outputs> outputs = run(family);
  std::ofstream file(path_of(family));
  file.exceptions(std::ios::failbit | std::ios::badbit);
  for (size_t i = 0; i < outputs.size(); ++i) {
    file << family.forms[i].code << '\t' << summarize(family.forms[i], outputs[i]) << '\n';
  }
}

// Pairs of code and summary, in the family's order.
std::vector<std::pair<std::string, std::string>> read_recorded(const Family& family) {
  std::vector<std::pair<std::string, std::string>> lines;
  std::ifstream file(path_of(family));
  for (std::string code; std::getline(file, code, '\t');) std::getline(file, lines.emplace_back(code, "").second);
  return lines;
}

double value_of(const FloatLayout& layout, uint64_t bits) {
  const uint64_t unit = uint64_t{1} << layout.fraction_bits;
  const int top = (1 << layout.exponent_bits) - 1;
  const int exponent = static_cast<int>(bits >> layout.fraction_bits) & top;
  const double sign = (bits >> (layout.width() - 1) & 1) != 0 ? -1 : 1;
  if (exponent == top) return bits % unit != 0 ? std::nan("") : sign * HUGE_VAL;
  const auto significand = static_cast<double>(bits % unit + (exponent != 0 ? unit : 0));
  return sign * std::ldexp(significand, std::max(exponent, 1) - top / 2 - layout.fraction_bits);
}

bool within(const Tolerance& tolerance, double actual, double expected) {
  if (!std::isfinite(expected)) return std::isnan(expected) ? std::isnan(actual) : actual == expected;
  return std::abs(actual - expected) <= std::max(tolerance.absolute, tolerance.relative * std::abs(expected));
}

void expect_close(const Form& form, const Outputs& outputs, const std::string& recorded) {
  const FloatLayout layout = float_layout(form.outputs[0]).value_or(FloatLayout());
  const std::vector<Operands> inputs = inputs_of(form);
  std::istringstream stream(recorded);
  for (size_t row = 0; row < outputs.size(); ++row) {
    uint64_t expected = 0;
    ASSERT_TRUE(stream >> std::hex >> expected) << form.code;
    for (int shift = 0; shift < layout.count * layout.width(); shift += layout.width()) {
      EXPECT_TRUE(
          within(form.tolerance, value_of(layout, outputs[row][0] >> shift), value_of(layout, expected >> shift)))
          << form.code << std::hex << " of " << inputs[row][0] << ", " << inputs[row][1] << " is " << outputs[row][0]
          << ", not " << expected;
    }
  }
}

class Instructions : public testing::TestWithParam<Family> {};

TEST_P(Instructions, MatchTheRecordedGpu) {
  const Family& family = GetParam();
  const auto recorded = read_recorded(family);
  const std::vector<Outputs> outputs = run(family);
  ASSERT_EQ(recorded.size(), outputs.size()) << path_of(family);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Form& form = family.forms[i];
    ASSERT_EQ(recorded[i].first, form.code) << path_of(family);
    if (form.tolerance.exact()) {
      EXPECT_EQ(summarize(form, outputs[i]), recorded[i].second) << form.code;
    } else {
      expect_close(form, outputs[i], recorded[i].second);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Instructions, testing::ValuesIn(families()), testing::PrintToStringParamName());

}  // namespace
}  // namespace ptx_test

int main(int argc, char** argv) {
  using namespace ptx_test;
  testing::InitGoogleTest(&argc, argv);
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const bool records = !arguments.empty() && arguments[0] == "--record";
  if (records ? arguments.size() < 2 : arguments.size() != 1) {
    std::cerr << "usage: ptx_instructions_test DIRECTORY\n       ptx_instructions_test --record DIRECTORY [FAMILY]\n";
    return 2;
  }
  recorded_directory = arguments[records ? 1 : 0];
  if (!records) return RUN_ALL_TESTS();
  for (const Family& family : families()) {
    if (arguments.size() == 2 || arguments[2] == family.name) record(family);
  }
}
