// The hints that a kernel runs with. They change no result here, and are kept so that tests can see them.
#pragma once

#include <cuda.h>

#include <span>
#include <string_view>

#include "simulator/control.h"
#include "simulator/core/module.h"
#include "simulator/core/stream.h"

namespace cudart_lite_impl::sim {

using KernelSettings = cudartLiteSimulatorKernelSettings;

// Each sets the part of `settings` that its source decides. A launch's attributes override the others.
void take_settings(KernelSettings& settings, const Function& function);
void take_settings(KernelSettings& settings, const Stream& stream);
void take_settings(KernelSettings& settings, std::span<const CUlaunchAttribute> attributes);

void note_run(const Function& function, const KernelSettings& settings);
// Of the last kernel that ran with `part` in its name, or null.
const KernelSettings* find_last_run(std::string_view part);

}  // namespace cudart_lite_impl::sim
