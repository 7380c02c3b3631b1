// What a case may tell framed.cpp, which only NAME.lite links.
#pragma once

[[gnu::weak]] void flush_frames();
[[gnu::weak]] void end_frames();

// Comes before whatever the runtime cannot see: a driver call that touches its work, or polling memory.
inline void before_bypass() {
  if (flush_frames != nullptr) flush_frames();
}

inline void after_case() {
  if (end_frames != nullptr) end_frames();
}
