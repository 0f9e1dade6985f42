// SPDX-License-Identifier: GPL-2.0
/* The calls that do many things. The registers that an operation does not use hold leftovers. */
#include <linux/bits.h>
#include <linux/fcntl.h>
#include <linux/keyctl.h>
#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/ptrace.h>
#include <uapi/linux/futex.h>

#include "syscall.h"

#define FIRST(count) (BIT(count) - 1)
#define ALL FIRST(STP_SYSCALL_ARGUMENTS)

static unsigned int used_by_futex(u32 operation)
{
	const unsigned int timeout = BIT(3), bitset = BIT(5), lock_pi2 = 13;

	switch (operation & FUTEX_CMD_MASK) {
	case FUTEX_UNLOCK_PI:
	case FUTEX_TRYLOCK_PI:
		return FIRST(2);
	case FUTEX_LOCK_PI:
		return FIRST(2) | timeout;
	case FUTEX_WAKE:
	case FUTEX_FD:
		return FIRST(3);
	case FUTEX_WAKE_BITSET:
		return FIRST(3) | bitset;
	case FUTEX_WAIT:
		return FIRST(4);
	case FUTEX_WAIT_BITSET:
		return FIRST(4) | bitset;
	case FUTEX_REQUEUE:
	case FUTEX_WAIT_REQUEUE_PI:
		return FIRST(5);
	default:
		return (operation & FUTEX_CMD_MASK) == lock_pi2 ? FIRST(2) | timeout : ALL;
	}
}

static unsigned int used_by_prctl(u32 option)
{
	switch (option) {
	case PR_GET_DUMPABLE:
	case PR_GET_KEEPCAPS:
	case PR_GET_TIMING:
	case PR_GET_SECCOMP:
	case PR_GET_SECUREBITS:
	case PR_GET_TIMERSLACK:
		return FIRST(1);
	case PR_SET_PDEATHSIG:
	case PR_GET_PDEATHSIG:
	case PR_SET_DUMPABLE:
	case PR_SET_KEEPCAPS:
	case PR_SET_TIMING:
	case PR_SET_NAME:
	case PR_GET_NAME:
	case PR_CAPBSET_READ:
	case PR_CAPBSET_DROP:
	case PR_GET_TSC:
	case PR_SET_TSC:
	case PR_SET_SECUREBITS:
	case PR_SET_TIMERSLACK:
	case PR_SET_CHILD_SUBREAPER:
	case PR_GET_CHILD_SUBREAPER:
	case PR_GET_TID_ADDRESS:
	case PR_SET_PTRACER:
		return FIRST(2);
	case PR_SET_SECCOMP:
		return FIRST(3);
	default: /* Newer options insist that the rest be 0. */
		return ALL;
	}
}

static unsigned int used_by_keyctl(u32 option)
{
	switch (option) {
	case KEYCTL_SESSION_TO_PARENT:
		return FIRST(1);
	case KEYCTL_JOIN_SESSION_KEYRING:
	case KEYCTL_REVOKE:
	case KEYCTL_CLEAR:
	case KEYCTL_SET_REQKEY_KEYRING:
	case KEYCTL_ASSUME_AUTHORITY:
	case KEYCTL_INVALIDATE:
		return FIRST(2);
	case KEYCTL_GET_KEYRING_ID:
	case KEYCTL_SETPERM:
	case KEYCTL_LINK:
	case KEYCTL_UNLINK:
	case KEYCTL_SET_TIMEOUT:
	case KEYCTL_GET_PERSISTENT:
		return FIRST(3);
	case KEYCTL_UPDATE:
	case KEYCTL_CHOWN:
	case KEYCTL_DESCRIBE:
	case KEYCTL_READ:
	case KEYCTL_NEGATE:
	case KEYCTL_GET_SECURITY:
		return FIRST(4);
	default:
		return ALL;
	}
}

static unsigned int used_by_ptrace(u32 request)
{
	/* PTRACE_GETREGS and the next three, which not every architecture defines. */
	enum {
		GET_REGISTERS = 12,
		SET_FLOATING_REGISTERS = 15
	};
	const unsigned int data = BIT(3);

	switch (request) {
	case PTRACE_TRACEME:
		return FIRST(1);
	case PTRACE_KILL:
	case PTRACE_ATTACH:
	case PTRACE_INTERRUPT:
	case PTRACE_LISTEN:
		return FIRST(2);
	case PTRACE_CONT:
	case PTRACE_SINGLESTEP:
	case PTRACE_SYSCALL:
	case PTRACE_DETACH:
	case GET_REGISTERS ... SET_FLOATING_REGISTERS:
	case PTRACE_SETOPTIONS:
	case PTRACE_GETEVENTMSG:
	case PTRACE_GETSIGINFO:
	case PTRACE_SETSIGINFO:
		return FIRST(2) | data;
	default:
		return ALL;
	}
}

static unsigned int used_by_fcntl(u32 command)
{
	switch (command) {
	case F_GETFD:
	case F_GETFL:
	case F_GETOWN:
	case F_GETSIG:
	case F_GETLEASE:
	case F_GETPIPE_SZ:
	case F_GET_SEALS:
		return FIRST(2);
	default:
		return ALL;
	}
}

unsigned int stp_arguments_used(enum stp_syscall_format format, const u64 *argument)
{
	switch (format) {
	case STP_ARG_futex:
		return used_by_futex(*argument);
	case STP_ARG_prctl:
		return used_by_prctl(*argument);
	case STP_ARG_keyctl:
		return used_by_keyctl(*argument);
	case STP_ARG_ptrace:
		return used_by_ptrace(*argument);
	case STP_ARG_fcntl:
		return used_by_fcntl(*argument);
	case STP_ARG_mremap:
		return *argument & MREMAP_FIXED ? ALL : FIRST(4);
	case STP_ARG_membarrier: /* Its only flag asks for one CPU. */
		return (u32)argument[1] ? ALL : FIRST(2);
	default:
		return ALL;
	}
}
