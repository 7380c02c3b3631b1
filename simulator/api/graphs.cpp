// A graph's structure, and the user objects and memory that graphs hold.
#include <algorithm>
#include <climits>
#include <cstdio>
#include <thread>

#include "simulator/core/entry.h"
#include "simulator/core/graph.h"

namespace cudart_lite_impl::sim {
namespace {

void graph_create(CUgraph* handle, unsigned flags) {
  require(handle != nullptr && flags == 0);
  *handle = create_graph().as<CUgraph>();
}

void graph_destroy(CUgraph handle) {
  Graph& graph = get_graph(handle);
  require(!graph.embedded);
  require(!graph.being_captured, CUDA_ERROR_ILLEGAL_STATE);
  destroy(graph);
}

void graph_clone(CUgraph* clone, CUgraph original) {
  require(clone != nullptr);
  *clone = clone_graph(get_graph(original)).as<CUgraph>();
}

void graph_node_find_in_clone(CUgraphNode* twin, CUgraphNode original, CUgraph clone) {
  const std::vector<Node*>& nodes = get_graph(clone).nodes;
  const auto found = std::ranges::find(nodes, get_node(original).handle, &Node::cloned_from);
  require(found != nodes.end());
  required(twin) = (*found)->as<CUgraphNode>();
}

void graph_node_get_type(CUgraphNode node, CUgraphNodeType* type) { required(type) = get_node(node).task.type; }

void graph_destroy_node(CUgraphNode handle) {
  Node& node = get_node(handle);
  require(!node.graph->has_memory_nodes(), CUDA_ERROR_NOT_SUPPORTED);
  remove_node(node);
}

bool is_default_edge(const CUgraphEdgeData& data) { return data.from_port == 0 && data.to_port == 0 && data.type == 0; }

// With no array it gives the count. Otherwise it gives as many as fit, and clears the rest of the array.
void list_edges(const std::vector<Edge>& edges, CUgraphNode* nodes, CUgraphEdgeData* data, size_t* count) {
  if (nodes == nullptr) {
    require(data == nullptr);
    required(count) = edges.size();
    return;
  }
  require(required(count) > 0);
  for (size_t i = 0; i < *count; ++i) {
    const Edge edge = i < edges.size() ? edges[i] : Edge{};
    require(data != nullptr || is_default_edge(edge.data), CUDA_ERROR_LOSSY_QUERY);
    nodes[i] = edge.node != nullptr ? edge.node->as<CUgraphNode>() : nullptr;
    if (data != nullptr) data[i] = edge.data;
  }
  *count = std::min(*count, edges.size());
}

template <bool RootsOnly>
void graph_get_nodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  std::vector<Edge> found;
  for (Node* node : get_graph(graph).nodes) {
    if (!RootsOnly || node->dependencies.empty()) found.push_back({node, {}});
  }
  list_edges(found, nodes, nullptr, count);
}

void graph_get_edges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* data, size_t* count) {
  std::vector<Edge> starts;
  std::vector<Edge> ends;
  for (Node* node : get_graph(graph).nodes) {
    for (const Edge& edge : node->dependents) {
      starts.push_back({node, edge.data});
      ends.push_back(edge);
    }
  }
  require((from == nullptr) == (to == nullptr));
  size_t capacity = required(count);
  list_edges(starts, from, data, &capacity);
  list_edges(ends, to, data, count);
}

void graph_get_edges_10000(CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count) {
  graph_get_edges(graph, from, to, nullptr, count);
}

template <std::vector<Edge> Node::*Edges>
void node_get_edges(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* data, size_t* count) {
  list_edges(get_node(node).*Edges, nodes, data, count);
}

template <std::vector<Edge> Node::*Edges>
void node_get_edges_10000(CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  node_get_edges<Edges>(node, nodes, nullptr, count);
}

