/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Nothing sees an exception or longjmp() leave a call, so it stays in its slot. The rules here keep
 * such an abandoned call from being taken for a later one.
 *
 * This defines the functions of visits.h. The module and the runtime for BPF each include it once,
 * after their own `sites` and forget_calls_below().
 */
#ifndef STP_LINUX_VISIT_RULES_H
#define STP_LINUX_VISIT_RULES_H

/* A cycle of tail calls may go on for ever. */
#define MAX_CALLS_IN_SLOT 1024

#define for_each_call(call, visit)                                                                 \
	for (struct stp_call *call = (visit)->calls; call; call = call->next)

/* Go's record of a goroutine starts with the bounds of its stack. 0 if the address is outside. */
static unsigned long depth_in(const struct pt_regs *regs, unsigned long goroutine,
			      unsigned long address)
{
	unsigned long top = stp_user_word(regs, goroutine + sizeof(long));

	return address < top && address >= stp_user_word(regs, goroutine) ? top - address : 0;
}

static struct stp_slot slot_at(unsigned long address, const struct pt_regs *regs,
			       bool is_in_goroutine)
{
	struct stp_slot slot = { .goroutine = stp_goroutine_in_register(regs) };

	if (is_in_goroutine)
		slot.position = depth_in(regs, slot.goroutine, address);
	if (is_in_goroutine && !slot.position) {
		slot.goroutine = stp_goroutine_in_memory(regs);
		slot.position = depth_in(regs, slot.goroutine, address);
	}
	return slot.position ? slot : (struct stp_slot){ .position = address };
}

static unsigned long hash_saved_registers(const struct pt_regs *regs)
{
	unsigned long saved[STP_SAVED_REGISTER_COUNT], hash = 0;

	stp_get_saved_registers(regs, saved);
	for (size_t i = 0; i < ARRAY_SIZE(saved); i++)
		hash = rol64(hash ^ saved[i], 29) * GOLDEN_RATIO_64;
	return hash ?: 1;
}

static void forget_if(struct stp_visit *visit,
		      bool (*is_abandoned)(const struct stp_visit *, const struct stp_call *))
{
	for (struct stp_call **link = &visit->calls; *link;) {
		if (is_abandoned(visit, *link))
			*link = stp_forget_call(*link);
		else
			link = &(*link)->next;
	}
}

/* While a site was disarmed, its call may have returned and another begun. */
static bool is_outdated(const struct stp_visit *visit, const struct stp_call *call)
{
	return call->return_address != visit->return_address ||
	       call->arming != READ_ONCE(sites->state_of(call->site)->arming);
}

static bool is_caller(const struct stp_visit *visit, const struct stp_call *call)
{
	return call->return_address != visit->return_address &&
	       visit->return_address - call->function < call->site->uprobe.function_size;
}

/* A function that keeps its return address in a register can make a call with no frame. */
static void set_callers_aside(struct stp_visit *visit)
{
	struct stp_call **end = &visit->callers;

	for (struct stp_call **link = &visit->calls; *link;) {
		struct stp_call *call = *link;

		if (!is_caller(visit, call)) {
			link = &call->next;
			continue;
		}
		*link = call->next;
		call->next = NULL;
		*end = call;
		end = &call->next;
	}
}

static void keep_calls(struct stp_visit *visit)
{
	struct stp_call **end = &visit->calls;

	while (visit->callers && *end)
		end = &(*end)->next;
	if (visit->callers)
		*end = visit->callers;
	stp_keep_calls(visit->slot, visit->calls);
}

static void begin_visit_at(struct stp_visit *visit, struct pt_regs *regs, struct stp_slot slot,
			   unsigned long return_address)
{
	*visit = (struct stp_visit){ .regs = regs,
				     .slot = slot,
				     .return_address = return_address,
				     .calls = stp_take_calls(slot) };
	if (!STP_CALL_MOVES_STACK)
		set_callers_aside(visit);
	forget_if(visit, is_outdated);
}

void stp_begin_visit(struct stp_visit *visit, struct pt_regs *regs, bool is_in_goroutine)
{
	begin_visit_at(visit, regs, slot_at(regs->sp, regs, is_in_goroutine),
		       stp_unreplaced_return_address(stp_user_return_address(regs), regs->sp));
}

/* Entries */

static bool is_any_call(const struct stp_visit *visit, const struct stp_call *call)
{
	return true;
}

