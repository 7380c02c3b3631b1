#include "base/error_names.h"

namespace cudart_lite_impl {
namespace {

constexpr const char* kUnknownError = "unrecognized error code";

}  // namespace

const char* error_name(cudaError_t error) {
  switch (static_cast<int>(error)) {
#define ERROR_CODE(code, name, message) \
  case code:                            \
    return #name;
#include "base/error_codes.def"
    default:
      return kUnknownError;
  }
}

const char* error_message(cudaError_t error) {
  switch (static_cast<int>(error)) {
#define ERROR_CODE(code, name, message) \
  case code:                            \
    return message;
#include "base/error_codes.def"
    default:
      return kUnknownError;
  }
}

}  // namespace cudart_lite_impl
