// SPDX-License-Identifier: GPL-2.0
/* Natives on the probe's registers: by name, as arguments, and as a result. */
#include <linux/bitfield.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <asm/ptrace.h>

#include "abi/services.h"
#include "abi/syscall_formats.h"
#include "core/native.h"
#include STP_ARCH_FILE(named_registers.h)

#define DESCRIBE(ours, theirs) { #theirs, STP_##ours },
static const struct {
	const char *name;
	enum stp_register index;
} registers[] = { STP_NAMED_REGISTERS(DESCRIBE) };

static bool is_at_code(const struct stp_context *c)
{
	switch (c->probe_type) {
	case _STP_PROBE_HANDLER_KPROBE:
	case _STP_PROBE_HANDLER_KRETPROBE:
	case _STP_PROBE_HANDLER_UPROBE:
	case _STP_PROBE_HANDLER_URETPROBE:
		return true;
	default:
		return false;
	}
}

/* Such a probe has no registers, but a copy of the call's arguments and result. */
static bool is_at_syscall(const struct stp_context *c)
{
	return c->site->family == STP_FAMILY_SYSCALL;
}

STP_LONG_NATIVE(registers_valid)
{
	return c->regs != NULL;
}

STP_LONG_NATIVE(user_mode)
{
	return c->regs && user_mode(c->regs);
}

STP_LONG_NATIVE(is_return)
{
	if (is_at_syscall(c))
		return c->site->syscall.is_return;
	return c->probe_type == _STP_PROBE_HANDLER_KRETPROBE ||
	       c->probe_type == _STP_PROBE_HANDLER_URETPROBE;
}

STP_LONG_NATIVE(addr)
{
	if (is_at_code(c))
		return c->state.code.address;
	return c->regs ? instruction_pointer(c->regs) : 0;
}

static bool has_registers(struct stp_context *c)
{
	if (!c->regs)
		stp_fail(c, "there are no registers to read in %s", c->site->point);
	return c->regs;
}

static u64 read_named(struct stp_context *c, enum stp_register index)
{
	u64 value = stp_read_register(c, index) & stp_register_bits(index);

	/* A kprobe may leave the register just past its breakpoint. */
	return index == STP_PC && c->probe_type == _STP_PROBE_HANDLER_KPROBE ? c->state.code.address
									     : value;
}

static int find_register(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		if (!strcmp(name, registers[i].name))
			return registers[i].index;
	return -1;
}

STP_LONG_NATIVE(__register, const struct stp_string *name, stp_s64 is_signed)
{
	int index = find_register(name->text);
	bool is_half = false;
	u64 value;

	if (!has_registers(c))
		return 0;
	stp_owe_work(c, 2 * ARRAY_SIZE(registers) * STP_COST_OF_COMPARISON);
	if (index < 0)
		index = stp_register_by_other_name(name->text, find_register, &is_half);
	if (index < 0) {
		stp_fail(c, "unknown register \"%s\": the names are like " STP_REGISTER_NAMES_HINT,
			 name->text);
		return 0;
	}
	value = read_named(c, index);
	if (!is_half)
		return value;
	return is_signed ? (s64)(s32)value : (s64)(u32)value;
}

STP_VOID_NATIVE(print_regs)
{
	const size_t per_line = 3;
	struct stp_sink sink;

	if (!c->regs)
		return;
	stp_owe_work(c, 3 * ARRAY_SIZE(registers) * STP_COST_OF_CONVERSION);
	sink = stp_sink_for_output(c);
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		bool ends_line = (i + 1) % per_line == 0 || i + 1 == ARRAY_SIZE(registers);

		stp_put_format(&sink, "%7s: %016llx%c", registers[i].name,
			       read_named(c, registers[i].index), ends_line ? '\n' : ' ');
	}
	stp_sink_finish_output(&sink);
}

STP_LONG_NATIVE(probing_32bit_app)
{
	if (is_at_syscall(c))
		return c->state.arguments[STP_SYSCALL_IS_32_BIT];
	return c->regs && stp_is_32_bit_process(c->regs);
}

STP_LONG_NATIVE(returnval)
{
	s64 value;

	if (is_at_syscall(c))
		return c->state.arguments[STP_SYSCALL_RESULT];
	if (!has_registers(c))
		return 0;
	value = stp_read_register(c, STP_RESULT);
	return stp_is_32_bit_process(c->regs) ? (s32)value : value;
}

