#include "simulator/ptx/program.h"

#include <boost/core/demangle.hpp>

namespace cudart_lite_impl::ptx {

std::string readable_name(const std::string& name) {
  return name.starts_with("_Z") ? boost::core::demangle(name.c_str()) : name;
}

}  // namespace cudart_lite_impl::ptx
