// Every function of the driver API. Each calls the driver's function of the same symbol, by way of the library unless
// frames can have no interest in it.
// clang-format off
#include "driver_api/toolkit.h"
// clang-format on
#include "driver_api/orderings.h"
#include "driver_api/purposes.h"

namespace cudart_lite_impl {
namespace {

// The driver's own function.
struct Original {
  const char* symbol;
  const char* name;                     // without its version
  std::atomic<void*> address{nullptr};  // threads that race store the same
};

COLD NEVER_INLINE CUresult find(Original& original) {
  void* found = nullptr;
  const CUresult result = DRIVER_BRIDGE.find(original.symbol, original.name, found);
  if (result == CUDA_SUCCESS) original.address.store(found, std::memory_order_release);
  return result;
}

template <class Argument>
Argument spell_out(Argument argument, CUstream zero) {
  if constexpr (std::is_same_v<Argument, CUstream>) return argument != nullptr ? argument : zero;
  return argument;
}

// Programs print these for the failure of cuInit, without checking.
CUresult name_without_driver(CUresult result, const char** text, bool in_words) {
  if (text == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto say = [&](const char* name, const char* words) {
    *text = in_words ? words : name;
    return CUDA_SUCCESS;
  };
  if (result == CUDA_SUCCESS) return say("CUDA_SUCCESS", "no error");
  if (result == CUDA_ERROR_NO_DEVICE) return say("CUDA_ERROR_NO_DEVICE", "no usable NVIDIA driver was found");
  if (result == CUDA_ERROR_NOT_INITIALIZED)
    return say("CUDA_ERROR_NOT_INITIALIZED", "there is no driver to initialise");
  if (result == CUDA_ERROR_STUB_LIBRARY) return say("CUDA_ERROR_STUB_LIBRARY", "the driver is the toolkit's stub");
  (void)say("an unnamed CUDA error", "there is no driver to describe this error");
  return CUDA_ERROR_NOT_INITIALIZED;
}

// Stands for every function that has no purpose, so that those with the same parameters share their code.
struct Ordinary {};

template <class Purpose>
constexpr bool kMattersOnlyInFrames = std::is_same_v<Purpose, std::monostate> || std::is_same_v<Purpose, Launch> ||
                                      std::is_same_v<Purpose, MemoryWork> || std::is_same_v<Purpose, EventWork>;

template <class Work>
constexpr bool kMattersOnlyInFrames<std::optional<Work>> = kMattersOnlyInFrames<Work>;

template <class Sort>
Purpose as_purpose(const Sort& purpose) {
  return purpose;
}
template <class Work>
Purpose as_purpose(const std::optional<Work>& work) {
  return work ? Purpose(*work) : Purpose();
}

template <class Name, class... Parameters>
NEVER_INLINE CUresult call_through_library(Parameters... arguments, const Original& original, Ordering ordering,
                                           CUstream zero) {
  const auto function = reinterpret_cast<CUresult (*)(Parameters...)>(original.address.load(std::memory_order_relaxed));
  const auto make = [=] { return function(arguments...); };
  if constexpr (kMattersOnlyInFrames<decltype(names::purpose_of(Name(), zero, arguments...))>) {
    const HostCall plain(make);
    if (!is_counted(ordering) && DRIVER_BRIDGE.call_outside_frames(plain, may_wait(ordering)))
      return static_cast<CUresult>(plain.result());
  }
  return DRIVER_BRIDGE.call({original.name, ordering, order_of_call(ordering, spell_out(arguments, zero)...),
                             as_purpose(names::purpose_of(Name(), zero, spell_out(arguments, zero)...)),
                             HostCall(make)});
}

template <class Name>
constexpr bool kNamesResults = std::is_same_v<Name, names::GetErrorName> || std::is_same_v<Name, names::GetErrorString>;

template <class Name, class... Parameters>
COLD NEVER_INLINE CUresult find_and_call(Parameters... arguments, Original& original, CUresult (*own)(Parameters...)) {
  const CUresult result = find(original);
  if (result == CUDA_SUCCESS) return own(arguments...);
  if constexpr (kNamesResults<Name>)
    return name_without_driver(arguments..., std::is_same_v<Name, names::GetErrorString>);
  return result;
}

template <class Name, Ordering Order, bool IsPerThread, class Function>
struct Forwarder {
  template <class... Parameters>
  ALWAYS_INLINE CUresult operator()(Parameters... arguments) const {
    void* const address = original.address.load(std::memory_order_acquire);
    if (address == nullptr) [[unlikely]]
      return find_and_call<std::conditional_t<kNamesResults<Name>, Name, Ordinary>, Parameters...>(arguments...,
                                                                                                   original, own);
    CUstream zero = IsPerThread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    constexpr bool kIsOrdinary =
        std::is_same_v<decltype(names::purpose_of(Name(), zero, arguments...)), std::monostate>;
    if constexpr (kIsOrdinary && Order == Ordering::kPassive) {
      return reinterpret_cast<CUresult (*)(Parameters...)>(address)(arguments...);
    } else {
      return call_through_library<std::conditional_t<kIsOrdinary, Ordinary, Name>, Parameters...>(
          arguments..., original, Order, zero);
    }
  }

  Original& original;
  Function own;  // the one that this is the body of
};

const ArchiveFunction kFunctions[] = {
#define DRIVER_SYMBOL(symbol, name, version, per_thread, parameters, arguments) \
  {"cu" #name, version, per_thread, reinterpret_cast<void*>(symbol)},
#include "driver_symbols.inc"
#undef DRIVER_SYMBOL
};

void announce_functions() { DRIVER_BRIDGE.announce(std::span(kFunctions)); }

}  // namespace

RUN_BEFORE_CONSTRUCTORS(announce_functions)

}  // namespace cudart_lite_impl

#define DRIVER_SYMBOL(symbol, name, version, per_thread, parameters, arguments)                                \
  CUresult CUDAAPI symbol parameters {                                                                         \
    using namespace cudart_lite_impl;                                                                          \
    static constinit Original original{#symbol, "cu" #name};                                                   \
    return Forwarder<names::name, Orderings::name, per_thread, decltype(&symbol)>{original, symbol} arguments; \
  }
#include "driver_symbols.inc"
#undef DRIVER_SYMBOL

// Only this archive has it. A link line that asks for it takes these functions even where -lcuda comes first.
extern "C" const char __cudartLiteDriverArchive = 0;
