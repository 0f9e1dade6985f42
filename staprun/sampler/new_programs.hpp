// Stands between the program and those that it starts. Each inherits the true signal mask, gets the library only if it
// can bear it, and is announced to staprun. All of this may run in a child of vfork, or in a signal handler.
#pragma once

namespace spile::sampler {

/// Does what those could not.
void prepare_for_new_programs();
/// As execve().
int execute(const char* path, char* const* arguments, char* const* environment);

}  // namespace spile::sampler
