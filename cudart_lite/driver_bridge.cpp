// The library's side of the driver archive. Nothing here creates or retains a context, or touches the last error.
#include "cudart_lite/driver_bridge.h"

#include <algorithm>
#include <cstring>

#include "base/fork.h"
#include "base/log.h"
#include "cudart_lite/entry.h"
#include "driver/captures.h"
#include "driver/loader.h"
#include "launch/profiler.h"
#include "scene/ledger.h"

namespace cudart_lite_impl {
namespace {

// Written once, before the module's constructors run.
constinit std::span<const ArchiveFunction> archive_functions;

// Frames take work for the context that the thread last worked in, so this makes that the current one.
bool has_frames_for_work() {
  if (!any_frame_is_open()) return false;
  if (is_known_context_current(last_usable_context())) return true;
  const ContextId context = current_context_id();
  if (context != kNoContext) note_context_of_work(context);
  return context != kNoContext;
}

// Makes a call as its purpose needs.
class CallMaker {
 public:
  explicit CallMaker(const DriverCall& call) : call_(call) {}

  cudaError_t operator()(std::monostate) const { return in_order(); }

  cudaError_t operator()(purpose::Start) const {
    TRY(in_order());
    note_driver_initialised();
    return cudaSuccess;
  }

  cudaError_t operator()(const Launch& launch) const {
    if (!has_frames_for_work()) return in_order();
    return frame_hooks.load()->launch(launch, {.function = as_function(launch.kernel), .host_call = &call_.make});
  }
  cudaError_t operator()(const MemoryWork& work) const {
    return unless(has_frames_for_work() ? offer(work) : Recorded());
  }
  cudaError_t operator()(const EventWork& work) const {
    return unless(has_frames_for_work() ? offer(work) : Recorded());
  }

  cudaError_t operator()(purpose::Allocation) const {
    return has_frames_for_work() ? allocate_beside_frames(call_.order.stream, call_.make) : in_order();
  }
  cudaError_t operator()(purpose::Free free) const {
    void* const pointer = to_pointer(free.pointer);
    return free_past_allocators(
        pointer, [&] { return unless(has_frames_for_work() ? offer_free(pointer, call_.order.stream) : Recorded()); });
  }
  cudaError_t operator()(purpose::MemoryEnd end) const {
    return free_past_allocators(end.handle, [&] { return in_order(); });
  }

  cudaError_t operator()(purpose::StreamEnd) const {
    if (is_default_stream(call_.order.stream)) return in_order();
    TRY(forget_stream(call_.order.stream));
    forget_capture_of(call_.order.stream);
    return in_order();
  }
  cudaError_t operator()(purpose::EventEnd end) const {
    TRY(forget_event(end.event));
    return in_order();
  }
  cudaError_t operator()(purpose::ContextEnd end) const {
    if (end.context == nullptr) return in_order();
    forget_context(end.context);
    collect_timings(end.context);
    return in_order();
  }
  cudaError_t operator()(purpose::OtherEnd) const { return in_order(); }

  cudaError_t operator()(purpose::CaptureBegin begin) const {
    return begin_counted_capture(call_.order.stream, begin.into, [&] { return in_order(); });
  }
  cudaError_t operator()(purpose::CaptureEnd end) const {
    return note_captured_graph(in_order(), call_.order.stream, end.graph);
  }

  cudaError_t operator()(purpose::NewGraph made) const {
    return then([&] { note_graph(*made.graph); });
  }
  cudaError_t operator()(purpose::NewNode made) const {
#if CUDA_VERSION >= 12020
    if (const auto* params = static_cast<const CUgraphNodeParams*>(made.params))
      return then([&] { note_new_node(*made.node, *params); });
#endif
    return then([&] { note_node(*made.node); });
  }
  cudaError_t operator()(purpose::NodeChange change) const {
    return then([&] { note_node(change.node); });
  }
  cudaError_t operator()(purpose::NewExecutable made) const {
    return then([&] { note_executable(*made.exec, made.graph); });
  }
  cudaError_t operator()(purpose::ExecutableUpdate update) const {
    return then([&] { note_executable(update.exec, update.graph); });
  }
  cudaError_t operator()(const purpose::ExecutablePatch& set) const {
    return then([&] { note_patch(set.exec, set.node, set.patch); });
  }
  template <class Object>
  cudaError_t operator()(purpose::GraphEnd<Object> end) const {
    return destroy_with_holds(end.object, [&](Object) { return in_order(); });
  }

