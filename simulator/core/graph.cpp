#include "simulator/core/graph.h"

#include <algorithm>

namespace cudart_lite_impl::sim {
namespace {

void check_edge_data(const CUgraphEdgeData& data) {
  require(data.from_port <= CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER && data.to_port == 0);
  require(data.type <= CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC);
  require(std::ranges::all_of(data.reserved, [](unsigned char byte) { return byte == 0; }));
}

void erase_edge_to(std::vector<Edge>& edges, const Node& node) {
  std::erase_if(edges, [&](const Edge& edge) { return edge.node == &node; });
}

}  // namespace

void Node::release() {
  for (CUgraph body : bodies) {
    if (auto* live = find<Graph>(body)) destroy(*live);
  }
  task = {};
}

void Graph::release() {
  for (Node* node : std::exchange(nodes, {})) destroy(*node);
  for (Condition* condition : std::exchange(conditions, {})) destroy(*condition);
  user_objects.clear();
}

bool Graph::has_memory_nodes() const {
  return std::ranges::any_of(nodes, [](const Node* node) {
    return node->task.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || node->task.type == CU_GRAPH_NODE_TYPE_MEM_FREE;
  });
}

Graph& get_graph(CUgraph handle) { return get<Graph>(handle, CUDA_ERROR_INVALID_VALUE); }
Node& get_node(CUgraphNode handle) { return get<Node>(handle, CUDA_ERROR_INVALID_VALUE); }

Graph& create_graph() { return create<Graph>(this_thread().contexts.empty() ? nullptr : &current_context()); }

Graph& clone_graph(const Graph& original) {
  require(!original.has_memory_nodes() && original.conditions.empty(), CUDA_ERROR_NOT_SUPPORTED);
  Graph& clone = create_graph();
  std::map<const Node*, Node*> twins;
  for (const Node* node : original.nodes) {
    Node& twin = add_node(clone, node->task, {});
    twin.cloned_from = node->handle;
    for (CUgraph body : node->bodies) add_body(twin, clone_graph(get_graph(body)));
    twins[node] = &twin;
  }
  for (const Node* node : original.nodes) {
    for (const Edge& edge : node->dependencies) add_edge(*twins[edge.node], *twins[node], edge.data);
  }
  clone.user_objects = original.user_objects;
  return clone;
}

std::vector<Edge> get_edges(const Graph& graph, const CUgraphNode* nodes, const CUgraphEdgeData* data, size_t count) {
  require(nodes != nullptr || count == 0);
  std::vector<Edge> edges;
  for (size_t i = 0; i < count; ++i) {
    Node& node = get_node(nodes[i]);
    require(node.graph == &graph && std::ranges::count(edges, &node, &Edge::node) == 0);
    edges.push_back({&node, data != nullptr ? data[i] : CUgraphEdgeData{}});
    check_edge_data(edges.back().data);
  }
  return edges;
}

Node& add_node(Graph& graph, Task task, std::span<const Edge> dependencies) {
  auto& node = create<Node>(nullptr);
  node.graph = &graph;
  node.task = std::move(task);
  graph.nodes.push_back(&node);
  for (const Edge& edge : dependencies) add_edge(*edge.node, node, edge.data);
  return node;
}

void add_body(Node& node, Graph& body) {
  body.embedded = true;
  node.bodies.push_back(body.as<CUgraph>());
}

void remove_node(Node& node) {
  for (const Edge& edge : node.dependencies) erase_edge_to(edge.node->dependents, node);
  for (const Edge& edge : node.dependents) erase_edge_to(edge.node->dependencies, node);
  std::erase(node.graph->nodes, &node);
  destroy(node);
}

bool has_edge(const Node& from, const Node& to) { return std::ranges::count(to.dependencies, &from, &Edge::node) != 0; }

void add_edge(Node& from, Node& to, CUgraphEdgeData data) {
  from.dependents.push_back({&to, data});
  to.dependencies.push_back({&from, data});
}

void remove_edge(Node& from, Node& to) {
  erase_edge_to(from.dependents, to);
  erase_edge_to(to.dependencies, from);
}

Task make_allocation_task(const CUDA_MEM_ALLOC_NODE_PARAMS& parameters) {
  return {CU_GRAPH_NODE_TYPE_MEM_ALLOC, std::make_shared<GraphAllocation>(parameters)};
}

Task make_free_task(CUdeviceptr address) {
  auto allocation = find_graph_allocation(address);
  require(allocation != nullptr && !allocation->has_free_node);
  allocation->has_free_node = true;
  return {CU_GRAPH_NODE_TYPE_MEM_FREE, std::move(allocation)};
}

}  // namespace cudart_lite_impl::sim
