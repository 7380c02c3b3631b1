// An image counts as silent only if all of its code has been seen to be.
#include "registry/may_print.h"

#include "registry/fatbin.h"
#include "tests/support/expect.h"
#include "tests/support/host.h"

namespace {

using namespace cudart_lite_impl;

std::string image(const char* name) { return read_file(built_file(name)); }

bool prints(const std::string& code) { return may_print(code.c_str()); }

TEST(MayPrint, ReadsMachineCode) {
  EXPECT_FALSE(prints(image("usual0.fatbin")));
  EXPECT_TRUE(prints(image("usual1.fatbin")));
}

TEST(MayPrint, ReadsPtx) {
  EXPECT_FALSE(prints(image("ptx_only0.fatbin")));
  EXPECT_TRUE(prints(image("ptx_only1.fatbin")));
}

TEST(MayPrint, IfItIsCompressedOrNoFatbin) {
  for (const char* name : {"compressed.fatbin", "compressed_ptx.fatbin", "raw.ptx", "raw.cubin"})
    EXPECT_TRUE(prints(image(name))) << name;
}

TEST(MayPrint, IfItIsDeviceLinked) {
  const std::string code = image("usual0.fatbin");
  const void* const linked[] = {code.data(), nullptr};
  const FatbinWrapper alone{kFatbinWrapperMagic, 1, code.data(), nullptr};
  const FatbinWrapper with_others{kFatbinWrapperMagic, 2, code.data(), linked};
  EXPECT_FALSE(may_print(&alone));
  EXPECT_TRUE(may_print(&with_others));
}

// As a later toolkit's might be, with a flag that is new.
TEST(MayPrint, IfItIsPackedInAnUnknownWay) {
  for (const char* name : {"usual1.fatbin", "ptx_only1.fatbin"}) {
    std::string code = image(name);
    for_each_fatbin_entry(code.data(), [&](const FatbinEntry& entry) {
      char* const payload = code.data() + (reinterpret_cast<const char*>(entry.payload.data()) - code.data());
      for (char& byte : std::span(payload, entry.payload.size())) byte = static_cast<char>(~byte);
    });
    EXPECT_TRUE(prints(code)) << name;
  }
}

#ifndef _WIN32
TEST(MayPrint, CanBeAskedLaterOfAPluginsOwnImage) {
  void* const plugin = dlopen(built_file("libimage_plugin.so").c_str(), RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << dlerror();
  const auto later = reinterpret_cast<bool (*)(const void*, size_t, bool)>(dlsym(plugin, "may_be_read_later"));
  const std::string code = image("usual0.fatbin");
  EXPECT_TRUE(later(code.data(), code.size(), true));
  EXPECT_FALSE(later(code.data(), code.size(), false));
}
#endif

}  // namespace