  cudaError_t operator()(const purpose::NewCode& code) const;
  cudaError_t operator()(purpose::CodeEnd end) const {
    forget_host_code(end.handle);
    return in_order();
  }

  cudaError_t operator()(const purpose::FunctionAttribute& set) const {
    return unless_it_is(set.value, [&](int* now) { return cu::FuncGetAttribute(now, set.attribute, set.function); });
  }
  cudaError_t operator()(const purpose::KernelAttribute& set) const {
    return unless_it_is(set.value,
                        [&](int* now) { return cu::KernelGetAttribute(now, set.attribute, set.kernel, set.device); });
  }
  cudaError_t operator()(const purpose::CacheConfig& set) const {
    const int before = exchange_cache_config(set.function, kUnknownCacheConfig);
    TRY(before != kUnknownCacheConfig && before == set.config ? call_.make() : in_order());
    exchange_cache_config(set.function, set.config);
    return cudaSuccess;
  }

  cudaError_t operator()(purpose::ReferenceBinding) const {
    driver_api_binds_references = true;
    return in_order();
  }
  cudaError_t operator()(purpose::NoMoreRounds) const {
    rounds_are_ruled_out = true;
    return in_order();
  }

  cudaError_t operator()(const purpose::EntryPoint& wanted) const {
    TRY(in_order());
    replace_entry_point(wanted);
    return cudaSuccess;
  }

 private:
  cudaError_t in_order() const;
  cudaError_t unless(Recorded recorded) const { return recorded ? *recorded : in_order(); }

  template <class Note>
  cudaError_t then(Note note) const {
    TRY(in_order());
    note();
    return cudaSuccess;
  }

  // Engines set attributes before each launch, and one that stays changes no graph.
  template <class Get>
  cudaError_t unless_it_is(int value, Get get) const {
    int now = 0;
    return frame_hooks.load() != nullptr && get(&now) == cudaSuccess && now == value ? call_.make() : in_order();
  }

