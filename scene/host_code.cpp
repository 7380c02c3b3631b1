#include "scene/host_code.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "base/global.h"
#include "scene/address_cache.h"

namespace cudart_lite_impl {
namespace {

struct KnownCode {
  CodeKind kind = CodeKind::kLibrary;
  ContextId context = kNoContext;
  const void* whole = nullptr;   // the library or module that was loaded, which may be this
  const void* kernel = nullptr;  // of a function that was taken from one
  bool is_a_scenes = false;
  // Of a whole, all that has been taken from it; of a kernel, its functions. An address may since have gone to another.
  std::vector<const void*> parts;
  std::unique_ptr<KernelRecord> record;  // of a function
};

// It lives as long as its context.
struct CodeInContext {
  ContextRef context;
  AddressCache<KernelRecord> kernels;  // by CUfunction and CUkernel
};

// The one that this thread last launched in.
struct ThreadCode {
  ContextId context;
  const CodeInContext* code;
};
constinit thread_local ThreadCode thread_code{kNoContext, nullptr};

struct HostCode {
  std::mutex mutex;
  std::map<const void*, KnownCode> known;
  std::map<ContextId, CodeInContext> contexts;

  void release() {
    thread_code = {kNoContext, nullptr};
    known.clear();
    contexts.clear();
  }

  KnownCode* find(const void* handle) {
    const auto found = known.find(handle);
    return found != known.end() ? &found->second : nullptr;
  }

  template <class Visit>
  void visit_parts(const KnownCode& code, Visit visit) {
    for (const void* handle : code.parts) {
      if (KnownCode* part = find(handle); part != nullptr && part->whole == code.whole) visit(handle, *part);
    }
  }

