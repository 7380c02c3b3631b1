// What the calls that take edge data have in common.
#pragma once

#include "driver/driver.h"
#include "driver/known_values.h"

namespace cudart_lite_impl {

// A driver before 12.3 lacks `with_data`, but serves a call that has no data through the older form.
template <class Function>
bool takes_older_form(Function with_data, const void* data) {
  return data == nullptr && !with_data.available();
}

#if CUDART_VERSION >= 12030
inline cudaError_t check_edges(const cudaGraphEdgeData* edges, size_t count) {
  for (size_t i = 0; edges != nullptr && i < count; ++i) {
    TRY(check_enum(int{edges[i].type}, 1, "an edge's type"));
    TRY(check_enum(int{edges[i].from_port}, 2, "an edge's from_port"));
    TRY(check_enum(int{edges[i].to_port}, 0, "an edge's to_port"));
  }
  return cudaSuccess;
}
#endif

}  // namespace cudart_lite_impl