/* Arguments */

#define MOST_ARGUMENTS 127

/* Where an argument is: a system call's copy, a register, or else a slot on the stack. */
struct slot {
	u64 *copy;
	int index;
	enum stp_space space;
	u64 address;
	size_t size;
};

STP_VOID_NATIVE(regparm, stp_s64 count)
{
	if (!STP_USE_REGPARM)
		stp_fail(c, "regparm() is only for 32-bit x86 programs");
	else if (!stp_fn_probing_32bit_app(c))
		stp_fail(c, "regparm() is only for probes in 32-bit programs");
	else if (count < 0 || count > FIELD_MAX(STP_CACHED_REGPARM))
		stp_fail(c, "regparm() needs a number from 0 to 3, not %lld", count);
	else
		c->cached = u32_replace_bits(c->cached, count, STP_CACHED_REGPARM);
}

static bool locate_argument(struct stp_context *c, s64 number, struct slot *slot)
{
	static const u8 of_call[] = { STP_CALL_REGISTERS };
	static const u8 of_call_32[] = { STP_CALL_REGISTERS_32 };
	static const u8 of_syscall[] = { STP_SYSCALL_REGISTERS };
	static const u8 of_syscall_32[] = { STP_SYSCALL_REGISTERS_32 };
	bool is_syscall = c->probe_type == _STP_PROBE_HANDLER_UTRACE_SYSCALL, is_32_bit;
	s64 in_registers = ARRAY_SIZE(of_call);

	if (is_at_syscall(c))
		is_syscall = true;
	else if (!has_registers(c))
		return false;
	if (number < 1 || number > (is_syscall ? STP_SYSCALL_ARGUMENTS : MOST_ARGUMENTS)) {
		stp_fail(c, "there is no argument %lld: they are counted from 1", number);
		return false;
	}
	if (c->probe_type == _STP_PROBE_HANDLER_KRETPROBE && c->state.code.return_address) {
		stp_fail(c, "a function's arguments are gone when it returns: use @entry()");
		return false;
	}
	is_32_bit = stp_fn_probing_32bit_app(c);
	*slot = (struct slot){ .index = -1, .size = is_32_bit ? sizeof(u32) : sizeof(u64) };
	if (is_at_syscall(c)) {
		slot->copy = &c->state.arguments[number - 1];
		return true;
	}
	if (is_32_bit && !is_syscall)
		in_registers = STP_USE_REGPARM ? FIELD_GET(STP_CACHED_REGPARM, c->cached)
					       : ARRAY_SIZE(of_call_32);
	if (number <= in_registers) {
		if (is_syscall)
			slot->index = (is_32_bit ? of_syscall_32 : of_syscall)[number - 1];
		else
			slot->index = (is_32_bit ? of_call_32 : of_call)[number - 1];
		return true;
	}
	slot->space = user_mode(c->regs) ? STP_USER_SPACE : STP_KERNEL_SPACE;
	slot->address =
		stp_stack_arguments(c->regs, slot->size) + (number - in_registers - 1) * slot->size;
	return true;
}

/* `bytes` is 4, 8, or 0 for the size of a long in the probed code. */
STP_LONG_NATIVE(__argument, stp_s64 number, stp_s64 bytes, stp_s64 is_signed)
{
	struct slot slot;
	u64 value;

	if (!locate_argument(c, number, &slot))
		return 0;
	bytes = bytes ?: (s64)slot.size;
	if (slot.copy)
		value = *slot.copy;
	else if (slot.index >= 0)
		value = stp_read_register(c, slot.index);
	else
		value = stp_load(c, slot.space, slot.address, bytes);
	if (bytes == sizeof(u64))
		return value;
	return is_signed ? (s64)(s32)value : (s64)(u32)value;
}

STP_VOID_NATIVE(__set_argument, stp_s64 number, stp_s64 bytes, stp_s64 value)
{
	struct slot slot;

	if (!locate_argument(c, number, &slot))
		return;
	if (slot.copy)
		*slot.copy = value;
	else if (slot.index >= 0)
		stp_write_register(c, slot.index, value);
	else
		stp_store(c, slot.space, slot.address, bytes ?: (s64)slot.size, value);
}
