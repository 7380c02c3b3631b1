#include "solver.h"

#include "terrain.h"

__constant__ Vec3 gravity;
__constant__ Vec3 wind;
__constant__ float drag;

__global__ void fly_particles(Particle* particles) {
  fly(particles[threadIdx.y * kSide + threadIdx.x], {gravity, wind, drag});
}

__global__ void relax_links(Particle* particles, Batch batch) { relax(particles, batch, threadIdx.x, threadIdx.y); }

__global__ void collide_particles(Particle* particles, cudaTextureObject_t terrain) {
  Particle& particle = particles[threadIdx.y * kSide + threadIdx.x];
  const Vec3 at = particle.position * (1 / kTerrainSize);
  const float4 texel = tex2D<float4>(terrain, at.x + 0.5f, at.z + 0.5f);
  collide(particle, {{texel.x, texel.y, texel.z}, texel.w});
}

void set_weather(const Weather& weather) {
  check(cudaMemcpyToSymbol(gravity, &weather.gravity, sizeof gravity));
  check(cudaMemcpyToSymbol(wind, &weather.wind, sizeof wind));
  check(cudaMemcpyToSymbol(drag, &weather.drag, sizeof drag));
}

Cloth::Cloth(const std::vector<float4>& terrain) {
  check(cudaStreamCreate(&stream_));
  check(cudaMalloc(&particles_, kParticles * sizeof(Particle)));
  check(cudaMemcpy(particles_, starting_cloth().data(), kParticles * sizeof(Particle), cudaMemcpyHostToDevice));

  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float4>();
  constexpr size_t kRowBytes = kTerrainSide * sizeof(float4);
  check(cudaMallocArray(&heights_, &format, kTerrainSide, kTerrainSide));
  check(
      cudaMemcpy2DToArray(heights_, 0, 0, terrain.data(), kRowBytes, kRowBytes, kTerrainSide, cudaMemcpyHostToDevice));

  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = heights_;
  cudaTextureDesc sampling = {};
  sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
  sampling.filterMode = cudaFilterModeLinear;
  sampling.normalizedCoords = 1;
  check(cudaCreateTextureObject(&terrain_, &resource, &sampling, nullptr));
}

Cloth::~Cloth() {
  cudaStreamSynchronize(stream_);
  cudaDestroyTextureObject(terrain_);
  cudaFreeArray(heights_);
  cudaFree(particles_);
  cudaStreamDestroy(stream_);
}

void Cloth::step() {
  const dim3 each_particle(kSide, kSide), each_link(kSide, kSide / 2);
  for (int substep = 0; substep < kSubsteps; ++substep) {
    fly_particles<<<1, each_particle, 0, stream_>>>(particles_);
    for (const Batch& batch : kBatches) relax_links<<<1, each_link, 0, stream_>>>(particles_, batch);
    collide_particles<<<1, each_particle, 0, stream_>>>(particles_, terrain_);
  }
  check(cudaGetLastError());
}

Particles Cloth::particles() const {
  Particles result(kParticles);
  check(cudaMemcpyAsync(result.data(), particles_, kParticles * sizeof(Particle), cudaMemcpyDeviceToHost, stream_));
  check(cudaStreamSynchronize(stream_));
  return result;
}
