// A header-only C++17 layer over cudart_lite.h. It throws nothing: an object that could not be made converts to false
// and tells why in error(), and cudartLiteGetErrorDetail() has the sentence.
#ifndef CUDART_LITE_CUDART_LITE_HPP_
#define CUDART_LITE_CUDART_LITE_HPP_

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include "cudart_lite/cudart_lite.h"

namespace cudart_lite {

// What became of an object's construction.
class Outcome {
 public:
  cudaError_t error() const { return error_; }
  explicit operator bool() const { return error_ == cudaSuccess; }

 protected:
  explicit Outcome(cudaError_t error) : error_(error) {}
  cudaError_t error_;
};

// A launch shape, written out or from Kernel::cover() and its like. A launch with a failed shape returns its error.
class Shape : public Outcome {
 public:
  Shape(dim3 grid, dim3 block, size_t shared_bytes = 0)
      : Outcome(cudaSuccess), shape_{{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes} {}
  Shape(const void* kernel, cudartLiteShapeRule rule, size_t items, size_t shared_bytes) : Outcome(cudaSuccess) {
    error_ = cudartLiteGetLaunchShape(kernel, rule, items, shared_bytes, &shape_);
  }

  dim3 grid() const { return {shape_.grid[0], shape_.grid[1], shape_.grid[2]}; }
  dim3 block() const { return {shape_.block[0], shape_.block[1], shape_.block[2]}; }
  const cudartLiteLaunchShape& get() const { return shape_; }

 private:
  cudartLiteLaunchShape shape_{};
};

// A kernel with these parameters. Like <<<>>>, it runs in the thread's current scene.
template <class... Parameters>
class Kernel : public Outcome {
 public:
  explicit Kernel(void (*kernel)(Parameters...)) : Kernel(reinterpret_cast<const void*>(kernel)) {}
  explicit Kernel(const void* handle, cudaError_t error = cudaSuccess) : Outcome(error), handle_(handle) {}

  // Fails, naming the kernel, if its parameters differ from ours in number or size.
  cudaError_t launch(const Shape& shape, cudaStream_t stream, Parameters... arguments) const {
    if (!*this || !shape) return *this ? shape.error() : error_;
    void* pointers[] = {const_cast<void*>(static_cast<const void*>(std::addressof(arguments)))..., nullptr};
    const size_t sizes[] = {sizeof(Parameters)..., 0};
    return cudartLiteLaunchKernel(handle_, &shape.get(), pointers, sizes, sizeof...(Parameters), stream);
  }

  Shape cover(size_t items, size_t shared_bytes = 0) const {
    return {handle_, cudartLiteShapeCover, items, shared_bytes};
  }
  Shape resident(size_t items, size_t shared_bytes = 0) const {
    return {handle_, cudartLiteShapeResident, items, shared_bytes};
  }
  Shape per_multiprocessor(size_t shared_bytes = 0) const {
    return {handle_, cudartLiteShapePerMultiprocessor, 0, shared_bytes};
  }

  const void* handle() const { return handle_; }

 private:
  const void* handle_;
};

// A __device__, __constant__ or __managed__ variable of type T, in the thread's current scene.
template <class T>
class Variable : public Outcome {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Variable(const T& variable) : Variable(std::addressof(variable), cudaSuccess) {}
  Variable(const void* handle, cudaError_t error) : Outcome(error), handle_(handle) {}

  // Blocks, as cudaMemcpyFromSymbol does. It and set() fail if the variable's size is not that of T.
  cudaError_t get(T& value) const {
    const cudaError_t error = check();
    return error != cudaSuccess ? error
                                : cudaMemcpyFromSymbol(std::addressof(value), handle_, sizeof(T), 0, cudaMemcpyDefault);
  }
  // Takes effect in stream order.
  cudaError_t set(const T& value, cudaStream_t stream = nullptr) const {
    const cudaError_t error = check();
    return error != cudaSuccess
               ? error
               : cudaMemcpyToSymbolAsync(handle_, std::addressof(value), sizeof(T), 0, cudaMemcpyDefault, stream);
  }
  // The device address, or null. Host code may follow it for a managed variable.
  T* address() const {
    void* pointer = nullptr;
    return check() == cudaSuccess && cudaGetSymbolAddress(&pointer, handle_) == cudaSuccess ? static_cast<T*>(pointer)
                                                                                            : nullptr;
  }

  const void* handle() const { return handle_; }

 private:
  cudaError_t check() const { return *this ? cudartLiteCheckVariable(handle_, sizeof(T)) : error_; }

  const void* handle_;
};

// Owns a scene.
class Scene : public Outcome {
 public:
  // While it lives, the thread is inside the scene. Check it: after a failure the thread is where it was.
  class [[nodiscard]] Entry : public Outcome {
   public:
    explicit Entry(cudartLiteScene_t scene) : Outcome(cudartLiteScenePush(scene)) {}
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() {
      if (*this) cudartLiteScenePop();
    }
  };

  Scene() : Scene(named(nullptr)) {}
  explicit Scene(const char* name) : Scene(named(name)) {}
  // Sets options.size itself.
  explicit Scene(cudartLiteSceneOptions options) : Outcome(cudaSuccess) {
    options.size = sizeof options;
    error_ = cudartLiteSceneCreate(&handle_, &options);
  }
  Scene(Scene&& other) noexcept : Outcome(cudaErrorInvalidResourceHandle) { *this = std::move(other); }
  Scene& operator=(Scene&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(error_, other.error_);
    return *this;
  }
  ~Scene() {
    if (handle_ != nullptr) cudartLiteSceneDestroy(handle_);
  }

  Entry enter() const { return Entry(handle_); }
  cudaError_t prepare() const { return cudartLiteScenePrepare(handle_); }

  template <class... Parameters>
  Kernel<Parameters...> kernel(const char* name) const {
    const void* found = nullptr;
    const cudaError_t error = cudartLiteSceneFindSymbol(handle_, cudartLiteSymbolKernel, name, &found);
    return Kernel<Parameters...>(found, error);
  }

  template <class T>
  Variable<T> variable(const char* name) const {
    const void* found = nullptr;
    const cudaError_t error = cudartLiteSceneFindSymbol(handle_, cudartLiteSymbolVariable, name, &found);
    return Variable<T>(found, error);
  }

  // For the rest of the C API.
  cudartLiteScene_t handle() const { return handle_; }

 private:
  static cudartLiteSceneOptions named(const char* name) {
    cudartLiteSceneOptions options{};
    options.name = name;
    return options;
  }

  cudartLiteScene_t handle_ = nullptr;
};

// While it lives, this thread's work on the stream is recorded. If it fails to begin, that work is launched plainly.
class Frame : public Outcome {
 public:
  explicit Frame(cudaStream_t stream) : Outcome(cudartLiteFrameBegin(stream)), stream_(stream), open_(*this) {}
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() { end(); }

  cudaError_t flush() const { return open_ ? cudartLiteFrameFlush(stream_) : error_; }
  // Ends it before the destructor does, to see the result.
  cudaError_t end() {
    if (std::exchange(open_, false)) error_ = cudartLiteFrameEnd(stream_);
    return error_;
  }

 private:
  cudaStream_t stream_;
  bool open_;
};

}  // namespace cudart_lite

#endif  // CUDART_LITE_CUDART_LITE_HPP_
