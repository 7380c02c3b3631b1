// In place of VDPAU's header, which a build must not need: the types that cudaVDPAU.h names.
#pragma once

using VdpDevice = unsigned;
using VdpOutputSurface = unsigned;
using VdpVideoSurface = unsigned;
using VdpGetProcAddress = int(VdpDevice device, unsigned function_id, void** function);
