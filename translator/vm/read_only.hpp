// Takes away a process's means of changing this machine's files. For a child that is about to exec.
#pragma once

namespace spile::vm {

/// Moves to a mount namespace in which every mount is read-only. A user who is not root becomes the root of a user
/// namespace, with no more access than before. Throws if that user cannot; root makes do without the namespace,
/// which containers often deny it.
void enter_read_only_view();

/// Makes the system calls that create, change or remove files fail with EROFS, for good. Throws if it cannot.
void forbid_file_changes();

}  // namespace spile::vm
