#include "base/nvtx.h"

#include "base/settings.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

namespace cudart_lite_impl::nvtx {
namespace {

// NVTX makes other threads spin while it opens the tool, which never ends if one of them holds the loader's lock.
std::atomic_flag is_making_domain;
std::atomic<bool> has_domain{false};
std::atomic<nvtxDomainHandle_t> domain{nullptr};

nvtxEventAttributes_t attributes_with(const char* name) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name;
  return attributes;
}

}  // namespace

bool detail::find_tool() {
  if (has_domain) return true;
  if (!nvtx_tool_is_named()) return may_have_tool = false;
  if (is_making_domain.test_and_set()) return false;
  domain = nvtxDomainCreateA("cudart_lite");
  return has_domain = true;
}

void push_range(const char* name) {
  const nvtxEventAttributes_t attributes = attributes_with(name);
  nvtxDomainRangePushEx(domain, &attributes);
}

void pop_range() { nvtxDomainRangePop(domain); }

uint64_t start_range(const char* name) {
  const nvtxEventAttributes_t attributes = attributes_with(name);
  return nvtxDomainRangeStartEx(domain, &attributes);
}

void end_range(uint64_t range) { nvtxDomainRangeEnd(domain, range); }

}  // namespace cudart_lite_impl::nvtx

#else

namespace cudart_lite_impl::nvtx {

bool detail::find_tool() { return may_have_tool = false; }
void push_range(const char*) {}
void pop_range() {}
uint64_t start_range(const char*) { return 0; }
void end_range(uint64_t) {}

}  // namespace cudart_lite_impl::nvtx

#endif
