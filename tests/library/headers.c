#include <cudart_lite/cudart_lite.h>
#include <cudart_lite/texture_references.h>

cudartLiteScene_t current_scene_from_c(void) {
  cudartLiteScene_t scene = NULL;
  return cudartLiteSceneGetCurrent(&scene) == cudaSuccess ? scene : NULL;
}
