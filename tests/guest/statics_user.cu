// A global whose destructor launches another file's kernel, which in one link order has been unregistered by then.
#include <cstdio>

int sum_of_numbers();
int sum_on_device(const int* values);

static struct Late {
  int* values = nullptr;

  Late() {
    const int sevens[6] = {7, 7, 7, 7, 7, 7};
    cudaMalloc(&values, sizeof sevens);
    cudaMemcpy(values, sevens, sizeof sevens, cudaMemcpyHostToDevice);
  }
  ~Late() {
    const int sum = sum_on_device(values);
    printf("late sum %d\n", cudaFree(values) == cudaSuccess ? sum : -1);
  }
} late;

int main() { printf("sum %d\n", sum_of_numbers()); }
