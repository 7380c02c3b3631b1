// Creating, entering and preparing scenes, and their images and symbols.
#include "base/log.h"
#include "cudart_lite/entry.h"
#include "cudart_lite/growing_struct.h"
#include "frames/transfer_kernels.h"
#include "launch/frame_hooks.h"
#include "launch/profiler.h"
#include "scene/accounts.h"
#include "scene/catalog.h"
#include "scene/current.h"
#include "scene/images.h"
#include "scene/prepare.h"
#include "scene/reload.h"
#include "scene/table.h"

using namespace cudart_lite_impl;

namespace {

// An entry point that only reads or sets a scene's own state, and so needs no context.
template <class Body>
cudaError_t scene_entry(cudartLiteScene_t handle, Body&& body, const char* function = CALLER_NAME) {
  return entry_without_context(
      [&] {
        std::shared_ptr<Scene> scene;
        TRY(find_scene(handle, scene));
        return body(*scene);
      },
      function);
}

// An entry point that works inside the scene and its context.
template <class Body>
cudaError_t instance_entry(cudartLiteScene_t handle, Body&& body, const char* function = CALLER_NAME) {
  return entry_without_context([&] { return inside_scene(handle, body); }, function);
}

// Frames and other scenes let go of it here, and it is destroyed with the last reference to its scene.
void forget_own_stream(const Scene& scene) {
  OwnStream* const own = scene.settings().own_stream.get();
  if (own != nullptr && own->is_alive()) clean_up("ending a scene's stream", [&] { return forget_stream(own->get()); });
}

ByteSpan bytes_at(const void* data, size_t size) { return {static_cast<const std::byte*>(data), size}; }

}  // namespace

extern "C" {

cudaError_t cudartLiteSceneCreate(cudartLiteScene_t* scene, const cudartLiteSceneOptions* options) {
  return entry_without_context([&] {
    cudartLiteSceneOptions whole{};
    TRY(require(scene, "scene"));
    *scene = nullptr;
    if (options != nullptr) TRY(read_struct(options, whole));
    return create_scene(whole, *scene);
  });
}

cudaError_t cudartLiteSceneDestroy(cudartLiteScene_t scene) {
  const UnheardErrors unheard;  // as in entry_to_free()
  return scene_entry(scene, [&](const Scene& found) {
    if (!found.is_entered()) collect_timings();
    TRY(destroy_scene(scene));
    forget_own_stream(found);
    return cudaSuccess;
  });
}

cudaError_t cudartLiteScenePush(cudartLiteScene_t scene) {
  return entry_without_context([&] { return push_scene(scene); });
}

cudaError_t cudartLiteScenePop() {
  if (entered_scene() == nullptr) {
    return entry_without_context([] { return fail(cudaErrorIllegalState, "this thread is not inside a scene"); });
  }
  // Whatever the host does next in its own context must come after the scene's recorded work.
  const cudaError_t submitted = entry_without_driver([] {
    return submit_frames_before({CallOrder::Reach::kOwn, CallOrder::Waits::kNever});
  });
  const cudaError_t restored = entry_without_driver(restore_outer_context);
  leave_scene();
  return restored != cudaSuccess ? restored : submitted;
}

cudaError_t cudartLiteSceneGetCurrent(cudartLiteScene_t* scene) {
  return entry_without_driver([&] {
    TRY(require(scene, "scene"));
    *scene = entered_scene() != nullptr ? entered_scene()->settings().handle : nullptr;
    return cudaSuccess;
  });
}

cudaError_t cudartLiteSceneGetInfo(cudartLiteScene_t scene, cudartLiteSceneInfo* info) {
  return scene_entry(scene, [&](Scene& found) {
    Account& account = *found.settings().account;
    forget_lost_allocations(account);
    cudaStream_t stream = nullptr;
    TRY(stream_for_host(found, stream));
    return write_struct<cudartLiteSceneInfo>(
        {0, found.name(), found.settings().context.handle, account.in_use, account.peak, account.allocations,
         found.loaded_count(), found.late_loads(), stream},
        info);
  });
}

cudaError_t cudartLiteScenePrepare(cudartLiteScene_t scene) {
  return instance_entry(scene, [](Instance& instance) {
    load_transfer_kernels(instance.context);
    return prepare_all(instance);
  });
}

cudaError_t cudartLiteScenePrepareKernels(cudartLiteScene_t scene, const void* const* kernels, size_t count) {
  return instance_entry(scene, [&](Instance& instance) {
    if (count != 0) TRY(require(kernels, "kernels"));
    load_transfer_kernels(instance.context);
    return prepare_kernels(instance, {kernels, count});
  });
}

cudaError_t cudartLiteSceneSetLoadPolicy(cudartLiteScene_t scene, cudartLiteLoadPolicy policy) {
  return scene_entry(scene, [&](Scene& found) {
    if (static_cast<unsigned>(policy) > cudartLiteLoadRefuse)
      return fail(cudaErrorInvalidValue, "%d is not a load policy", policy);
    found.set_load_policy(policy);
    return cudaSuccess;
  });
}

cudaError_t cudartLiteSceneListImages(cudartLiteScene_t scene, cudartLiteImageVisitor visit, void* user_data) {
  return scene_entry(scene, [&](Scene& found) {
    TRY(require(visit, "the visitor"));
    list_images(found, visit, user_data);
    return cudaSuccess;
  });
}

cudaError_t cudartLiteSceneListSymbols(cudartLiteScene_t scene, cudartLiteSymbolVisitor visit, void* user_data) {
  return scene_entry(scene, [&](Scene& found) {
    TRY(require(visit, "the visitor"));
    list_symbols(found, visit, user_data);
    return cudaSuccess;
  });
}

cudaError_t cudartLiteSceneDescribeSymbol(cudartLiteScene_t scene, const void* handle, cudartLiteSymbolVisitor visit,
                                          void* user_data) {
  return scene_entry(scene, [&](Scene& found) {
    TRY(require(visit, "the visitor"));
    return describe_symbol(found, handle, visit, user_data);
  });
}

cudaError_t cudartLiteSceneFindSymbol(cudartLiteScene_t scene, cudartLiteSymbolKind kind, const char* name,
                                      const void** handle) {
  return scene_entry(scene, [&](Scene& found) {
    TRY(require(handle, "handle"));
    return find_symbol_by_name(found, kind, name, *handle);
  });
}

cudaError_t cudartLiteSceneGetModule(cudartLiteScene_t scene, cudartLiteImage_t image, CUmodule* module) {
  return instance_entry(scene, [&](Instance& instance) {
    TRY(require(module, "module"));
    *module = nullptr;
    return hand_out_module(instance, image, *module);
  });
}

cudaError_t cudartLiteSceneAddImage(cudartLiteScene_t scene, const char* name, const void* data, size_t bytes,
                                    cudartLiteImage_t* image) {
  return instance_entry(scene, [&](Instance& instance) {
    ImageId unwanted = 0;
    return add_own_image(instance, name, bytes_at(data, bytes), image != nullptr ? *image : unwanted);
  });
}

cudaError_t cudartLiteSceneRemoveImage(cudartLiteScene_t scene, cudartLiteImage_t image) {
  const UnheardErrors unheard;  // as in entry_to_free()
  return instance_entry(scene, [&](Instance& instance) { return remove_own_image(instance, image); });
}

cudaError_t cudartLiteSceneReloadImage(cudartLiteScene_t scene, cudartLiteImage_t image, const void* data,
                                       size_t bytes) {
  return instance_entry(scene,
                        [&](Instance& instance) { return reload_image(instance, image, bytes_at(data, bytes)); });
}

}  // extern "C"
