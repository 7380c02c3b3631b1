// A random program's copies and fills. Most are small and near the buffer's start, so that neighbours often overlap.
#include <algorithm>
#include <cstring>

#include "tests/random/program.h"

size_t RandomProgram::size() {
  const size_t most = capacity_ / 2 - kHotBytes;
  const size_t choice = values_.below(100);
  if (choice < 30) return 4 << values_.below(5);
  if (choice < 88) return 1 + values_.below(70);
  if (choice < 96) return 1 + values_.below(3000);
  // Limits lie at powers of two.
  if (choice < 99) return std::min(most, (size_t{256} << values_.below(9)) - 1 + values_.below(3));
  return most - values_.below(most / 4);
}

RandomProgram::Ranges RandomProgram::ranges() {
  const size_t bytes = size();
  const size_t alignment = size_t{1} << values_.below(5);
  const size_t first = values_.below(kHotBytes / 2) / alignment * alignment;
  const size_t second = (first + bytes + values_.below(kHotBytes / 4) + alignment - 1) / alignment * alignment;
  return values_.one_in(2) ? Ranges{first, second, bytes} : Ranges{second, first, bytes};
}

std::vector<char> RandomProgram::random_bytes(size_t count) {
  std::vector<char> bytes(count);
  const size_t pattern = std::min<size_t>(count, 67);
  for (size_t i = 0; i < pattern; ++i) bytes[i] = static_cast<char>(values_.below(256));
  for (size_t i = pattern; i < count; i += pattern) memcpy(&bytes[i], bytes.data(), std::min(pattern, count - i));
  return bytes;
}

void RandomProgram::transfer(const Lane& lane) {
  const size_t choice = script_.below(40);
  if (choice < 14) return transfer_on_device(lane);
  if (choice < 17) return transfer_rows(lane, false);
  if (choice < 21) return transfer_symbol(lane);
  if (choice < 22) return through_temporary(lane);
  if (choice < 24) return on_legacy_stream(lane, [&] { transfer_on_legacy_stream(lane); });
  const Ranges at = ranges();
  const bool inferred = script_.one_in(3);
  const cudaMemcpyKind up = inferred ? cudaMemcpyDefault : cudaMemcpyHostToDevice;
  const cudaMemcpyKind down = inferred ? cudaMemcpyDefault : cudaMemcpyDeviceToHost;
  if (choice < 28)
    return CALL(cudaMemcpyAsync(lane.pinned() + at.to, lane.device() + at.from, at.bytes, down, lane.stream));
  if (choice < 32)
    return CALL(cudaMemcpyAsync(lane.device() + at.to, lane.pinned() + at.from, at.bytes, up, lane.stream));
  std::vector<char> source = random_bytes(at.bytes);
  CALL(cudaMemcpyAsync(lane.device() + at.to, source.data(), at.bytes, up, lane.stream));
  memset(source.data(), 0, source.size());
}

void RandomProgram::transfer_on_device(const Lane& lane) {
  const Ranges at = ranges();
  char* to = lane.device() + at.to;
  const auto value = static_cast<int>(values_.below(1000));
  if (script_.one_in(2)) return CALL(cudaMemsetAsync(to, value, at.bytes, lane.stream));
  CALL(cudaMemcpyAsync(to, lane.device() + at.from, at.bytes, cudaMemcpyDeviceToDevice, lane.stream));
}

void RandomProgram::transfer_rows(const Lane& lane, bool device_only) {
  constexpr size_t kFar = 2048;  // past any of these rectangles
  const size_t width = 1 + values_.below(40);
  const size_t height = 1 + values_.below(12);
  const size_t to_pitch = width + values_.below(3) * values_.below(30);
  const size_t from_pitch = width + values_.below(3) * values_.below(30);
  const size_t near = values_.below(kHotBytes / 2);
  const auto copy = [&](char* to, const char* from, cudaMemcpyKind kind) {
    CALL(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, lane.stream));
  };
  switch (script_.below(device_only ? 3 : 6)) {
    case 0:
      return CALL(
          cudaMemset2DAsync(lane.device() + near, to_pitch, static_cast<int>(near), width, height, lane.stream));
    case 1:
      return copy(lane.device() + near, lane.device() + kFar, cudaMemcpyDeviceToDevice);
    case 2:
      return copy(lane.device() + kFar, lane.device() + near, cudaMemcpyDeviceToDevice);
    case 3:
      return copy(lane.pinned() + near, lane.device(), cudaMemcpyDeviceToHost);
    case 4:
      return copy(lane.device() + near, lane.pinned(), cudaMemcpyHostToDevice);
    default:
      return copy(lane.device() + near, random_bytes(from_pitch * height).data(), cudaMemcpyHostToDevice);
  }
}

