#include "app/cli/commands.h"
#include "app/cli/interruption.h"
#include "app/engine/local_engine.h"
#include "app/engine/server.h"
#include "gpu/cuda_backend.h"

#include <csignal>
#include <unistd.h>

namespace tl::cli {

ExitCode runServe(DeviceChoice device)
{
    // The output may be one: srun --unbuffered gives it a terminal that alters nothing.
    if (::isatty(STDIN_FILENO) != 0)
        throw Error("serve talks to a window through pipes, and has a terminal instead; launch it without -t");
    // When the window goes, an export under way must still get to clear up.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGHUP, SIG_IGN);
    const Interruption interruption;

    wire::Link link{wire::Pipe(io::Descriptor(::dup(STDIN_FILENO))), wire::Pipe(io::Descriptor(::dup(STDOUT_FILENO)))};
    ::dup2(STDERR_FILENO, STDOUT_FILENO); // What a library prints would otherwise land among the frames.
    LocalEngine engine(device, gpu::startCudaDevice);
    serve(engine, std::move(link), interruption.token());
    return Success;
}

} // namespace tl::cli
