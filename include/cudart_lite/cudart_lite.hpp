// A header-only C++17 layer over cudart_lite.h. It throws nothing: an object that could not be made converts to false
// and tells why in error(), and cudartLiteGetErrorDetail() has the sentence.
#ifndef CUDART_LITE_CUDART_LITE_HPP_
#define CUDART_LITE_CUDART_LITE_HPP_

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include "cudart_lite/cudart_lite.h"

// Each program and shared library has its own copy of the runtime, so the loader must not merge their copies of the
// code below. Hidden member functions see to that. Templates such as std::unique_ptr<Scene> take the visibility of
// the type, which is protected: a hidden one would also hide every function of yours that names it. For
// std::make_shared and std::vector, gcc also needs -fvisibility-inlines-hidden: see docs/migrating.md.
//
// GNU ld before 2.39 cannot take a protected function's address in a shared library. The linker cannot be asked from
// here, so the C library of the same age stands in for it. Define this as 1 or 0 to decide for yourself.
#ifndef CUDART_LITE_PROTECTED_TYPES
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 36
#define CUDART_LITE_PROTECTED_TYPES 0
#else
#define CUDART_LITE_PROTECTED_TYPES 1
#endif
#endif

#ifdef __ELF__
#define CUDART_LITE_LOCAL __attribute__((visibility("hidden")))
#else
#define CUDART_LITE_LOCAL
#endif
// A program's own definitions always win, so only code for shared libraries needs it.
#if CUDART_LITE_PROTECTED_TYPES && defined(__ELF__) && defined(__PIC__) && !defined(__PIE__)
#define CUDART_LITE_TYPE __attribute__((visibility("protected")))
#else
#define CUDART_LITE_TYPE
#endif

namespace cudart_lite {

// What became of an object's construction.
class CUDART_LITE_TYPE Outcome {
 public:
  CUDART_LITE_LOCAL cudaError_t error() const { return error_; }
  CUDART_LITE_LOCAL explicit operator bool() const { return error_ == cudaSuccess; }

 protected:
  CUDART_LITE_LOCAL explicit Outcome(cudaError_t error) : error_(error) {}
  cudaError_t error_;
};

// A launch shape, written out or from Kernel::cover() and its like. A launch with a failed shape returns its error.
class CUDART_LITE_TYPE Shape : public Outcome {
 public:
  CUDART_LITE_LOCAL Shape(dim3 grid, dim3 block, size_t shared_bytes = 0)
      : Outcome(cudaSuccess), shape_{{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes} {}
  CUDART_LITE_LOCAL Shape(const void* kernel, cudartLiteShapeRule rule, size_t items, size_t shared_bytes)
      : Outcome(cudaSuccess) {
    error_ = cudartLiteGetLaunchShape(kernel, rule, items, shared_bytes, &shape_);
  }

  CUDART_LITE_LOCAL dim3 grid() const { return {shape_.grid[0], shape_.grid[1], shape_.grid[2]}; }
  CUDART_LITE_LOCAL dim3 block() const { return {shape_.block[0], shape_.block[1], shape_.block[2]}; }
  CUDART_LITE_LOCAL const cudartLiteLaunchShape& get() const { return shape_; }

 private:
  cudartLiteLaunchShape shape_{};
};

// A kernel with these parameters. Like <<<>>>, it runs in the thread's current scene.
template <class... Parameters>
class CUDART_LITE_TYPE Kernel : public Outcome {
 public:
  CUDART_LITE_LOCAL explicit Kernel(void (*kernel)(Parameters...)) : Kernel(reinterpret_cast<const void*>(kernel)) {}
  CUDART_LITE_LOCAL explicit Kernel(const void* handle, cudaError_t error = cudaSuccess)
      : Outcome(error), handle_(handle) {}

  // Fails, naming the kernel, if its parameters differ from ours in number or size.
  CUDART_LITE_LOCAL cudaError_t launch(const Shape& shape, cudaStream_t stream, Parameters... arguments) const {
    if (!*this || !shape) return *this ? shape.error() : error_;
    void* pointers[] = {const_cast<void*>(static_cast<const void*>(std::addressof(arguments)))..., nullptr};
    const size_t sizes[] = {sizeof(Parameters)..., 0};
    return cudartLiteLaunchKernel(handle_, &shape.get(), pointers, sizes, sizeof...(Parameters), stream);
  }