  bool admit(ContextId context);
  void drop_dead_contexts();
  void erase(const void* handle);
  KnownCode& replace(const CodeHandle& code, const void* whole);
  void add_part(const void* parent_handle, KnownCode& parent, const CodeHandle& part);
  KernelRecord* record_of(const void* handle, ContextId context);
};

// A context that is new here must be the current one. Those that have gone make room for it, however they went.
bool HostCode::admit(ContextId context) {
  if (context == kNoContext || contexts.contains(context)) return true;
  CUcontext handle = nullptr;
  if (cu::CtxGetCurrent(&handle) != cudaSuccess) return false;
  drop_dead_contexts();
  contexts[context].context = {handle, context};
  return true;
}

void HostCode::drop_dead_contexts() {
  if (std::erase_if(contexts, [](const auto& each) { return !each.second.context.is_alive(); }) == 0) return;
  std::erase_if(known, [&](const auto& each) {
    return each.second.context != kNoContext && !contexts.contains(each.second.context);
  });
  for (auto& [handle, code] : known) std::erase_if(code.parts, [&](const void* part) { return !known.contains(part); });
}

void HostCode::erase(const void* handle) {
  const auto node = known.extract(handle);
  if (node.empty()) return;
  for (auto& [id, each] : contexts) each.kernels.clear();
  if (node.mapped().whole == handle)
    visit_parts(node.mapped(), [&](const void* part, KnownCode&) { known.erase(part); });
}

// What had the address has gone, as with its context.
KnownCode& HostCode::replace(const CodeHandle& code, const void* whole) {
  erase(code.handle);
  KnownCode fresh{code.kind, code.context, whole, nullptr, false, {}, nullptr};
  if (code.kind == CodeKind::kFunction) {
    fresh.record = std::make_unique<KernelRecord>();
    fresh.record->function = static_cast<CUfunction>(const_cast<void*>(code.handle));
  }
  return known.emplace(code.handle, std::move(fresh)).first->second;
}

void HostCode::add_part(const void* parent_handle, KnownCode& parent, const CodeHandle& part) {
  const void* const whole = parent.whole;
  if (part.handle == whole || part.handle == parent_handle) return;
  KnownCode* added = find(part.handle);
  if (added == nullptr || added->whole != whole || added->kind != part.kind || added->context != part.context) {
    find(whole)->parts.push_back(part.handle);
    added = &replace(part, whole);
  }
  if (parent.kind != CodeKind::kKernel || added->kernel == parent_handle) return;
  parent.parts.push_back(part.handle);
  added->kernel = parent_handle;
}

KernelRecord* HostCode::record_of(const void* handle, ContextId context) {
  const KnownCode* const code = find(handle);
  if (code == nullptr) return nullptr;
  KernelRecord* found = code->context == context ? code->record.get() : nullptr;
  if (code->kind != CodeKind::kKernel) return found;
  visit_parts(*code, [&](const void*, KnownCode& part) {
    if (part.kernel == handle && part.context == context) found = part.record.get();
  });
  return found;
}

template <class Edit>
void edit_host_code(Edit edit) noexcept {
  try {
    HostCode& code = global<HostCode>();
    const std::lock_guard lock(code.mutex);
    edit(code);
  } catch (const std::bad_alloc&) {
    return;
  }
}

}  // namespace

void note_loaded_code(const CodeHandle& code) noexcept {
  edit_host_code(
      [&](HostCode& all) { all.admit(code.context) ? (void)all.replace(code, code.handle) : all.erase(code.handle); });
}

void note_part_of_code(const void* parent, CodeHandle part) noexcept {
  edit_host_code([&](HostCode& all) {
    KnownCode* const found = all.admit(part.context) ? all.find(parent) : nullptr;
    if (found == nullptr) return;
    if (found->context != kNoContext) part.context = found->context;
    all.add_part(parent, *found, part);
  });
}

void note_scene_code(CUlibrary library, const CodeHandle& part) noexcept {
  edit_host_code([&](HostCode& all) {
    if (!all.admit(part.context)) return;
    KnownCode* whole = all.find(library);
    if (whole == nullptr || !whole->is_a_scenes) whole = &all.replace({library, CodeKind::kLibrary}, library);
    whole->is_a_scenes = true;
    all.add_part(library, *whole, part);
  });
}

void forget_host_code(const void* handle) {
  edit_host_code([&](HostCode& all) {
    // The driver refuses to unload a library's module.
    if (const KnownCode* code = all.find(handle); code != nullptr && code->whole == handle) all.erase(handle);
  });
}

void note_new_settings_in(CUlibrary library) {
  edit_host_code([&](HostCode& all) {
    const KnownCode* const whole = all.find(library);
    if (whole == nullptr) return;
    all.visit_parts(*whole, [](const void*, KnownCode& part) {
      if (part.record) part.record->serial = new_kernel_serial();
    });
  });
}

KernelRecord* find_host_kernel(const void* handle, ContextId context) {
  KernelRecord* kernel = thread_code.context == context ? thread_code.code->kernels.find(handle) : nullptr;
  if (kernel != nullptr) [[likely]]
    return kernel;
  edit_host_code([&](HostCode& all) {
    const auto found = all.contexts.find(context);
    if (found == all.contexts.end()) return;
    thread_code = {context, &found->second};
    kernel = all.record_of(handle, context);
    if (kernel != nullptr) found->second.kernels.insert(handle, kernel);
  });
  return kernel;
}

void learn_host_kernel(const void* handle, ContextId context) {
  bool is_kernel = false;
  edit_host_code([&](HostCode& all) {
    const KnownCode* const code = all.find(handle);
    is_kernel = code != nullptr && code->kind == CodeKind::kKernel;
  });
  CUfunction function = nullptr;
  if (is_kernel &&
      cu::KernelGetFunction.unordered(&function, static_cast<CUkernel>(const_cast<void*>(handle))) == cudaSuccess) {
    note_part_of_code(handle, {function, CodeKind::kFunction, context});
  }
}

int exchange_cache_config(CUfunction function, int config) {
  int before = kUnknownCacheConfig;
  edit_host_code([&](HostCode& all) {
    const KnownCode* const code = all.find(function);
    if (code != nullptr && code->record) before = code->record->cache_config.exchange(config);
  });
  return before;
}

}  // namespace cudart_lite_impl
