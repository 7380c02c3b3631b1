// Built as PTX alone, so that the driver is the first to compile it.
extern "C" __global__ void store(int* out) { asm volatile("st.u32 [%0], undeclared;" ::"l"(out)); }