  const DriverCall& call_;
};

cudaError_t CallMaker::in_order() const {
  const Ordering ordering = call_.ordering;
  std::optional<ChangeCount::Change> change;
  if (is_counted(ordering)) change.emplace(count_of(ordering));
  if (ordering == Ordering::kPassive || (!may_wait(ordering) && !any_frame_is_open())) return call_.make();
  return call_after_frames(ordering, call_.order, call_.make);
}

cudaError_t CallMaker::operator()(const purpose::NewCode& code) const {
  TRY(in_order());
  const bool has_context = code.kind == CodeKind::kModule || code.kind == CodeKind::kFunction;
  const ContextId context = has_context ? current_context_id() : kNoContext;
  // A module that seemed to have no context would pass for one of any.
  if (code.kind == CodeKind::kModule && context == kNoContext) return cudaSuccess;
  for (unsigned i = 0; i < code.count; ++i) {
    CodeHandle each{nullptr, code.kind, context};
    memcpy(&each.handle, static_cast<const std::byte*>(code.handles) + i * sizeof each.handle, sizeof each.handle);
    code.parent != nullptr ? note_part_of_code(code.parent, each) : note_loaded_code(each);
  }
  return cudaSuccess;
}

template <class... Sorts>
bool is_one_of(const Purpose& purpose) {
  return (std::holds_alternative<Sorts>(purpose) || ...);
}

cudaError_t make_for_purpose(const DriverCall& call) {
  using namespace purpose;
  std::optional<UnheardErrors> unheard;  // as in entry_to_free()
  if (is_one_of<MemoryEnd, StreamEnd, EventEnd, CodeEnd, ContextEnd, OtherEnd, GraphEnd<CUgraph>,
                GraphEnd<CUgraphExec>>(call.purpose))
    unheard.emplace();
  return std::visit(CallMaker(call), call.purpose);
}

CUresult make_host_call(const DriverCall& call) {
  // Our locks may be held for ever there, and it has no frames.
  if (is_forked_child()) return static_cast<CUresult>(call.make());
  const cudaError_t error = run_guarded([&] { return make_for_purpose(call); }, call.name);
  if (error != cudaSuccess && error != call.make.result()) report_detail(error, call.name);
  return static_cast<CUresult>(error);
}

// A frame that begins meanwhile must see the call under way.
bool call_outside_frames(const HostCall& make, bool may_wait) {
  if (!ActiveCall::is_prepared() || any_frame_is_open()) return false;
  const ActiveCall call;
  const CallUnderWay under_way(
      {CallOrder::Reach::kNone, may_wait ? CallOrder::Waits::kMaybe : CallOrder::Waits::kByPolling});
  if (call.may_be_shut_out() || any_frame_is_open()) return false;
  (void)make();
  return true;
}

cudaError_t find_export(const char* symbol, void*& function) {
  TRY(ensure_driver_library());
  function = find_driver_export(symbol);
  if (function != nullptr) return cudaSuccess;
  return fail(cudaErrorNotSupported, "this CUDA %d.%d driver lacks %s", driver_version() / 1000,
              driver_version() % 1000 / 10, symbol);
}

// The driver API has no code for a missing driver. Programs take CUDA_ERROR_NO_DEVICE as the sign to do without.
CUresult find_for_host(const char* symbol, const char* name, void*& function) {
  const cudaError_t error = run_guarded([&] { return find_export(symbol, function); }, name);
  if (error == cudaSuccess) return CUDA_SUCCESS;
  // It would replace the sentence of the failure that the host is about to print.
  if (!std::string_view(name).starts_with("cuGetError")) report_detail(error, name);
  if (error != cudaErrorInsufficientDriver) return static_cast<CUresult>(error);
  return std::string_view(name) == "cuInit" ? CUDA_ERROR_NO_DEVICE : CUDA_ERROR_NOT_INITIALIZED;
}

// Kernel libraries fetch these, above all the first, so as not to link with the driver.
bool submits_no_work(std::string_view name) {
  constexpr char kFamilies[][16] = {"cuTensorMap", "cuGetError",  "cuDriverGet", "cuDeviceGet",  "cuCtxGet",
                                    "cuFuncGet",   "cuKernelGet", "cuMemGet",    "cuPointerGet", "cuOccupancy"};
  return std::ranges::any_of(kFamilies, [&](const char* family) { return name.starts_with(family); });
}

void announce_archive(std::span<const ArchiveFunction> all) {
  archive_functions = all;
  has_driver_archive = true;
}

}  // namespace

void replace_entry_point(const purpose::EntryPoint& found) {
  if (*found.address == nullptr) return;
  const std::string_view name = found.name;
  for (const ArchiveFunction& each : archive_functions) {
    // A name may lead to a function of another, as cuGraphInstantiate does to cuGraphInstantiateWithFlags.
    const bool is_related = name.starts_with(each.name) || std::string_view(each.name).starts_with(name);
    if (!is_related || each.version > driver_version() ||
        find_driver_entry_point(each.name, each.version, each.per_thread) != *found.address) {
      continue;
    }
    *found.address = each.address;
    return;
  }
  if (!submits_no_work(name)) note_driver_functions_taken("code that has asked for the driver's entry points");
  if (!has_driver_archive) return;
  log(cudartLiteLogWarning, "version %d of %s is not in the driver archive, so flush frames before calling it",
      found.version, found.name);
}

}  // namespace cudart_lite_impl

extern "C" constinit const cudart_lite_impl::DriverBridge DRIVER_BRIDGE{
    cudart_lite_impl::find_for_host, cudart_lite_impl::make_host_call, cudart_lite_impl::call_outside_frames,
    cudart_lite_impl::announce_archive};
