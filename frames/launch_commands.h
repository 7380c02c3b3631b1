// Which launches a frame may record, and as what.
// A frame must refuse an impossible launch at the call, with the driver's code. So it records only launches within what
// the driver has already accepted for that kernel. Any other goes to the driver, and widens that if it succeeds.
#pragma once

#include "frames/piece.h"
#include "launch/launch.h"

namespace cudart_lite_impl {

// One launch of a known kernel, as a frame sees it.
class LaunchCommand {
 public:
  LaunchCommand(const Launch& launch, KernelRecord& kernel);

  // If not, no frame records it, however often the driver accepts it.
  bool has_recordable_attributes() const { return has_recordable_attributes_; }
  bool is_proven() const;
  // Call it once the driver has accepted the launch.
  void prove() const;
  // It must be proven. Either adds it whole or throws.
  void add_to(Piece& piece) const;

 private:
  bool take_attribute(const CUlaunchAttribute& attribute);
  bool has_all_arguments() const;
  bool is_within_proven_limits() const;
  bool is_proven_exactly() const;
  void widen_proven_limits() const;
  uint64_t exact_hash() const;

  const Launch& launch_;
  KernelRecord& kernel_;
  uint64_t identity_;
  const uint64_t stamp_;  // changes with anything that can narrow what the driver accepts
  bool has_recordable_attributes_ = true;
  boost::container::small_vector<CUlaunchAttribute, 4> attributes_;  // with their unused bytes zeroed
};

}  // namespace cudart_lite_impl
