// How the driver archive reaches the library. That archive only describes each call, and the library makes it.
// The two are sealed apart, so the driver archive must use no variable or out-of-line function but the bridge.
#pragma once

#include <span>
#include <variant>

#include "launch/frame_hooks.h"
#include "launch/launch.h"
#include "scene/graph_uses.h"

namespace cudart_lite_impl {

// What a call does that frames or scenes must know, beyond its Ordering.
namespace purpose {

struct Start {};
struct Allocation {};  // in stream order, as is the next
struct Free {
  CUdeviceptr pointer;
};
struct MemoryEnd {
  const void* handle;
};
struct StreamEnd {};
struct EventEnd {
  CUevent event;
};
struct ContextEnd {
  CUcontext context;
};
struct OtherEnd {};  // of anything else that the host frees, releases or destroys
struct CaptureBegin {
  CUgraph into = nullptr;
};
struct CaptureEnd {
  const CUgraph* graph;
};
struct NewGraph {
  const CUgraph* graph;
};
struct NewNode {
  const CUgraphNode* node;
  const void* params = nullptr;  // its CUgraphNodeParams, if the call takes those
};
struct NodeChange {
  CUgraphNode node;
};
struct NewExecutable {
  const CUgraphExec* exec;
  CUgraph graph;
};
struct ExecutableUpdate {
  CUgraphExec exec;
  CUgraph graph;
};
struct ExecutablePatch {
  CUgraphExec exec;
  CUgraphNode node;
  NodePatch patch;
};
template <class Object>
struct GraphEnd {
  Object object;
};
struct NewCode {
  CodeKind kind;
  const void* parent;   // null if the call loads it
  const void* handles;  // the array that the call fills
  unsigned count = 1;
};
struct CodeEnd {
  const void* handle;
};
struct FunctionAttribute {
  CUfunction function;
  CUfunction_attribute attribute;
  int value;
};
struct KernelAttribute {
  CUkernel kernel;
  CUfunction_attribute attribute;
  int value;
  CUdevice device;
};
struct CacheConfig {
  CUfunction function;
  CUfunc_cache config;
};
struct ReferenceBinding {};
struct NoMoreRounds {};  // see rounds_are_ruled_out
struct EntryPoint {
  const char* name;
  int version;
  void** address;
};

}  // namespace purpose

using Purpose =
    std::variant<std::monostate, Launch, MemoryWork, EventWork, purpose::Start, purpose::Allocation, purpose::Free,
                 purpose::MemoryEnd, purpose::StreamEnd, purpose::EventEnd, purpose::ContextEnd, purpose::OtherEnd,
                 purpose::CaptureBegin, purpose::CaptureEnd, purpose::NewGraph, purpose::NewNode, purpose::NodeChange,
                 purpose::NewExecutable, purpose::ExecutableUpdate, purpose::ExecutablePatch,
                 purpose::GraphEnd<CUgraph>, purpose::GraphEnd<CUgraphNode>, purpose::GraphEnd<CUgraphExec>,
                 purpose::NewCode, purpose::CodeEnd, purpose::FunctionAttribute, purpose::KernelAttribute,
                 purpose::CacheConfig, purpose::ReferenceBinding, purpose::NoMoreRounds, purpose::EntryPoint>;

// A per-thread twin's stream 0 is spelled out here.
struct DriverCall {
  const char* name;
  Ordering ordering;
  CallOrder order;
  Purpose purpose;
  HostCall make;
};

// One function of the driver archive, and what to ask cuGetProcAddress for to get the driver's own.
struct ArchiveFunction {
  const char* name;
  int version;
  bool per_thread;
  void* address;
};

struct DriverBridge {
  // Finds the driver's own function. A failure has its sentence.
  CUresult (*find)(const char* symbol, const char* name, void*& function);
  CUresult (*call)(const DriverCall& call);
  // The short way, for a call that matters only to open frames. If there is one, it returns false and does nothing.
  bool (*call_outside_frames)(const HostCall& make, bool may_wait);
  // The list must stay for as long as the library.
  void (*announce)(std::span<const ArchiveFunction> functions);
};

// Puts the driver archive's function in the place of one that cuGetProcAddress has given, if the archive is linked.
// Otherwise frames are told that the host has one of the driver's own.
void replace_entry_point(const purpose::EntryPoint& found);

}  // namespace cudart_lite_impl

// The release is in its name, so that archives of two releases do not link.
#define DRIVER_BRIDGE_OF(version) __cudartLiteDriverBridge##version
#define DRIVER_BRIDGE_FOR(version) DRIVER_BRIDGE_OF(version)
#define DRIVER_BRIDGE DRIVER_BRIDGE_FOR(CUDART_LITE_VERSION)
extern "C" const cudart_lite_impl::DriverBridge DRIVER_BRIDGE;