template <bool Add>
void change_edges(CUgraph handle, const CUgraphNode* from, const CUgraphNode* to, const CUgraphEdgeData* data,
                  size_t count) {
  const Graph& graph = get_graph(handle);
  require(count == 0 || (from != nullptr && to != nullptr));
  require(Add || !graph.has_memory_nodes(), CUDA_ERROR_NOT_SUPPORTED);
  for (size_t i = 0; i < count; ++i) {
    const Edge start = get_edges(graph, from + i, Add && data != nullptr ? data + i : nullptr, 1).front();
    Node& end = get_node(to[i]);
    require(end.graph == &graph && &end != start.node && has_edge(*start.node, end) != Add);
    Add ? add_edge(*start.node, end, start.data) : remove_edge(*start.node, end);
  }
}

template <bool Add>
void change_edges_10000(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count) {
  change_edges<Add>(graph, from, to, nullptr, count);
}

std::string node_label(const Node& node) {
  const auto* kernel = std::get_if<KernelOperation>(&node.task.work);
  return kernel != nullptr ? kernel->function->code().name : "node of type " + std::to_string(node.task.type);
}

void graph_debug_dot_print(CUgraph handle, const char* path, unsigned /*flags*/) {
  std::string text = "digraph dot {\n";
  for (const Node* node : get_graph(handle).nodes) {
    const std::string name = std::to_string(node->handle);
    text += name + " [label=\"" + node_label(*node) + "\"];\n";
    for (const Edge& edge : node->dependents) text += name + " -> " + std::to_string(edge.node->handle) + ";\n";
  }
  FILE* file = fopen(&required(path), "w");
  require(file != nullptr, CUDA_ERROR_OPERATING_SYSTEM);
  const bool written = fprintf(file, "%s}\n", text.c_str()) > 0;
  require(fclose(file) == 0 && written, CUDA_ERROR_OPERATING_SYSTEM);
}

// The user's references are counted here; those of graphs and launches are owners of `resource`.
struct UserObject : Object {
  const char* kind() const override { return "user objects"; }

  std::weak_ptr<void> resource;
  Retained by_user;
};

void run_destructor(CUhostFn destructor, void* data) noexcept {
  try {
    std::thread([=] {
      this_thread().in_host_function = true;
      destructor(data);
    }).detach();
  } catch (const std::exception&) {
    fputs("cudart_lite simulator: No thread could be started for a user object's destructor.\n", stderr);
  }
}

UserObject& get_user_object(CUuserObject handle) { return get<UserObject>(handle, CUDA_ERROR_INVALID_VALUE); }

void check_reference_count(unsigned count) { require(count > 0 && count <= INT_MAX); }

void add_references(Retained& holder, const UserObject& object, unsigned count) {
  holder.resource = object.resource.lock();
  holder.count += count;
}

void drop_references(Retained& holder, unsigned count) {
  require(count > 0 && count <= holder.count);
  holder.count -= count;
  if (holder.count == 0) holder.resource = nullptr;
}

