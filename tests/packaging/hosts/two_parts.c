// Prints the step at which each of two builds of part.cpp failed, or 0.
#include <stdio.h>

int first(void);
int second(void);

int main(void) {
  printf("%d", first());
  printf(" %d\n", second());
}
