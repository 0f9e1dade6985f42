/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The keeper is a tiny module that all scripts share, and that probed calls return into. A script's
 * module carries it as a section, and staprun loads it first. The number in its name is the version
 * of linux/keeper/keeper.h.
 */
#ifndef STP_ABI_KEEPER_H
#define STP_ABI_KEEPER_H

#define STP_KEEPER_NAME "spile_returns_1"
#define STP_KEEPER_SECTION ".spile_keeper"

#endif
