#include "../state.cu"
