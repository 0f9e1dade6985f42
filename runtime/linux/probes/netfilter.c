// SPDX-License-Identifier: GPL-2.0
/* Netfilter hooks, in the network namespace from which the script was started. */
#include <linux/netfilter.h>
#include <linux/nsproxy.h>

#include "../family.h"
#include "core/native.h"

static struct nf_hook_ops *hooks;
static unsigned int hook_count;
static struct net *network;

static unsigned int on_packet(void *argument, struct sk_buff *packet,
			      const struct nf_hook_state *state)
{
	const struct stp_site *site = argument;
	struct stp_hit hit;
	stp_u64 *words, verdict;

	if (!stp_hit_begin(&hit, site, _STP_PROBE_HANDLER_NETFILTER, NULL))
		return NF_ACCEPT;
	words = hit.c->state.arguments;
	words[STP_NETFILTER_HOOK] = state->hook;
	words[STP_NETFILTER_SKB] = (unsigned long)packet;
	words[STP_NETFILTER_IN] = (unsigned long)state->in;
	words[STP_NETFILTER_OUT] = (unsigned long)state->out;
	words[STP_NETFILTER_VERDICT] = NF_ACCEPT;
	stp_hit_run(&hit, site->handler);
	verdict = words[STP_NETFILTER_VERDICT];
	stp_hit_end(&hit);

	/* The kernel no longer acts on these two, and would leak the packet. */
	return verdict == NF_REPEAT || verdict == NF_STOP ? NF_ACCEPT : verdict;
}

/* For the tapset. These find the packet themselves, so they can trust it and follow its fragments.
 */

static bool copy_from_packet(struct stp_context *c, s64 offset, void *to, int length)
{
	struct sk_buff *packet = (struct sk_buff *)c->state.arguments[STP_NETFILTER_SKB];

	return c->probe_type == _STP_PROBE_HANDLER_NETFILTER && offset >= 0 && offset <= U16_MAX &&
	       !skb_copy_bits(packet, skb_network_offset(packet) + offset, to, length);
}

/* A big-endian number at an offset from the network header, or 0 beyond the packet's end. */
STP_LONG_NATIVE(__packet_number, stp_s64 offset, stp_s64 bytes)
{
	__be64 number = 0;

	if (bytes < 1 || bytes > (s64)sizeof(number) ||
	    !copy_from_packet(c, offset, (char *)(&number + 1) - bytes, bytes))
		return 0;
	return be64_to_cpu(number);
}

STP_STRING_NATIVE(__packet_hex)
{
	struct stp_sink sink = stp_sink_for_string(result);
	u8 byte;

	for (s64 i = 0; sink.end - sink.at >= 2 && copy_from_packet(c, i, &byte, 1); i++)
		stp_put_format(&sink, "%02x", byte);
	stp_sink_finish_string(&sink, result);
	stp_owe_work(c, (s64)result->length * STP_COST_OF_CONVERSION);
}

static int attach_hooks(void)
{
	unsigned int count = stp_count_sites(STP_FAMILY_NETFILTER);

	hooks = stp_allocate_table(count, sizeof(*hooks));
	if (!hooks)
		return -ENOMEM;
	network = get_net(current->nsproxy->net_ns);
	/* Backwards, because of two hooks with one priority the newer runs first. */
	for (u32 i = stp_script.site_count; i--;) {
		const struct stp_site *site = &stp_script.sites[i];
		int error;

		if (site->family != STP_FAMILY_NETFILTER)
			continue;
		hooks[hook_count] = (struct nf_hook_ops){
			.hook = on_packet,
			.priv = (void *)site,
			.pf = site->netfilter.protocol_family,
			.hooknum = site->netfilter.hook,
			.priority = site->netfilter.priority,
		};
		error = nf_register_net_hook(network, &hooks[hook_count]);
		if (error)
			return stp_refuse_site(site, error, NULL);
		hook_count++;
	}
	return 0;
}

static void detach_hooks(void)
{
	nf_unregister_net_hooks(network, hooks, hook_count);
}

static void release_hooks(void)
{
	if (network)
		put_net(network);
	stp_platform_free(hooks);
}

const struct stp_family_ops stp_netfilter_family = {
	.attach = attach_hooks,
	.detach = detach_hooks,
	.wait = stp_wait_for_rcu,
	.release = release_hooks,
};
