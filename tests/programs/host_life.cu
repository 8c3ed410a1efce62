// A process's life around CUDA: signal handlers, forks, descriptors and exit. The argument picks one.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

// A name like the runtime's, which must be left alone.
extern "C" __attribute__((noinline)) int cudaCheckAnswer()
{
    return puts("own function");
}

static struct Global {
    int *data;
    ~Global()
    {
        cudaFree(data);
    }
} global;

static void leave(int)
{
    _exit(write(1, "handled\n", 8));
}

int main(int, char **arguments)
{
    std::string mode = arguments[1];
    if (mode == "handler")
        signal(SIGSEGV, leave);
    cudaMalloc(&global.data, 64);

    if (mode == "handler")
        *global.data = 1; // the host's write
    if (mode == "crash")
        *(volatile int *)arguments[2] = 1;
    if (mode == "kill")
        raise(SIGSEGV);
    if (mode == "own-function")
        cudaCheckAnswer();
    if (mode == "closed-descriptors") {
        for (int descriptor = 3; descriptor < 1024; descriptor++)
            close(descriptor);
        cudaFree(global.data + 1);
    }
    if (mode == "fork" || mode == "exec") {
        if (!fork()) {
            if (mode == "exec")
                execl(arguments[0], arguments[0], "closed-descriptors", nullptr);
            global.data = nullptr;
            _exit(0);
        }
        wait(nullptr);
    }
    if (mode == "fork-and-exit") {
        if (!fork())
            exit(0);
        wait(nullptr);
    }
    if (mode == "use-after-fork") {
        void *more;
        if (!fork())
            _exit(cudaMalloc(&more, 8));
        int status;
        wait(&status);
        printf("%s\n", cudaGetErrorName((cudaError_t)WEXITSTATUS(status)));
    }
    for (int i = 0; i < 3 && mode.find("leak") == 0; i++) {
        void *lost;
        cudaMalloc(&lost, 100);
    }
    if (mode == "leak-and-reset") {
        global.data = nullptr;
        cudaDeviceReset();
    }
}
