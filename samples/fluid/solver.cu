#include "kernels.cuh"
#include "solver.h"

namespace {

constexpr int kBlock = 128;
constexpr int kParticleBlocks = kParticles / kBlock, kCellBlocks = kCells / kBlock;
static_assert(kParticles % kBlock == 0 && kCells % (2 * kBlock) == 0 && kColumns % 2 == 0);

constexpr int kSweepsPerReading = 6;
constexpr int kMostSweeps = 600;
constexpr float kTolerance = kGravity / 50;

cudaStream_t make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  return stream;
}

}  // namespace

Fluid::Fluid() : stream_(make_stream()), sorter_(stream_) {
  check(cudaMalloc(&tank_, sizeof *tank_));
  check(cudaMemset(tank_, 0, sizeof *tank_));
  check(cudaMemcpy(tank_->particles, starting_water().data(), sizeof tank_->particles, cudaMemcpyHostToDevice));
}

Fluid::~Fluid() {
  cudaStreamSynchronize(stream_);
  cudaFree(tank_);
  cudaStreamDestroy(stream_);
}

int Fluid::step() {
  sort_particles();
  carry_to_grid<<<kCellBlocks, kBlock, 0, stream_>>>(tank_);
  measure_outflow<<<kCellBlocks, kBlock, 0, stream_>>>(tank_);
  const int sweeps = solve_pressure();
  apply_pressure<<<kCellBlocks, kBlock, 0, stream_>>>(tank_);
  move_particles<<<kParticleBlocks, kBlock, 0, stream_>>>(tank_);
  check(cudaGetLastError());
  return sweeps;
}

void Fluid::sort_particles() {
  make_keys<<<kParticleBlocks, kBlock, 0, stream_>>>(tank_);
  sorter_.sort(tank_->keys, kParticles);
  check(cudaMemsetAsync(tank_->ranges, 0, sizeof tank_->ranges, stream_));
  fill_cells<<<kParticleBlocks, kBlock, 0, stream_>>>(tank_);
}

// Starts from the last step's pressure.
int Fluid::solve_pressure() {
  for (int sweeps = 1; sweeps <= kMostSweeps; ++sweeps) {
    for (int colour : {0, 1}) relax_pressure<<<kCellBlocks / 2, kBlock, 0, stream_>>>(tank_, colour);
    if (sweeps % kSweepsPerReading == 0 && read_residual() < kTolerance) return sweeps;
  }
  throw std::runtime_error("the pressure does not converge");
}

float Fluid::read_residual() {
  float residual = 0;
  check(cudaMemsetAsync(&tank_->residual, 0, sizeof residual, stream_));
  find_residual<<<kCellBlocks, kBlock, 0, stream_>>>(tank_);
  check(cudaMemcpyAsync(&residual, &tank_->residual, sizeof residual, cudaMemcpyDeviceToHost, stream_));
  check(cudaStreamSynchronize(stream_));
  return residual;
}

Particles Fluid::particles() const {
  Particles result(kParticles);
  check(cudaMemcpyAsync(result.data(), tank_->particles, sizeof tank_->particles, cudaMemcpyDeviceToHost, stream_));
  check(cudaStreamSynchronize(stream_));
  return result;
}
