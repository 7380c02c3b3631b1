// A program that suits either runtime.
int cudaGetDeviceCount(int* count);

int main(void) {
  int count = 0;
  return cudaGetDeviceCount(&count) != 0 || count < 1;
}
