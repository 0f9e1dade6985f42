/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the lists in abi/syscall_formats.h that differ between architectures. */
#ifndef STP_ARCH_SYSCALL_FLAGS_H
#define STP_ARCH_SYSCALL_FLAGS_H

#define STP_OWN_ARCH_PRCTL_OPTIONS ""
#define STP_OWN_MAP_BITS ""
#define STP_OWN_OPEN_BITS "14=DIRECTORY NOFOLLOW DIRECT LARGEFILE "
#define STP_OWN_PKEY_BITS "2=DISABLE_EXECUTE DISABLE_READ "
#define STP_OWN_PRCTL_OPTIONS                                                                      \
	"50=SVE_SET_VL SVE_GET_VL 54=PAC_RESET_KEYS SET_TAGGED_ADDR_CTRL GET_TAGGED_ADDR_CTRL "    \
	"60=PAC_SET_ENABLED_KEYS PAC_GET_ENABLED_KEYS 63=SME_SET_VL SME_GET_VL "
#define STP_OWN_PROT_BITS "4=BTI MTE "
#define STP_OWN_PTRACE_REQUESTS "33=PEEKMTETAGS POKEMTETAGS "

#endif
