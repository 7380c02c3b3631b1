// Code with no kernels and no runtime calls, whose thread calls in before main() and after the library's destructors.
// Run it under a sanitizer too: a library that takes the exit for a dlclose frees what they use.
#include <cuda.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static sem_t has_called, may_go_on;
static size_t heap_at_exit;

static void* work(void* unused) {
  (void)cuStreamQuery(NULL);
  sem_post(&has_called);
  sem_wait(&may_go_on);
  (void)cuStreamQuery(NULL);
  return unused;
}

static pthread_t worker;

__attribute__((destructor)) static void note_heap(void) { heap_at_exit = mallinfo2().uordblks; }

// Of two with one priority, the first that is linked runs last.
__attribute__((destructor(101))) static void finish(void) {
  const int has_freed = mallinfo2().uordblks < heap_at_exit;
  sem_post(&may_go_on);
  pthread_join(worker, NULL);
  if (has_freed) _exit(1);
}

int worker_has_called;

__attribute__((constructor)) static void start(void) {
  sem_init(&has_called, 0, 0);
  sem_init(&may_go_on, 0, 0);
  if (pthread_create(&worker, NULL, work, NULL) != 0) _exit(1);
  sem_wait(&has_called);
  worker_has_called = 1;
}
