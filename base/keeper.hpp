// The process between a parent and its child. The kernel can end a child with its parent, but not
// what the child has started: a compiler's passes, or a variant's pool of processes.
#pragma once

#include <sys/types.h>

namespace assay {

// In a process that has just been forked from `parent`. Forks again, and returns in that child
// alone, which has a process group of its own. The keeper writes two ints to `report`: the child's
// id, and later its status as waitpid() gives it. By then nothing that the child started is left,
// but for the daemons of one that succeeded, such as a compiler's cache server.
void fork_under_keeper(pid_t parent, int report);

}  // namespace assay
