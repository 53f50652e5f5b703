// Uses no simulator, and says what it can see of one.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  free(malloc(10));
#ifndef IS_STATIC
  printf("MuJoCo: %d, HELICS: %d\n", !!dlsym(RTLD_DEFAULT, "mj_step"), !!dlsym(dlopen(NULL, RTLD_NOW), "helicsCreateCore"));
  printf("an error: %d, the next puts: %d\n", !!dlerror(), !!dlsym(RTLD_NEXT, "puts"));
#endif
  puts("done");
  return 3;
}
