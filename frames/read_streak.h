// Says when a read-back may watch for its bytes in pinned memory, which ends it sooner than the driver's wait does.
//
// That wait does more than bring the bytes: it prints what kernels have printed, and leaves the stream idle. So a
// streak starts with a read-back that has used it, and lasts while nothing but recorded work that cannot print is
// ordered with the stream. Any other call first breaks the streak, and lets the driver see that the stream is idle.
#pragma once

#include <atomic>

namespace cudart_lite_impl {

// One lane's, and under its lock but for is_on().
class ReadStreak {
 public:
  bool is_on() const { return is_on_.load(std::memory_order_acquire); }
  // That thread's calls are the read-back's own.
  bool is_read_by(const void* thread) const { return reader_ == thread; }
  bool has_reader() const { return reader_ != nullptr; }

  void begin_read(const void* thread) {
    reader_ = thread;
    is_on_.store(true, std::memory_order_release);
  }
  void end_read(bool has_waited_in_driver) {
    reader_ = nullptr;
    is_driver_behind_ = !has_waited_in_driver && is_on();
  }

  // Whether the host knows that the stream is idle, and the driver may not.
  bool is_driver_behind() const { return is_driver_behind_; }
  void note_stream_is_busy() { is_driver_behind_ = false; }
  void end() {
    is_driver_behind_ = false;
    is_on_.store(false, std::memory_order_release);
  }

 private:
  std::atomic<bool> is_on_{false};
  const void* reader_ = nullptr;
  bool is_driver_behind_ = false;
};

}  // namespace cudart_lite_impl