  CUDART_LITE_LOCAL Shape cover(size_t items, size_t shared_bytes = 0) const {
    return {handle_, cudartLiteShapeCover, items, shared_bytes};
  }
  CUDART_LITE_LOCAL Shape resident(size_t items, size_t shared_bytes = 0) const {
    return {handle_, cudartLiteShapeResident, items, shared_bytes};
  }
  CUDART_LITE_LOCAL Shape per_multiprocessor(size_t shared_bytes = 0) const {
    return {handle_, cudartLiteShapePerMultiprocessor, 0, shared_bytes};
  }

  CUDART_LITE_LOCAL const void* handle() const { return handle_; }

 private:
  const void* handle_;
};

// A __device__, __constant__ or __managed__ variable of type T, in the thread's current scene.
template <class T>
class CUDART_LITE_TYPE Variable : public Outcome {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  CUDART_LITE_LOCAL explicit Variable(const T& variable) : Variable(std::addressof(variable), cudaSuccess) {}
  CUDART_LITE_LOCAL Variable(const void* handle, cudaError_t error) : Outcome(error), handle_(handle) {}

  // Blocks, as cudaMemcpyFromSymbol does. It and set() fail if the variable's size is not that of T.
  CUDART_LITE_LOCAL cudaError_t get(T& value) const {
    const cudaError_t error = check();
    return error != cudaSuccess ? error
                                : cudaMemcpyFromSymbol(std::addressof(value), handle_, sizeof(T), 0, cudaMemcpyDefault);
  }
  // Takes effect in stream order.
  CUDART_LITE_LOCAL cudaError_t set(const T& value, cudaStream_t stream = nullptr) const {
    const cudaError_t error = check();
    return error != cudaSuccess
               ? error
               : cudaMemcpyToSymbolAsync(handle_, std::addressof(value), sizeof(T), 0, cudaMemcpyDefault, stream);
  }
  // The device address, or null. Host code may follow it for a managed variable.
  CUDART_LITE_LOCAL T* address() const {
    void* pointer = nullptr;
    return check() == cudaSuccess && cudaGetSymbolAddress(&pointer, handle_) == cudaSuccess ? static_cast<T*>(pointer)
                                                                                            : nullptr;
  }

  CUDART_LITE_LOCAL const void* handle() const { return handle_; }

 private:
  CUDART_LITE_LOCAL cudaError_t check() const { return *this ? cudartLiteCheckVariable(handle_, sizeof(T)) : error_; }

  const void* handle_;
};

// Owns a scene.
class CUDART_LITE_TYPE Scene : public Outcome {
 public:
  // While it lives, the thread is inside the scene. Check it: after a failure the thread is where it was.
  class [[nodiscard]] Entry : public Outcome {
   public:
    CUDART_LITE_LOCAL explicit Entry(cudartLiteScene_t scene) : Outcome(cudartLiteScenePush(scene)) {}
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    CUDART_LITE_LOCAL ~Entry() {
      if (*this) cudartLiteScenePop();
    }
  };

  CUDART_LITE_LOCAL Scene() : Scene(named(nullptr)) {}
  CUDART_LITE_LOCAL explicit Scene(const char* name) : Scene(named(name)) {}
  // Sets options.size itself.
  CUDART_LITE_LOCAL explicit Scene(cudartLiteSceneOptions options) : Outcome(cudaSuccess) {
    options.size = sizeof options;
    error_ = cudartLiteSceneCreate(&handle_, &options);
  }
  CUDART_LITE_LOCAL Scene(Scene&& other) noexcept : Outcome(cudaErrorInvalidResourceHandle) {
    *this = std::move(other);
  }
  CUDART_LITE_LOCAL Scene& operator=(Scene&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(error_, other.error_);
    return *this;
  }
  CUDART_LITE_LOCAL ~Scene() {
    if (handle_ != nullptr) cudartLiteSceneDestroy(handle_);
  }

