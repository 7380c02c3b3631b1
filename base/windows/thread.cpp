// A thread needs the loader's lock to start and to end, so FreeLibrary, which holds that lock, cannot wait for one. It
// can wait for a pool's work to return, or cancel work that has not begun. So this is the one piece of work of its own
// pool.
#include "base/thread.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/compiler.h"
#include "base/os.h"
#include "base/pause.h"
#include "base/windows/win32.h"

namespace cudart_lite_impl::os {
namespace {

// Its waits are in steps of half a millisecond, and not of the system's tick. It needs Windows 10 of 2018.
HANDLE create_fine_timer() {
  constexpr DWORD kHighResolution = 2;
  HANDLE timer = CreateWaitableTimerExW(nullptr, nullptr, kHighResolution, TIMER_ALL_ACCESS);
  return timer != nullptr ? timer : CreateWaitableTimerExW(nullptr, nullptr, 0, TIMER_ALL_ACCESS);
}

// Looked up as the module loads, since later that could wait for the loader's lock.
HRESULT (*describe_thread)(HANDLE, const wchar_t*) = nullptr;

void name_this_thread(const char* name) {
  wchar_t wide[16] = {};
  std::copy_n(name, strlen(name), wide);
  if (describe_thread != nullptr) describe_thread(GetCurrentThread(), wide);
}

void find_thread_functions() {
  describe_thread = system_function<HRESULT(HANDLE, const wchar_t*)>(L"kernel32.dll", "SetThreadDescription");
}

}  // namespace

RUN_BEFORE_CONSTRUCTORS(find_thread_functions)

void pause_briefly(std::chrono::microseconds time) {
  LARGE_INTEGER due;
  due.QuadPart = -10 * time.count();
  HANDLE timer = create_fine_timer();
  if (timer == nullptr) return Sleep(1);
  if (SetWaitableTimer(timer, &due, 0, nullptr, nullptr, FALSE)) WaitForSingleObject(timer, INFINITE);
  CloseHandle(timer);
}

// A new thread has all the cores of the process, and the system raises one that has waited for long.
bool would_starve_a_new_thread() { return false; }

void Thread::CloseHandle::operator()(void* handle) const { ::CloseHandle(handle); }

Thread::Thread() : wakes_(CreateEventW(nullptr, FALSE, FALSE, nullptr)), timer_(create_fine_timer()) {}

bool Thread::start(const char* name, void (*run)()) {
  const auto enter = [](PTP_CALLBACK_INSTANCE, void* self, PTP_WORK) {
    const Thread& thread = *static_cast<Thread*>(self);
    name_this_thread(thread.name_);
    thread.run_();
    // It now idles in the pool, and runs nothing of ours.
    name_this_thread("");
  };
  name_ = name;
  run_ = run;
  if (wakes_ == nullptr || timer_ == nullptr) return false;
  PTP_POOL pool = CreateThreadpool(nullptr);
  if (pool == nullptr) return false;
  TP_CALLBACK_ENVIRON in_pool{};
  in_pool.Version = 1;
  in_pool.Pool = pool;
  PTP_WORK work = SetThreadpoolThreadMinimum(pool, 1) ? CreateThreadpoolWork(enter, this, &in_pool) : nullptr;
  if (work == nullptr) {
    CloseThreadpool(pool);
    return false;
  }
  pool_ = pool;
  work_ = work;
  SubmitThreadpoolWork(work);
  return true;
}

void Thread::join() {
  const auto work = static_cast<PTP_WORK>(std::exchange(work_, nullptr));
  if (work == nullptr) return;
  WaitForThreadpoolWorkCallbacks(work, /*fCancelPendingCallbacks=*/TRUE);
  CloseThreadpoolWork(work);
  // The exit ends the pool's thread anyway, and under Wine 8 it can hang or crash if that is already ending.
  if (!process_is_exiting()) CloseThreadpool(static_cast<PTP_POOL>(pool_));
}

void Thread::sleep_until_woken() { WaitForSingleObject(wakes_.get(), INFINITE); }

void Thread::sleep_unless_woken(std::chrono::nanoseconds longest) {
  // In steps of 100 ns, and negative for a time from now.
  LARGE_INTEGER due;
  due.QuadPart = -std::max<LONGLONG>(longest.count() / 100, 1);
  SetWaitableTimer(timer_.get(), &due, 0, nullptr, nullptr, FALSE);
  const HANDLE either[] = {wakes_.get(), timer_.get()};
  WaitForMultipleObjects(2, either, FALSE, INFINITE);
}

void Thread::wake() { SetEvent(wakes_.get()); }

void Thread::nap(std::chrono::nanoseconds time) { sleep_unless_woken(time); }

}  // namespace cudart_lite_impl::os
