#include "scene/host_code.h"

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
  const void* whole = nullptr;  // the library or module that was loaded, which may be this
  bool is_a_scenes = false;
  // Of a whole, all that has been taken from it; of a kernel, its functions. An address may since have gone to another.
  std::vector<const void*> parts;
  std::unique_ptr<KernelRecord> record;  // of a function
};

struct HostCode {
  std::mutex mutex;
  std::map<const void*, KnownCode> known;
  AddressCache<KnownCode> functions;  // by their own handles and their kernels'

  void release() {
    known.clear();
    functions.release();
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

  void erase(const void* handle);
  KnownCode& replace(const CodeHandle& code, const void* whole);
  void add_part(KnownCode& parent, const CodeHandle& part);
  KnownCode* function_of(const void* handle, ContextId context);
};

void HostCode::erase(const void* handle) {
  const auto node = known.extract(handle);
  if (node.empty()) return;
  functions.clear();
  if (node.mapped().whole == handle)
    visit_parts(node.mapped(), [&](const void* part, KnownCode&) { known.erase(part); });
}

// What had the address has gone, as with its context.
KnownCode& HostCode::replace(const CodeHandle& code, const void* whole) {
  erase(code.handle);
  KnownCode fresh{code.kind, code.context, whole, false, {}, nullptr};
  if (code.kind == CodeKind::kFunction) {
    fresh.record = std::make_unique<KernelRecord>();
    fresh.record->function = static_cast<CUfunction>(const_cast<void*>(code.handle));
  }
  return known.emplace(code.handle, std::move(fresh)).first->second;
}

void HostCode::add_part(KnownCode& parent, const CodeHandle& part) {
  const void* const whole = parent.whole;
  if (part.handle == whole || find(part.handle) == &parent) return;
  if (parent.kind == CodeKind::kKernel && std::ranges::count(parent.parts, part.handle) == 0)
    parent.parts.push_back(part.handle);
  const KnownCode* const old = find(part.handle);
  if (old != nullptr && old->whole == whole && old->kind == part.kind && old->context == part.context) return;
  find(whole)->parts.push_back(part.handle);
  replace(part, whole);
}

KnownCode* HostCode::function_of(const void* handle, ContextId context) {
  KnownCode* const code = find(handle);
  KnownCode* found = nullptr;
  const auto consider = [&](const void*, KnownCode& each) {
    if (each.kind == CodeKind::kFunction && each.context == context) found = &each;
  };
  if (code != nullptr) code->kind == CodeKind::kKernel ? visit_parts(*code, consider) : consider(handle, *code);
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
  edit_host_code([&](HostCode& all) { all.replace(code, code.handle); });
}

void note_part_of_code(const void* parent, CodeHandle part) noexcept {
  edit_host_code([&](HostCode& all) {
    KnownCode* const found = all.find(parent);
    if (found == nullptr) return;
    if (found->context != kNoContext) part.context = found->context;
    all.add_part(*found, part);
  });
}

void note_scene_code(CUlibrary library, const CodeHandle& part) noexcept {
  edit_host_code([&](HostCode& all) {
    KnownCode* whole = all.find(library);
    if (whole == nullptr || !whole->is_a_scenes) whole = &all.replace({library, CodeKind::kLibrary}, library);
    whole->is_a_scenes = true;
    all.add_part(*whole, part);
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
      if (part.record) part.record->note_new_settings();
    });
  });
}

KernelRecord* find_host_kernel(const void* handle, ContextId context) {
  KnownCode* function = global<HostCode>().functions.find(handle);
  if (function == nullptr || function->context != context) {
    edit_host_code([&](HostCode& all) {
      function = all.function_of(handle, context);
      if (function != nullptr) all.functions.insert(handle, function);
    });
  }
  return function != nullptr && function->context == context ? function->record.get() : nullptr;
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