  CUDART_LITE_LOCAL Entry enter() const { return Entry(handle_); }
  CUDART_LITE_LOCAL cudaError_t prepare() const { return cudartLiteScenePrepare(handle_); }

  // What stream 0 means inside the scene. Null without cudartLiteSceneOwnStream, and after a failure.
  CUDART_LITE_LOCAL cudaStream_t stream() const {
    cudartLiteSceneInfo info{};
    info.size = sizeof info;
    return cudartLiteSceneGetInfo(handle_, &info) == cudaSuccess ? info.stream : nullptr;
  }

  template <class... Parameters>
  CUDART_LITE_LOCAL Kernel<Parameters...> kernel(const char* name) const {
    const void* found = nullptr;
    const cudaError_t error = cudartLiteSceneFindSymbol(handle_, cudartLiteSymbolKernel, name, &found);
    return Kernel<Parameters...>(found, error);
  }

  template <class T>
  CUDART_LITE_LOCAL Variable<T> variable(const char* name) const {
    const void* found = nullptr;
    const cudaError_t error = cudartLiteSceneFindSymbol(handle_, cudartLiteSymbolVariable, name, &found);
    return Variable<T>(found, error);
  }

  // For the rest of the C API.
  CUDART_LITE_LOCAL cudartLiteScene_t handle() const { return handle_; }

 private:
  CUDART_LITE_LOCAL static cudartLiteSceneOptions named(const char* name) {
    cudartLiteSceneOptions options{};
    options.name = name;
    return options;
  }

  cudartLiteScene_t handle_ = nullptr;
};

// Owns a snapshot of a scene's state. It is empty, and converts to false, until a save has succeeded.
class CUDART_LITE_TYPE Snapshot {
 public:
  CUDART_LITE_LOCAL Snapshot() = default;
  CUDART_LITE_LOCAL Snapshot(Snapshot&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  CUDART_LITE_LOCAL Snapshot& operator=(Snapshot&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  CUDART_LITE_LOCAL ~Snapshot() {
    if (handle_ != nullptr) cudartLiteSnapshotDestroy(handle_);
  }

  CUDART_LITE_LOCAL explicit operator bool() const { return handle_ != nullptr; }

  CUDART_LITE_LOCAL cudaError_t save(const Scene& scene, cudaStream_t stream = nullptr) {
    return cudartLiteSceneSave(scene.handle(), &handle_, stream);
  }
  CUDART_LITE_LOCAL cudaError_t restore(const Scene& scene, cudaStream_t stream = nullptr) const {
    return cudartLiteSceneRestore(scene.handle(), handle_, stream);
  }

  // In bytes of device memory.
  CUDART_LITE_LOCAL size_t size() const {
    size_t bytes = 0;
    if (handle_ != nullptr) cudartLiteSnapshotGetSize(handle_, &bytes);
    return bytes;
  }

  CUDART_LITE_LOCAL cudartLiteSnapshot_t handle() const { return handle_; }

 private:
  cudartLiteSnapshot_t handle_ = nullptr;
};

// While it lives, this thread's work on the stream is recorded. If it fails to begin, that work is launched plainly.
class CUDART_LITE_TYPE Frame : public Outcome {
 public:
  CUDART_LITE_LOCAL explicit Frame(cudaStream_t stream)
      : Outcome(cudartLiteFrameBegin(stream)), stream_(stream), open_(*this) {}
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  CUDART_LITE_LOCAL ~Frame() { end(); }

  CUDART_LITE_LOCAL cudaError_t flush() const { return open_ ? cudartLiteFrameFlush(stream_) : error_; }
  // Ends it before the destructor does, to see the result.
  CUDART_LITE_LOCAL cudaError_t end() {
    if (std::exchange(open_, false)) error_ = cudartLiteFrameEnd(stream_);
    return error_;
  }

 private:
  cudaStream_t stream_;
  bool open_;
};

}  // namespace cudart_lite

#undef CUDART_LITE_LOCAL
#undef CUDART_LITE_TYPE

#endif  // CUDART_LITE_CUDART_LITE_HPP_
