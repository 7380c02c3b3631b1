#include "library.h"

bool is_valid(const cudart_lite::Scene& scene) { return static_cast<bool>(scene); }

std::function<bool(const cudart_lite::Scene&)> validator() { return is_valid; }
