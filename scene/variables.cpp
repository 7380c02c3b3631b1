#include "scene/variables.h"

#include "registry/unpack.h"

namespace cudart_lite_impl {
namespace {

ImageNames names_in_registered(ImageId id) {
  const ImageCode code = code_of(id);
  if (code.get() == nullptr) return {};
  const FatbinContainers containers = fatbin_containers(code.get());
  ImageNames found = containers.main.empty() ? ImageNames() : unpack_image_names(containers.main);
  if (found.complete || containers.linked.empty()) return found;
  // A device-linked image with no cubin is the sum of its objects.
  found.complete = true;
  for (const void* linked : containers.linked) {
    const ByteSpan container = fatbin_container(linked);
    ImageNames part = container.empty() ? ImageNames() : unpack_image_names(container);
    found.complete &= part.complete;
    found.take_names_of(part);
  }
  return found;
}

cudaError_t add_those_in(CUmodule module, const std::set<std::string>& names, std::vector<ImageVariable>& found) {
  for (const std::string& name : names) {
    ImageVariable variable{name};
    const cudaError_t error = cu::ModuleGetGlobal(&variable.address, &variable.bytes, module, name.c_str());
    if (error == cudaErrorSymbolNotFound) continue;
    TRY(error);
    found.push_back(std::move(variable));
  }
  return cudaSuccess;
}

}  // namespace

bool shows_all_variables(const Source& source) {
  if (!source.own) return names_in_registered(source.registered).complete;
  return source.own->all_symbols_known || unpack_image_names(source.own->code).complete;
}

cudaError_t find_variables(CUmodule module, const Source& source, ImageVariables& found,
                           std::vector<ImageVariable>* literals) {
  ImageNames candidates = source.own ? unpack_image_names(source.own->code) : names_in_registered(source.registered);
  for (const Symbol& symbol : source.symbols()) {
    if (symbol.kind == cudartLiteSymbolVariable) {
      candidates.names.insert(symbol.name);
    } else {
      candidates.names.erase(symbol.name);
    }
  }
  found = {{}, candidates.complete};
  TRY(add_those_in(module, candidates.names, found.all));
  return literals != nullptr ? add_those_in(module, candidates.literals, *literals) : cudaSuccess;
}

}  // namespace cudart_lite_impl