// The next kernel reads what was written.
void RandomProgram::transfer_symbol(const Lane& lane) {
  const size_t skipped = values_.below(kSlotBytes);
  const size_t bytes = 1 + values_.below(kSlotBytes - skipped);
  const size_t offset = lane.slot * kSlotStride + skipped;
  const std::vector<char> source = random_bytes(bytes);
  const void* slots = kernels().slots;
  switch (script_.below(5)) {
    case 0:
      CALL(cudaMemcpyToSymbolAsync(slots, lane.device() + 3, bytes, offset, cudaMemcpyDeviceToDevice, lane.stream));
      break;
    case 1:
      CALL(cudaMemcpyFromSymbolAsync(lane.device() + 5, slots, bytes, offset, cudaMemcpyDeviceToDevice, lane.stream));
      break;
    case 2:
      on_legacy_stream(lane, [&] { CALL(cudaMemcpyToSymbol(slots, source.data(), bytes, offset)); });
      break;
    default:
      CALL(cudaMemcpyToSymbolAsync(slots, source.data(), bytes, offset, cudaMemcpyHostToDevice, lane.stream));
  }
  launch_stir(lane, lane.device_buffer, lane.stream);
}

// The calls without a stream that need not wait for their work.
void RandomProgram::transfer_on_legacy_stream(const Lane& lane) {
  const Ranges at = ranges();
  char* to = lane.device() + at.to;
  const std::vector<char> source = random_bytes(at.bytes);
  switch (script_.below(4)) {
    case 0:
      return CALL(cudaMemset(to, source[0], at.bytes));
    case 1:
      return CALL(cudaMemcpy(to, lane.device() + at.from, at.bytes, cudaMemcpyDeviceToDevice));
    case 2:
      return CALL(cudaMemcpy(to, source.data(), at.bytes, cudaMemcpyHostToDevice));
    default:
      return CALL(cudaMemset2D(lane.device() + at.to % 64, 24, source[0], 1 + at.bytes % 24, 5));
  }
}

// The host uses the memory as soon as the call returns.
void RandomProgram::blocking_transfer(const Lane& lane) {
  const Ranges at = ranges();
  std::vector<char> pageable(at.bytes);
  char* host = lane.pinned() + at.to;
  switch (script_.below(5)) {
    case 0:
      CALL(cudaMemcpy(lane.device() + at.from, host, at.bytes, cudaMemcpyHostToDevice));
      break;
    case 1:
      CALL(cudaMemcpy(host, lane.device() + at.from, at.bytes, cudaMemcpyDeviceToHost));
      break;
    case 2:
      host = pageable.data();
      CALL(cudaMemcpyFromSymbol(host, kernels().slots, std::min(at.bytes, kSlotBytes), lane.slot * kSlotStride));
      break;
    default:
      host = pageable.data();
      CALL(cudaMemcpy(host, lane.device() + at.from, at.bytes, cudaMemcpyDeviceToHost));
  }
  observe("a blocking copy", host, at.bytes);
  memset(host, static_cast<int>(at.from), at.bytes);
}

// Sometimes another lane frees it.
void RandomProgram::through_temporary(const Lane& lane) {
  const size_t bytes = 2 * kHotBytes << values_.below(3);
  cudaStream_t last = script_.one_in(4) ? lanes_[2 + script_.below(4)].stream : lane.stream;
  char* temporary = nullptr;
  CALL(cudaMallocAsync(reinterpret_cast<void**>(&temporary), bytes, lane.stream));
  CALL(cudaMemcpyAsync(temporary, lane.device(), bytes, cudaMemcpyDeviceToDevice, lane.stream));
  launch_stir(lane, temporary, lane.stream);
  CALL(cudaMemcpyAsync(lane.device(), temporary, bytes, cudaMemcpyDeviceToDevice, lane.stream));
  if (last != lane.stream) order(lane.stream, last);
  CALL(cudaFreeAsync(temporary, last));
}
