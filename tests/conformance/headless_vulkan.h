// A Vulkan device with no window, from a library opened at run time, and what it shares with CUDA.
#pragma once

#include <dlfcn.h>
#include <vulkan/vulkan.h>

#include <cstdlib>
#include <cstring>

#include "tests/conformance/show.h"

// A Vulkan function, by name: VK(vkQueueWaitIdle)(queue).
#define VK(name) reinterpret_cast<PFN_##name>(vulkan_function(#name))

constexpr size_t kSize = 2 << 20;
static VkInstance instance;
static VkDevice device;
static VkQueue queue;
static uint32_t memory_type;

static PFN_vkVoidFunction vulkan_function(const char* name) {
  static void* const library = dlopen("libvulkan.so.1", RTLD_NOW);
  if (library == nullptr) puts("libvulkan.so.1 is not installed"), exit(1);
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(library, "vkGetInstanceProcAddr"))(instance, name);
}

static void require(VkResult result) {
  if (result != VK_SUCCESS) printf("Vulkan failed with %d\n", result), exit(1);
}

static VkPhysicalDevice cuda_device() {
  cudaDeviceProp wanted{};
  cudaGetDeviceProperties(&wanted, 0);
  VkPhysicalDevice all[16];
  uint32_t count = 16;
  require(VK(vkEnumeratePhysicalDevices)(instance, &count, all));
  for (uint32_t i = 0; i < count; ++i) {
    VkPhysicalDeviceIDProperties id{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &id};
    VK(vkGetPhysicalDeviceProperties2)(all[i], &properties);
    if (memcmp(id.deviceUUID, &wanted.uuid, VK_UUID_SIZE) == 0) return all[i];
  }
  puts("Vulkan does not offer CUDA's device 0");
  exit(1);
}

static void use_vulkan() {
  if (instance != nullptr) return;
  VkApplicationInfo application{VK_STRUCTURE_TYPE_APPLICATION_INFO};
  application.apiVersion = VK_API_VERSION_1_2;
  const VkInstanceCreateInfo about_instance{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application};
  require(VK(vkCreateInstance)(&about_instance, nullptr, &instance));
  VkPhysicalDevice physical = cuda_device();
  VkPhysicalDeviceMemoryProperties memory{};
  VK(vkGetPhysicalDeviceMemoryProperties)(physical, &memory);
  while (memory.memoryTypes[memory_type].propertyFlags != VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) ++memory_type;

  const float priority = 1;
  const VkDeviceQueueCreateInfo queues{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  const VkPhysicalDeviceTimelineSemaphoreFeatures timelines{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, nullptr, VK_TRUE};
  const char* extensions[] = {VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME, VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME};
  const VkDeviceCreateInfo about_device{
      VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &timelines, 0, 1, &queues, 0, nullptr, 2, extensions};
  require(VK(vkCreateDevice)(physical, &about_device, nullptr, &device));
  VK(vkGetDeviceQueue)(device, 0, 0, &queue);
}

struct SharedMemory {
  static constexpr auto kType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
  SharedMemory() {
    use_vulkan();
    const VkExportMemoryAllocateInfo exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, nullptr, kType};
    const VkMemoryAllocateInfo about{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &exported, kSize, memory_type};
    require(VK(vkAllocateMemory)(device, &about, nullptr, &vulkan));
    const cudaExternalMemoryHandleDesc handle = description();
    SHOW(cudaImportExternalMemory(&cuda, &handle));
  }
  ~SharedMemory() { SHOW(cudaDestroyExternalMemory(cuda)); }
  // With a new file descriptor, which an import takes over.
  cudaExternalMemoryHandleDesc description() const {
    cudaExternalMemoryHandleDesc handle{};
    handle.type = cudaExternalMemoryHandleTypeOpaqueFd;
    handle.size = kSize;
    const VkMemoryGetFdInfoKHR request{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, vulkan, kType};
    require(VK(vkGetMemoryFdKHR)(device, &request, &handle.handle.fd));
    return handle;
  }
  VkDeviceMemory vulkan = nullptr;
  cudaExternalMemory_t cuda = nullptr;
};

struct SharedSemaphore {
  static constexpr auto kType = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
  explicit SharedSemaphore(VkSemaphoreType type) : is_timeline(type == VK_SEMAPHORE_TYPE_TIMELINE) {
    use_vulkan();
    const VkSemaphoreTypeCreateInfo kind{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr, type, 0};
    const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, &kind, kType};
    const VkSemaphoreCreateInfo about{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &exported};
    require(VK(vkCreateSemaphore)(device, &about, nullptr, &vulkan));
    const cudaExternalSemaphoreHandleDesc handle = description();
    SHOW(cudaImportExternalSemaphore(&cuda, &handle));
  }
  ~SharedSemaphore() { SHOW(cudaDestroyExternalSemaphore(cuda)); }
  // With a new file descriptor, which an import takes over.
  cudaExternalSemaphoreHandleDesc description() const {
    cudaExternalSemaphoreHandleDesc handle{};
    handle.type =
        is_timeline ? cudaExternalSemaphoreHandleTypeTimelineSemaphoreFd : cudaExternalSemaphoreHandleTypeOpaqueFd;
    const VkSemaphoreGetFdInfoKHR request{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, vulkan, kType};
    require(VK(vkGetSemaphoreFdKHR)(device, &request, &handle.handle.fd));
    return handle;
  }
  uint64_t value() const {
    uint64_t result = 0;
    require(VK(vkGetSemaphoreCounterValue)(device, vulkan, &result));
    return result;
  }
  void signal(uint64_t to) const {
    const VkSemaphoreSignalInfo about{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, vulkan, to};
    require(VK(vkSignalSemaphore)(device, &about));
  }
  bool is_timeline;
  VkSemaphore vulkan = nullptr;
  cudaExternalSemaphore_t cuda = nullptr;
};