static bool is_earlier_call_here(const struct stp_visit *visit, const struct stp_call *call)
{
	return call->function == instruction_pointer(visit->regs) && !call->has_left &&
	       !call->is_looping;
}

void stp_visit_entry(struct stp_visit *visit)
{
	bool came_by_jump = false, was_here = false;

	for_each_call(call, visit) {
		came_by_jump |= call->jump_target == instruction_pointer(visit->regs);
		was_here |= call->function == instruction_pointer(visit->regs);
		call->jump_target = 0;
	}
	if (was_here)
		forget_if(visit, came_by_jump ? is_earlier_call_here : is_any_call);
	visit->next_entered = &visit->calls;
}

static struct stp_call *new_call(const struct stp_visit *visit,
				 const struct stp_uprobe_state *state)
{
	unsigned int arming = READ_ONCE(state->arming), count = 0;
	struct stp_call *call;

	if (arming % 2 == 0)
		return NULL;
	for_each_call(other, visit)
		count += other->function != instruction_pointer(visit->regs) || other->has_left;
	call = count < MAX_CALLS_IN_SLOT ? stp_new_call(state->site) : NULL;
	if (!call) {
		stp_count_loss(STP_LOSS_USER_RETURN, state->site, 1);
		return NULL;
	}
	call->arming = arming;
	call->function = instruction_pointer(visit->regs);
	call->return_address = visit->return_address;
	call->saved_registers = visit->slot.goroutine ? 0 : hash_saved_registers(visit->regs);
	return call;
}

static bool ends_loop(struct stp_visit *visit, const struct stp_site *site)
{
	bool has_looped = false;

	for (struct stp_call **link = visit->next_entered; *link;) {
		struct stp_call *call = *link;
		bool is_ours = call->site == site && call->is_looping;

		has_looped |= is_ours;
		call->is_looping &= !is_ours;
		/* An entry probe has a call only to carry it over the jump. */
		if (is_ours && !site->uprobe.return_catch)
			*link = stp_forget_call(call);
		else
			link = &call->next;
	}
	return has_looped;
}

static void leave_function(const struct stp_visit *visit, struct stp_call *call)
{
	call->has_left = true;
	if (call->saved_registers != hash_saved_registers(visit->regs))
		call->saved_registers = 0;
}

static void depart(struct stp_visit *visit, const struct stp_uprobe_state *state,
		   struct stp_call *call)
{
	leave_function(visit, call);
	call->is_unwatched = true;
	visit->landing_for = &state->filter;
}

bool stp_note_call(struct stp_visit *visit, const struct stp_uprobe_state *state)
{
	const struct stp_site *site = state->site;
	struct stp_call *call;

	if (ends_loop(visit, site))
		return false;
	call = site->uprobe.return_catch ? new_call(visit, state) : NULL;
	if (!call)
		return true;
	if (site->entry_handler &&
	    !sites->run(site, site->entry_handler, visit->regs, call->function, call->entry_data)) {
		stp_forget_call(call);
		return true;
	}
	if (site->uprobe.return_catch == STP_RETURN_IN_CALLER)
		depart(visit, state, call);
	call->next = *visit->next_entered;
	*visit->next_entered = call;
	visit->next_entered = &call->next;
	return true;
}

/* Waypoints */

static unsigned long register_value(const struct pt_regs *regs, unsigned int number)
{
	return number ? ((const unsigned long *)regs)[number - 1] : 0;
}

static bool is_taken(const struct stp_waypoint *jump, const struct pt_regs *regs)
{
	u64 bits =
		register_value(regs, jump->tested) & GENMASK_ULL(jump->last_bit, jump->first_bit);

	if (jump->tested)
		return (bits != 0) == (jump->condition - 1 != 0);
	return !jump->condition || stp_flags_meet(regs, jump->condition - 1);
}

static unsigned long target_of(const struct stp_waypoint *jump, const struct pt_regs *regs)
{
	unsigned long address = register_value(regs, jump->base) +
				register_value(regs, jump->index) * jump->scale +
				jump->displacement;

	return stp_user_code_address(regs,
				     jump->is_stored ? stp_user_word(regs, address) : address);
}

/* Whether the call can be the one that has got to the waypoint. */
static bool can_reach(const struct stp_call *call, const struct stp_uprobe_state *state,
		      const struct stp_waypoint *waypoint)
{
	return call->site == state->site && (call->has_left || !waypoint->is_in_callee);
}