void user_object_create(CUuserObject* handle, void* data, CUhostFn destructor, unsigned count, unsigned flags) {
  require(handle != nullptr && destructor != nullptr && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  check_reference_count(count);
  auto& object = create<UserObject>(nullptr);
  object.by_user.count = count;
  object.by_user.resource = std::shared_ptr<UserObject>(&object, [=](UserObject* ended) {
    destroy(*ended);
    run_destructor(destructor, data);
  });
  object.resource = object.by_user.resource;
  *handle = object.as<CUuserObject>();
}

void user_object_retain(CUuserObject handle, unsigned count) {
  UserObject& object = get_user_object(handle);
  check_reference_count(count);
  add_references(object.by_user, object, count);
}

void user_object_release(CUuserObject handle, unsigned count) {
  drop_references(get_user_object(handle).by_user, count);
}

void graph_retain_user_object(CUgraph graph, CUuserObject handle, unsigned count, unsigned flags) {
  UserObject& object = get_user_object(handle);
  check_reference_count(count);
  require(flags == 0 || (flags == CU_GRAPH_USER_OBJECT_MOVE && count <= object.by_user.count));
  add_references(get_graph(graph).user_objects[handle], object, count);
  if (flags == CU_GRAPH_USER_OBJECT_MOVE) drop_references(object.by_user, count);
}

void graph_release_user_object(CUgraph graph, CUuserObject handle, unsigned count) {
  get_user_object(handle);
  drop_references(get_graph(graph).user_objects[handle], count);
}

size_t& graph_memory_counter(CUdevice device, CUgraphMem_attribute attribute) {
  GraphMemoryUse& use = graph_memory_use(device);
  switch (attribute) {
    case CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT:
      return use.used;
    case CU_GRAPH_MEM_ATTR_USED_MEM_HIGH:
      return use.most_used;
    case CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT:
      return use.reserved;
    case CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH:
      return use.most_reserved;
  }
  fail(CUDA_ERROR_INVALID_VALUE);
}

void device_get_graph_mem_attribute(CUdevice device, CUgraphMem_attribute attribute, void* value) {
  required(static_cast<cuuint64_t*>(value)) = graph_memory_counter(device, attribute);
}

void device_set_graph_mem_attribute(CUdevice device, CUgraphMem_attribute attribute, void* value) {
  require(attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH || attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH);
  require(required(static_cast<cuuint64_t*>(value)) == 0);
  graph_memory_counter(device, attribute) = 0;
}

void device_graph_mem_trim(CUdevice device) { graph_memory_use(device).reserved = graph_memory_use(device).used; }

}  // namespace

EXPORT(cuGraphCreate, 10000, "", graph_create);
EXPORT(cuGraphDestroy, 10000, "", graph_destroy);
EXPORT(cuGraphClone, 10000, "", graph_clone);
EXPORT(cuGraphNodeFindInClone, 10000, "", graph_node_find_in_clone);
EXPORT(cuGraphNodeGetType, 10000, "", graph_node_get_type);
EXPORT(cuGraphDestroyNode, 10000, "", graph_destroy_node);
EXPORT(cuGraphGetNodes, 10000, "", graph_get_nodes<false>);
EXPORT(cuGraphGetRootNodes, 10000, "", graph_get_nodes<true>);
EXPORT(cuGraphGetEdges, 10000, "", graph_get_edges_10000);
EXPORT(cuGraphGetEdges, 12030, "_v2", graph_get_edges);
EXPORT(cuGraphNodeGetDependencies, 10000, "", node_get_edges_10000<&Node::dependencies>);
EXPORT(cuGraphNodeGetDependencies, 12030, "_v2", node_get_edges<&Node::dependencies>);
EXPORT(cuGraphNodeGetDependentNodes, 10000, "", node_get_edges_10000<&Node::dependents>);
EXPORT(cuGraphNodeGetDependentNodes, 12030, "_v2", node_get_edges<&Node::dependents>);
EXPORT(cuGraphAddDependencies, 10000, "", change_edges_10000<true>);
EXPORT(cuGraphAddDependencies, 12030, "_v2", change_edges<true>);
EXPORT(cuGraphRemoveDependencies, 10000, "", change_edges_10000<false>);
EXPORT(cuGraphRemoveDependencies, 12030, "_v2", change_edges<false>);
EXPORT(cuGraphDebugDotPrint, 11030, "", graph_debug_dot_print);
EXPORT(cuUserObjectCreate, 11030, "", user_object_create);
EXPORT(cuUserObjectRetain, 11030, "", user_object_retain);
EXPORT(cuUserObjectRelease, 11030, "", user_object_release);
EXPORT(cuGraphRetainUserObject, 11030, "", graph_retain_user_object);
EXPORT(cuGraphReleaseUserObject, 11030, "", graph_release_user_object);
EXPORT(cuDeviceGetGraphMemAttribute, 11040, "", device_get_graph_mem_attribute);
EXPORT(cuDeviceSetGraphMemAttribute, 11040, "", device_set_graph_mem_attribute);
EXPORT(cuDeviceGraphMemTrim, 11040, "", device_graph_mem_trim);

}  // namespace cudart_lite_impl::sim
