// Loads a plug-in twice. It is built with no runtime of its own.
#include <cstdio>
#include <dlfcn.h>

int main(int, char **arguments)
{
    for (int round = 0; round < 2; round++) {
        void *plugin = dlopen(arguments[1], RTLD_NOW);
        printf("%d\n", ((int (*)())dlsym(plugin, "free_twice"))());
        dlclose(plugin);
    }
}
