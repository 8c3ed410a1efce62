#include "check/status.h"

#include "base/number.h"

#include <cuda.h>
#include <driver_types.h>
#include <string.h>

struct words {
    int status;
    const char *text;
};

#define X(status) {status, #status},
static const struct words driver_names[] = {
#include "generated/driver_statuses.inc"
};
static const struct words runtime_names[] = {
#include "generated/runtime_statuses.inc"
};
#undef X

static const struct words descriptions[] = {
    {cudaErrorInvalidValue, "an argument is out of range"},
    {cudaErrorMemoryAllocation, "there is not enough memory"},
    {cudaErrorInitializationError, "CUDA has not been initialised"},
    {cudaErrorInvalidConfiguration, "the device cannot run a launch of that shape"},
    {cudaErrorInvalidPitchValue, "a pitch is out of range"},
    {cudaErrorInvalidSymbol, "that is not a device variable"},
    {cudaErrorInvalidMemcpyDirection, "that is not a direction for this copy"},
    {cudaErrorInvalidDeviceFunction, "that is not a kernel"},
    {cudaErrorNoDevice, "there is no CUDA device"},
    {cudaErrorInvalidDevice, "there is no device with that number"},
    {cudaErrorInvalidKernelImage, "the image is not valid device code"},
    {cudaErrorDeviceUninitialized, "this thread has no valid context"},
    {cudaErrorNoKernelImageForDevice, "the image has no code for this device"},
    {cudaErrorUnsupportedLimit, "this device has no such limit"},
    {cudaErrorInvalidPtx, "the PTX does not compile"},
    {cudaErrorUnsupportedPtxVersion, "the PTX is newer than the driver"},
    {cudaErrorFileNotFound, "the file does not exist"},
    {cudaErrorInvalidResourceHandle, "a handle is not valid for this call"},
    {cudaErrorIllegalState, "the object is not in a state that allows this call"},
    {cudaErrorSymbolNotFound, "nothing has that name"},
    {cudaErrorNotReady, "the work has not finished"},
    {cudaErrorIllegalAddress, "a kernel used an address that it may not"},
    {cudaErrorLaunchOutOfResources, "the launch needs more than a multiprocessor has"},
    {cudaErrorLaunchTimeout, "a kernel outlasted the display's watchdog"},
    {cudaErrorPeerAccessAlreadyEnabled, "peer access is on already"},
    {cudaErrorPeerAccessNotEnabled, "peer access is off"},
    {cudaErrorContextIsDestroyed, "the context has been destroyed"},
    {cudaErrorAssert, "an assertion failed in a kernel"},
    {cudaErrorHostMemoryAlreadyRegistered, "that memory is registered already"},
    {cudaErrorHostMemoryNotRegistered, "that memory is not registered"},
    {cudaErrorHardwareStackError, "a kernel overran its call stack"},
    {cudaErrorIllegalInstruction, "a kernel ran an illegal instruction"},
    {cudaErrorMisalignedAddress, "a kernel used a misaligned address"},
    {cudaErrorInvalidAddressSpace, "a kernel used an address in the wrong memory space"},
    {cudaErrorInvalidPc, "a kernel jumped outside its code"},
    {cudaErrorLaunchFailure, "a kernel failed"},
    {cudaErrorNotPermitted, "the call is not permitted here"},
    {cudaErrorNotSupported, "this device does not support the call"},
    {cudaErrorStreamCaptureUnsupported, "the call is not permitted while a stream is being captured"},
    {cudaErrorStreamCaptureInvalidated, "an earlier error spoiled the capture"},
    {cudaErrorStreamCaptureMerge, "it would join two separate captures"},
    {cudaErrorStreamCaptureUnmatched, "the capture did not begin in this stream"},
    {cudaErrorStreamCaptureUnjoined, "a stream that the capture forked was never joined"},
    {cudaErrorStreamCaptureIsolation, "it would make captured work depend on work outside the capture"},
    {cudaErrorStreamCaptureImplicit, "the default stream would wait for a stream that is being captured"},
    {cudaErrorCapturedEvent, "the event was last recorded in a capture"},
};

static const char *look_up(const struct words *table, size_t count, int status)
{
    for (size_t i = 0; i < count; i++)
        if (table[i].status == status)
            return table[i].text;
    return NULL;
}

const char *status_name(int status, const char *call)
{
    if (call && strstr(call, "cuda"))
        return look_up(runtime_names, COUNT_OF(runtime_names), status);
    return look_up(driver_names, COUNT_OF(driver_names), status);
}

const char *status_description(int status)
{
    return look_up(descriptions, COUNT_OF(descriptions), status);
}

bool status_ends_context(int status)
{
    return status == CUDA_ERROR_ILLEGAL_ADDRESS || status == CUDA_ERROR_LAUNCH_TIMEOUT ||
           status == CUDA_ERROR_ASSERT ||
           (status >= CUDA_ERROR_HARDWARE_STACK_ERROR && status <= CUDA_ERROR_LAUNCH_FAILED);
}
