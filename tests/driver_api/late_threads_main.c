// Runs late_threads.c, which is linked into the program or into a shared library.
extern int worker_has_called;

int main(void) { return worker_has_called ? 0 : 1; }
