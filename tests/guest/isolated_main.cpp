// Runs each test in a child process, so that it meets a library that has not been used, and may leave it broken.
// The child ends through exit(), and the test fails if that crashes, hangs or prints anything.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fnmatch.h>
#include <cstdio>
#include <sstream>

namespace {

bool matches_any(const std::string& patterns, const std::string& name) {
  std::istringstream each(patterns);
  for (std::string pattern; std::getline(each, pattern, ':');) {
    if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return true;
  }
  return false;
}

bool is_chosen(const std::string& name) {
  const std::string filter = testing::GTEST_FLAG(filter);
  const size_t minus = filter.find('-');
  if (minus != std::string::npos && matches_any(filter.substr(minus + 1), name)) return false;
  return minus == 0 || matches_any(filter.substr(0, minus), name);
}

bool passes_in_child(const std::string& name) {
  FILE* const exit_output = tmpfile();
  fflush(nullptr);
  if (fork() == 0) {
    testing::GTEST_FLAG(filter) = name;
    const int result = RUN_ALL_TESTS();
    dup2(fileno(exit_output), STDERR_FILENO);
    alarm(30);
    exit(result);
  }
  int status = -1;
  wait(&status);
  std::string printed;
  rewind(exit_output);
  for (int letter = 0; (letter = fgetc(exit_output)) != EOF;) printed += static_cast<char>(letter);
  fclose(exit_output);
  const bool passed = status == 0 && printed.empty();
  if (!passed) printf("FAILED: %s, wait status %d\n%s", name.c_str(), status, printed.c_str());
  return passed;
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  int run = 0;
  int passed = 0;
  for (int i = 0; i < all.total_test_suite_count(); ++i) {
    const testing::TestSuite& suite = *all.GetTestSuite(i);
    for (int j = 0; j < suite.total_test_count(); ++j) {
      const std::string name = std::string(suite.name()) + "." + suite.GetTestInfo(j)->name();
      if (!is_chosen(name)) continue;
      ++run;
      passed += passes_in_child(name) ? 1 : 0;
    }
  }
  printf("%d of %d tests passed\n", passed, run);
  return run != 0 && passed == run ? 0 : 1;
}
