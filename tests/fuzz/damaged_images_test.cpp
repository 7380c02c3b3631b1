// Real images, damaged in seeded random ways, are loaded or refused and never crash their readers.

#include <random>

#include "simulator/image/decompress.h"
#include "simulator/ptx/limits.h"
#include "tests/fuzz/read_image.h"
#include "tests/support/scenes.h"

namespace {

// The copy has no slack, so that AddressSanitizer sees any read past its end.
bool loads(const std::string& image) {
  const std::vector<char> exact(image.begin(), image.end());
  return read_image(std::as_bytes(std::span(exact)));
}

std::string damaged(std::string image, std::mt19937& random) {
  for (unsigned edits = 1 + random() % 3; edits != 0 && !image.empty(); --edits) {
    // Half of the damage goes to the headers.
    const size_t at = random() % (random() % 2 == 0 ? std::min<size_t>(image.size(), 128) : image.size());
    const size_t length = 1 + random() % 16;
    switch (random() % 4) {
      case 0:
        image[at] = static_cast<char>(random());
        break;
      case 1:
        image.erase(at, length);
        break;
      case 2:
        image.insert(at, image.substr(random() % image.size(), length));
        break;
      default:
        image.replace(at, 4, 4, '\xff');
    }
  }
  return image;
}

TEST(DamagedImages, AreLoadedOrRefused) {
  std::mt19937 random(1);
  for (const char* file : {"revision10.fatbin", "compressed.fatbin", "revision20.ptx", "revision30.cubin"}) {
    const std::string image = test_image(file);
    EXPECT_EQ(loads(image), !std::string(file).ends_with("cubin")) << file;
    int refused = 0;
    for (int round = 0; round < 1500; ++round) refused += loads(damaged(image, random)) ? 0 : 1;
    EXPECT_GT(refused, 300) << file;
  }
}

TEST(DamagedImages, TruncatedFatbinsAreRefused) {
  const std::string image = test_image("revision10.fatbin");
  for (size_t size = 0; size < image.size(); size += 7) EXPECT_FALSE(loads(image.substr(0, size))) << size;
}

TEST(DamagedImages, DeepNestingIsRefused) {
  const auto nested = [](size_t depth) {
    return ".version 7.8\n.target sm_75\n.address_size 64\n.entry k() {" + std::string(depth, '{') + "ret;" +
           std::string(depth, '}') + "}";
  };
  EXPECT_TRUE(loads(nested(cudart_lite_impl::ptx::kMaxNesting / 2)));
  EXPECT_FALSE(loads(nested(1'000'000)));
}

TEST(DamagedImages, AHugeUnpackedSizeIsRefused) {
  cudart_lite_impl::FatbinEntry entry;
  const std::byte payload[8] = {};
  entry.payload = payload;
  entry.uncompressed_size = cudart_lite_impl::kMaxDecompressedBytes + 1;
  for (const auto compression :
       {cudart_lite_impl::FatbinCompression::kLz4, cudart_lite_impl::FatbinCompression::kZstd}) {
    entry.compression = compression;
    EXPECT_THROW(cudart_lite_impl::decompress(entry), cudart_lite_impl::CorruptImage);
  }
}

}  // namespace