static void pass_jump(struct stp_visit *visit, const struct stp_uprobe_state *state,
		      const struct stp_waypoint *jump)
{
	const struct stp_uprobe_site *site = &state->site->uprobe;
	unsigned long target;

	if (!is_taken(jump, visit->regs))
		return;
	target = target_of(jump, visit->regs);
	if (!site->return_catch) {
		struct stp_call *call = new_call(visit, state);

		if (!call)
			return;
		call->function = target;
		call->next = visit->calls;
		visit->calls = call;
	}
	for_each_call(call, visit) {
		bool stays_inside =
			target > call->function && target < call->function + site->function_size;

		if (!can_reach(call, state, jump) || stays_inside)
			continue;
		call->jump_target = target;
		if (jump->kind == STP_WAYPOINT_LOOP)
			call->is_looping = true;
		else if (jump->kind == STP_WAYPOINT_TAIL_CALL)
			leave_function(visit, call);
		else
			depart(visit, state, call);
	}
}

void stp_pass_waypoint(struct stp_visit *visit, const struct stp_uprobe_state *state,
		       const struct stp_waypoint *waypoint)
{
	switch (waypoint->kind) {
	case STP_WAYPOINT_RETURN:
		visit->is_at_return = true;
		visit->popped_bytes = waypoint->displacement;
		for_each_call(call, visit)
			call->is_returning |= !call->has_left && can_reach(call, state, waypoint);
		break;
	case STP_WAYPOINT_CATCH:
		visit->is_at_catch = true;
		break;
	case STP_WAYPOINT_SETJMP:
		visit->is_at_setjmp = true;
		visit->landing_for = &state->filter;
		break;
	default:
		pass_jump(visit, state, waypoint);
	}
}

/* Returns */

/* An indirect call may since have been made again, to a function that is not probed. */
static bool is_still_in_progress(const struct stp_call *call, const struct pt_regs *regs)
{
	return !call->saved_registers || call->saved_registers == hash_saved_registers(regs) ||
	       stp_follows_direct_call(call->return_address);
}

/* Handlers see the registers as they are just after the return, and may change the result. */
static void run_returns(struct stp_visit *visit, unsigned long stack_after)
{
	struct pt_regs *regs = visit->regs;
	unsigned long address = instruction_pointer(regs), stack = regs->sp;

	instruction_pointer_set(regs, visit->return_address);
	regs->sp = stack_after;
	while (visit->calls) {
		struct stp_call *call = visit->calls;

		if (call->is_returning || (call->has_left && is_still_in_progress(call, regs))) {
			call->is_unwatched = false;
			sites->run(call->site, call->site->handler, regs, call->function,
				   call->entry_data);
		}
		visit->calls = stp_forget_call(call);
	}
	instruction_pointer_set(regs, address);
	regs->sp = stack;
}

static void ask_for_landing(struct stp_visit *visit)
{
	const struct stp_awaited_return awaited = {
		.address = visit->return_address,
		.kind = visit->is_at_setjmp	? STP_LANDING_AFTER_SETJMP
			: visit->slot.goroutine ? STP_LANDING_IN_GOROUTINE
						: STP_LANDING_PLAIN,
		.filter = visit->landing_for,
		.slot = visit->slot,
	};

	if (stp_ask_for_landing(&awaited))
		stp_mark_watched(visit->calls);
}

void stp_end_visit(struct stp_visit *visit)
{
	if (visit->is_at_return)
		run_returns(visit, stp_stack_after_return(visit->regs, visit->popped_bytes));
	else if (visit->landing_for)
		ask_for_landing(visit);
	if (visit->is_at_catch)
		forget_calls_below(visit->regs);
	keep_calls(visit);
}

void stp_visit_landing(enum stp_landing_kind kind, unsigned long address, struct pt_regs *regs)
{
	unsigned long slot, last = stp_last_return(regs, address, &slot);
	struct stp_visit visit;

	begin_visit_at(&visit, regs, slot_at(slot, regs, kind == STP_LANDING_IN_GOROUTINE),
		       address);
	/* A jump can lead here too. */
	if (last == address || stp_may_be_trampoline(last))
		run_returns(&visit, regs->sp);
	forget_if(&visit, is_any_call);
	keep_calls(&visit);
	if (kind == STP_LANDING_AFTER_SETJMP)
		forget_calls_below(regs);
}

#endif
