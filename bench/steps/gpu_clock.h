#pragma once

__device__ inline long long nanoseconds() {
  long long time = 0;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(time));
  return time;
}
