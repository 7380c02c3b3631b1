#include "frames/stream_traits.h"

#include <cstring>

#include "frames/piece.h"

namespace cudart_lite_impl {
namespace {

// Older toolkits have no names for these.
constexpr int kDomainMap = 9;
constexpr int kDomain = 10;

bool is_default(int id, const CUlaunchAttributeValue& value) {
  unsigned char bytes[2];
  memcpy(bytes, &value, sizeof bytes);
  if (id == kDomainMap) return bytes[0] == 0 && bytes[1] == 1;
  return id == kDomain ? bytes[0] == 0 : value.accessPolicyWindow.num_bytes == 0;
}

}  // namespace

cudaError_t read_traits(CUstream stream, StreamTraits& traits) {
  traits = {};
  TRY(cu::StreamGetPriority(stream, &traits.priority));
  traits.hash = mix(0, traits.priority);
  for (const int id : {int{CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW}, kDomainMap, kDomain}) {
    CUlaunchAttribute attribute;
    memset(&attribute, 0, sizeof attribute);
    memcpy(&attribute.id, &id, sizeof id);
    TRY(cu::StreamGetAttribute(stream, static_cast<CUstreamAttrID>(id),
                               reinterpret_cast<CUstreamAttrValue*>(&attribute.value)));
    if (is_default(id, attribute.value)) continue;
    traits.attributes.push_back(attribute);
    uint32_t words[7];  // the longest value, without its padding
    memcpy(words, &attribute.value, sizeof words);
    traits.hash = mix(traits.hash, id);
    for (const uint32_t word : words) traits.hash = mix(traits.hash, word);
  }
  return cudaSuccess;
}

const StreamTraits* KnownTraits::of(CUstream stream) {
  const std::optional<uint32_t> changes = stream_setting_changes.settled();
  if (changes && changes == changes_ && stream == stream_) return &traits_;
  forget();
  if (read_traits(stream, traits_) != cudaSuccess) return nullptr;
  stream_ = stream;
  changes_ = changes;
  return &traits_;
}

}  // namespace cudart_lite_impl
