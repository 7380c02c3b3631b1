// The scenes that exist. A handle is a serial number, so a stale one is an error and never another scene.
#pragma once

#include "scene/scene.h"

namespace cudart_lite_impl {

Scene& default_scene();

// These need ensure_driver() first.
cudaError_t create_scene(const cudartLiteSceneOptions& options, cudartLiteScene_t& handle);
// After an error the scene still exists, and may be destroyed again.
cudaError_t destroy_scene(cudartLiteScene_t handle);

cudaError_t find_scene(cudartLiteScene_t handle, std::shared_ptr<Scene>& scene);
// The same, and counts an entry into it, which the caller takes back.
cudaError_t enter_scene(cudartLiteScene_t handle, std::shared_ptr<Scene>& scene);

// Null if it has gone. Unlike those, it gives one that is being destroyed.
std::shared_ptr<Scene> scene_if_any(cudartLiteScene_t handle);

// Walks all scenes, starting from null, while others come and go. Gives null at the end.
std::shared_ptr<Scene> scene_after(const Scene* previous);

}  // namespace cudart_lite_impl
