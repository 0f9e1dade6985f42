/* SPDX-License-Identifier: GPL-2.0 */
/* For structures that the module links in this way, and BPF does not. */
#ifndef STP_BPF_LINUX_LIST_H
#define STP_BPF_LINUX_LIST_H

struct list_head {
};

#endif
