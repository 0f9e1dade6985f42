/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the lists in abi/syscall_formats.h that differ between architectures. */
#ifndef STP_ARCH_SYSCALL_FLAGS_H
#define STP_ARCH_SYSCALL_FLAGS_H

#define STP_OWN_ARCH_PRCTL_OPTIONS "0x1001=SET_GS SET_FS GET_FS GET_GS 0x1011=GET_CPUID SET_CPUID "
#define STP_OWN_MAP_BITS "6=32BIT ABOVE4G "
#define STP_OWN_OPEN_BITS "14=DIRECT LARGEFILE DIRECTORY NOFOLLOW "
#define STP_OWN_PKEY_BITS ""
#define STP_OWN_PRCTL_OPTIONS ""
#define STP_OWN_PROT_BITS ""
#define STP_OWN_PTRACE_REQUESTS                                                                    \
	"12=GETREGS SETREGS GETFPREGS SETFPREGS 30=ARCH_PRCTL 33=SINGLEBLOCK "

#endif
