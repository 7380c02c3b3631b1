#include "scene/own_stream.h"

#include <algorithm>
#include <set>

#include "base/exceptions.h"
#include "base/global.h"
#include "base/log.h"
#include "driver/captures.h"
#include "driver/touch_stream.h"

namespace cudart_lite_impl {
namespace {

// Its address stands for the thread.
constinit thread_local char this_borrower = 0;
// Stands for all that have ended. A later thread may get their addresses.
constexpr char kEndedBorrower = 0;

// So that the end of a stream costs nothing for the other scenes.
struct KnownStreams {
  using Key = std::pair<uintptr_t, cudartLiteScene_t>;
  static Key key_of(CUstream stream, cudartLiteScene_t scene) { return {reinterpret_cast<uintptr_t>(stream), scene}; }

  std::mutex mutex;
  std::set<Key> all;

  void add(CUstream stream, cudartLiteScene_t scene) {
    const std::lock_guard lock(mutex);
    all.insert(key_of(stream, scene));
  }
  void remove(CUstream stream, cudartLiteScene_t scene) {
    const std::lock_guard lock(mutex);
    all.erase(key_of(stream, scene));
  }
  void release() { all.clear(); }
};

void destroy_own_stream(CUstream stream) {
  if (stream == nullptr) return;
  forget_capture_of(stream);
  clean_up("destroying a scene's stream", [&] { return cu::StreamDestroy.unordered(stream); });
}

}  // namespace

cudartLiteScene_t next_scene_knowing(CUstream stream, cudartLiteScene_t previous) {
  if (!own_streams_are_used.load(std::memory_order_relaxed)) return nullptr;
  KnownStreams& known = global<KnownStreams>();
  const KnownStreams::Key key = KnownStreams::key_of(stream, previous);
  const std::lock_guard lock(known.mutex);
  const auto next = known.all.upper_bound(key);
  return next != known.all.end() && next->first == key.first ? next->second : nullptr;
}

cudaError_t OwnStream::make_known(CUstream stream) try {
  if (is_default_stream(stream) || known_.contains(stream)) return cudaSuccess;
  if (known_.size() == known_.capacity()) known_.reserve(2 * known_.size() + 1);
  global<KnownStreams>().add(stream, scene_);
  known_.insert(stream);
  return cudaSuccess;
} catch (...) {
  return fail_from_exception();
}

OwnStream::~OwnStream() {
  for (CUstream stream : known_) global<KnownStreams>().remove(stream, scene_);
  if (event_ == nullptr || !context_.is_alive()) return;
  for (CUstream stream : {get(), stand_ins_[0].stream, stand_ins_[1].stream}) destroy_own_stream(stream);
  clean_up("destroying a scene's event", [&] { return cu::EventDestroy(event_); });
}

cudaError_t OwnStream::open_in(const ContextRef& context) {
  TRY(prepare_touches(context));
  const std::lock_guard lock(mutex_);
  if (is_open_in(context.id)) return cudaSuccess;
  CUstream stream = nullptr;
  CUevent event = nullptr;
  TRY(cu::StreamCreate(&stream, CU_STREAM_DEFAULT));
  cudaError_t error = make_known(stream);
  if (error == cudaSuccess) error = cu::EventCreate(&event, CU_EVENT_DISABLE_TIMING);
  if (error != cudaSuccess) {
    destroy_own_stream(stream);
    return error;
  }
  own_streams_are_used = true;
  others_.clear();
  stand_ins_ = {};
  event_ = event;
  context_ = context;
  zero_ = stream;
  context_id_ = context.id;
  return cudaSuccess;
}

ContextRef OwnStream::context() {
  const std::lock_guard lock(mutex_);
  return context_;
}

OwnStream::Other* OwnStream::find(CUstream stream) {
  for (Other& other : others_) {
    if (other.stream == stream && (other.borrower == nullptr || other.borrower == &this_borrower)) return &other;
  }
  return nullptr;
}

// Leaves `other` null if the work does not run in this context. Asking a stream under
// capture for its flags would invalidate the capture.
cudaError_t OwnStream::borrow(CUstream stream, Other*& other) {
  unsigned flags = 0;
  if (is_captured(stream) || other_context_of(stream) != nullptr) return cudaSuccess;
  TRY(cu::StreamGetFlags(stream, &flags));
  TRY(make_known(stream));
  const bool is_blocking = stream == CU_STREAM_PER_THREAD || (flags & CU_STREAM_NON_BLOCKING) == 0;
  has_had_others_ = true;
  other = &others_.emplace_back(Other{stream, &this_borrower, is_blocking});
  return cudaSuccess;
}

cudaError_t OwnStream::adopt(CUstream stream, unsigned flags) try {
  const std::lock_guard lock(mutex_);
  TRY(make_known(stream));
  has_had_others_ = true;
  others_.push_back({stream, nullptr, (flags & CU_STREAM_NON_BLOCKING) == 0});
  return cudaSuccess;
} catch (...) {
  return fail_from_exception();
}

// Another thread's per-thread stream has no name here, but the legacy stream waits for it.
CUstream OwnStream::end_of(const Other& other) {
  return other.stream == CU_STREAM_PER_THREAD && other.borrower != &this_borrower ? CU_STREAM_LEGACY : other.stream;
}

// What is captured does not run now, and an event would draw stream 0 into the capture.
template <class Visit>
cudaError_t OwnStream::visit_those_ahead(Visit visit) {
  for (Other& other : others_) {
    if (other.is_ahead && !is_captured(end_of(other))) TRY(visit(other));
  }
  return stand_ins_[1].is_ahead ? visit(stand_ins_[1]) : cudaSuccess;
}

cudaError_t OwnStream::order(CUstream first, CUstream then) {
  TRY(cu::EventRecord(event_, first));
  return cu::StreamWaitEvent(then, event_, 0);
}

cudaError_t OwnStream::begin_work(CUstream stream) {
  CUstream zero = get();
  if (stream == zero && legacy_is_ahead()) TRY(follow_legacy_stream());
  if (stream == CU_STREAM_LEGACY || (stream == zero && !has_had_others_)) return cudaSuccess;
  const std::lock_guard lock(mutex_);
  if (stream == zero) {
    return visit_those_ahead([&](Other& other) {
      if (is_captured(zero)) return cudaSuccess;
      TRY(order(end_of(other), zero));
      other.is_ahead = false;
      return cudaSuccess;
    });
  }
  Other* other = find(stream);
  if (other == nullptr) TRY(borrow(stream, other));
  if (other == nullptr) return cudaSuccess;
  if (other->is_blocking && other->is_behind && !is_captured(stream) && !is_captured(zero)) {
    TRY(order(zero, stream));
    other->is_behind = false;
  }
  ++other->calls;
  return cudaSuccess;
}

// Noted only now: another thread may have made the order between the call's beginning and its work.
void OwnStream::end_work(CUstream stream) noexcept {
  if (stream == CU_STREAM_LEGACY) {
    ++legacy_calls_;
    return;
  }
  if (!has_had_others_) return;
  const std::lock_guard lock(mutex_);
  if (stream == get()) {
    for (Other& other : others_) other.is_behind = true;
  } else if (Other* other = find(stream)) {
    other->is_ahead = other->is_blocking;
    other->calls = std::max(other->calls - 1, 0);
  }
}

cudaError_t OwnStream::follow_legacy_stream() {
  if (is_captured(get())) return cudaSuccess;
  const uint64_t calls = legacy_calls_;
  TRY(touch_stream(get()));
  followed_legacy_calls_ = calls;
  return cudaSuccess;
}

// It adds no waits, which would make an idle stream look busy.
cudaError_t OwnStream::query(CUstream stream) {
  // To code that is compiled for the per-thread stream, the two are one.
  if (stream == CU_STREAM_PER_THREAD && !is_captured(get())) TRY(cu::StreamQuery(get()));
  if (stream == get()) {
    if (legacy_is_ahead()) TRY(follow_legacy_stream());
    const std::lock_guard lock(mutex_);
    TRY(visit_those_ahead([](const Other& other) { return cu::StreamQuery(end_of(other)); }));
  }
  return cu::StreamQuery(stream);
}

cudaError_t OwnStream::wait_for(CUstream stream) {
  if (stream == CU_STREAM_PER_THREAD && !is_captured(get())) TRY(cu::StreamSynchronize(get()));
  if (stream == get()) {
    TRY(follow_legacy_stream());
    TRY(begin_work(stream));
  }
  const uint64_t calls = legacy_calls_;
  TRY(cu::StreamSynchronize(stream));
  if (stream == CU_STREAM_LEGACY) followed_legacy_calls_ = calls;
  return cudaSuccess;
}

cudaError_t OwnStream::open_stand_in(bool is_blocking, Other*& stand_in) {
  stand_in = &stand_ins_[is_blocking ? 1 : 0];
  return stand_in->stream != nullptr ? cudaSuccess : cu::StreamCreate(&stand_in->stream, CU_STREAM_NON_BLOCKING);
}

// If stream 0 waited for it at once, blocking streams would wait for each other through that.
cudaError_t OwnStream::leave_to_stand_in(const Other& other) {
  ScopedContext scope;
  Other* stand_in = nullptr;
  TRY(scope.enter_if_alive(context_));
  if (is_captured(end_of(other))) return cudaErrorStreamCaptureUnsupported;
  TRY(open_stand_in(other.is_ahead, stand_in));
  TRY(order(end_of(other), stand_in->stream));
  stand_in->is_ahead = other.is_ahead;
  return cudaSuccess;
}

// The work that they hold stays the scene's.
template <class Wanted>
cudaError_t OwnStream::drop_others(Wanted wanted) {
  for (size_t i = others_.size(); i-- != 0;) {
    if (!wanted(others_[i])) continue;
    const cudaError_t error = leave_to_stand_in(others_[i]);
    if (error != cudaErrorStreamCaptureUnsupported && !is_beyond_cleanup(error)) TRY(error);
    others_.erase(others_.begin() + static_cast<ptrdiff_t>(i));
  }
  return cudaSuccess;
}

// After a failure they stay, and the next call that needs their work tries again.
void OwnStream::give_back_borrowed() try {
  if (legacy_is_ahead()) {
    ScopedContext scope;
    if (scope.enter_if_alive(context()) == cudaSuccess) (void)follow_legacy_stream();
  }
  if (!has_had_others_) return;
  const std::lock_guard lock(mutex_);
  (void)drop_others([](const Other& other) { return other.borrower == &this_borrower; });
} catch (...) {
  dismiss_exception();
}

cudaError_t OwnStream::forget(CUstream stream) {
  const std::lock_guard lock(mutex_);
  TRY(drop_others([&](const Other& other) { return other.stream == stream; }));
  if (known_.erase(stream) != 0) global<KnownStreams>().remove(stream, scene_);
  return cudaSuccess;
}

// One entry does for all such streams, since the legacy stream stands for them.
void OwnStream::disown_per_thread_stream() {
  if (!has_had_others_) return;
  const std::lock_guard lock(mutex_);
  Other* const own = find(CU_STREAM_PER_THREAD);
  if (own == nullptr) return;
  const auto earlier = std::ranges::find(others_, static_cast<const void*>(&kEndedBorrower), &Other::borrower);
  if (earlier == others_.end()) {
    own->borrower = &kEndedBorrower;
  } else {
    earlier->is_ahead |= own->is_ahead;
    others_.erase(others_.begin() + (own - others_.data()));
  }
}

cudaError_t OwnStream::mark_work_before_capture(CUstream stream) {
  if (!has_had_others_) return cudaSuccess;
  const std::lock_guard lock(mutex_);
  const Other* const other = find(stream);
  return other == nullptr || is_captured(stream) ? cudaSuccess : leave_to_stand_in(*other);
}

// Makes one stream of ours wait for them all, since the others may be destroyed once the lock is gone.
cudaError_t OwnStream::gather_all(CUstream& last) {
  const std::lock_guard lock(mutex_);
  const auto is_being_captured = [](const Other& other) { return is_captured(end_of(other)); };
  if (is_captured(get()) || std::ranges::any_of(others_, is_being_captured))
    return fail(cudaErrorStreamCaptureUnsupported, "one of the scene's streams is being captured");
  last = get();
  TRY(follow_legacy_stream());
  if (!has_had_others_) return cudaSuccess;
  // This also ends the loans that threads could not give back.
  TRY(drop_others([](const Other& other) { return other.borrower != nullptr && other.calls == 0; }));
  Other* all = nullptr;
  TRY(open_stand_in(/*is_blocking=*/false, all));
  last = all->stream;
  for (const Other& other : others_) TRY(order(end_of(other), last));
  if (stand_ins_[1].is_ahead) TRY(order(stand_ins_[1].stream, last));
  return order(get(), last);
}

cudaError_t OwnStream::wait_for_all() {
  CUstream last = nullptr;
  TRY(gather_all(last));
  return cu::StreamSynchronize(last);
}

}  // namespace cudart_lite_impl
