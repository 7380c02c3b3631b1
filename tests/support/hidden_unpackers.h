// Stands for a system without libzstd and liblz4 while it lives. Link hidden_unpackers.cpp with --wrap=dlsym.
#pragma once

struct HiddenUnpackers {
  static inline bool are_hidden = false;

  HiddenUnpackers() { are_hidden = true; }
  HiddenUnpackers(const HiddenUnpackers&) = delete;
  HiddenUnpackers& operator=(const HiddenUnpackers&) = delete;
  ~HiddenUnpackers() { are_hidden = false; }
};
