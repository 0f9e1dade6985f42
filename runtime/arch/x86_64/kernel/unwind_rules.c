// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/module.h>

#include "call_frame.h"
#include "core/platform.h"
#include "linux/natives/kernel_walk.h"
#include "unwind_rules.h"
#include "unwinder.h"

#define RULE_BITS 12

/* Each is one word, so CPUs share them with no lock. */
static union stp_frame_rule rules[STP_UNWINDS_BY_RULES ? 1 << RULE_BITS : 1];
static bool is_watching_modules;

static union stp_frame_rule *place_for(unsigned long address)
{
	return &rules[hash_32(address, RULE_BITS) % ARRAY_SIZE(rules)];
}

/* Its word is 0 if there is none. */
static union stp_frame_rule rule_for(unsigned long address)
{
	union stp_frame_rule rule = { .word = READ_ONCE(place_for(address)->word) };

	return (long)rule.address == address ? rule : (union stp_frame_rule){};
}

bool stp_is_landing(unsigned long address)
{
	u64 code;

	return address >= MODULES_VADDR &&
	       stp_platform_load(STP_KERNEL_SPACE, &code, address, sizeof(code)) &&
	       code == STP_LANDING_CODE;
}

/* The kernel's step, from which a rule may be learnt. Returns whether it began at a landing. */
static noinline bool step_and_learn(struct unwind_state *state, unsigned long address)
{
	const struct unwind_state before = *state;
	union stp_frame_rule rule = { .address = address, .is_landing = stp_is_landing(address) };

	unwind_next_frame(state);
	if (stp_infer_rule(&rule, &before, state))
		WRITE_ONCE(place_for(address)->word, rule.word);
	return rule.is_landing;
}

/* Only an address with a rule is known not to be some return probe's trampoline. */
static void step(struct unwind_state *state, union stp_frame_rule rule)
{
	struct stp_caller caller;

	if (stp_apply_rule(rule, state, &caller) && rule_for(caller.ip).word)
		stp_move_to_caller(state, &caller);
	else
		unwind_next_frame(state);
}

unsigned long stp_take_frame(struct unwind_state *state)
{
	while (!unwind_done(state) && !stp_has_left_kernel(state)) {
		unsigned long address = stp_address_for_rule(state);
		union stp_frame_rule rule = rule_for(address);

		if (rule.word) {
			step(state, rule);
		} else {
			address = unwind_get_return_address(state);
			rule.is_landing = address && step_and_learn(state, address);
		}
		if (!rule.is_landing)
			return address;
	}
	return 0;
}

/* One module's addresses may become another's. */
static int forget_rules(struct notifier_block *block, unsigned long event, void *module)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		WRITE_ONCE(rules[i].word, 0);
	return NOTIFY_DONE;
}

static struct notifier_block module_watcher = { .notifier_call = forget_rules };

int stp_kernel_walk_start(void)
{
	int error = register_module_notifier(&module_watcher);

	is_watching_modules = !error;
	return error;
}

void stp_kernel_walk_stop(void)
{
	if (is_watching_modules)
		unregister_module_notifier(&module_watcher);
}
