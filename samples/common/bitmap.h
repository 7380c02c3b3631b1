// Writes the samples' pictures.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <string>

#include "vec3.h"

// Writes a BMP file of colour(x, y), in linear RGB with y counted from the bottom. Each pixel is the mean of four
// samples, so x and y run to twice the size. Throws std::runtime_error if it cannot.
template <class Colour>
void write_bitmap(const char* path, uint32_t width, uint32_t height, Colour colour) {
  const uint32_t padding = width % 4, bytes = (3 * width + padding) * height;
  const uint32_t header[] = {54 + bytes, 0, 54, 40, width, height, 1 | 24 << 16, 0, bytes, 0, 0, 0, 0};
  std::ofstream file(path, std::ios::binary);
  file.write("BM", 2).write(reinterpret_cast<const char*>(header), sizeof header);
  for (uint32_t y = 0; y < 2 * height; y += 2) {
    for (uint32_t x = 0; x < 2 * width; x += 2) {
      const Vec3 mean = (colour(x, y) + colour(x + 1, y) + colour(x, y + 1) + colour(x + 1, y + 1)) * 0.25f;
      for (float channel : {mean.z, mean.y, mean.x}) {
        file.put(char(std::lround(255 * std::pow(std::min(channel, 1.f), 1 / 2.2f))));
      }
    }
    file.write("\0\0", padding);
  }
  if (!file.flush()) throw std::runtime_error(std::string("cannot write ") + path);
}
