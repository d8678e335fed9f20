// SPDX-License-Identifier: GPL-2.0
/*
 * Names for the code addresses in events. Probes collect the addresses in a set
 * that is written once for each. They are looked up when a reader asks, and
 * before a module takes its symbols away.
 */
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/vmalloc.h>
#include <pbtrace/source.h>
#include <pbtrace/buffer.h>

#include "core/log.h"
#include "core/symbols.h"

#define NR_SLOTS	(1U << PBT_SYMBOL_BITS)
/* Past this, addresses stay numbers: a fuller table would be slow to search. */
#define NR_SYMBOLS_MAX	(NR_SLOTS / 4 * 3)
#define PROBES_MAX	64

unsigned long *pbt_symbols __read_mostly;
/* The same addresses in order of arrival. Zero until its writer has stored it. */
static unsigned long *arrivals;
static atomic_t nr_arrivals;

static DEFINE_MUTEX(naming_lock);
static unsigned int nr_named;
static struct pbt_log names = { .lock = __MUTEX_INITIALIZER(names.lock) };

void __pbt_symbol_note(unsigned long address)
{
	unsigned int slot = hash_long(address, PBT_SYMBOL_BITS);

	/* Kernel addresses have the top bit set. */
	for (int i = 0; (long)address < 0 && i < PROBES_MAX; i++, slot = (slot + 1) % NR_SLOTS) {
		unsigned long found = READ_ONCE(pbt_symbols[slot]);

		if (!found) {
			if (atomic_read(&nr_arrivals) >= NR_SYMBOLS_MAX)
				return;
			found = cmpxchg(&pbt_symbols[slot], 0, address);
		}
		if (!found)
			WRITE_ONCE(arrivals[atomic_fetch_inc(&nr_arrivals)], address);
		if (!found || found == address)
			return;
	}
}

static int name_symbol(unsigned long address)
{
	static u8 packet[KSYM_SYMBOL_LEN + 64];
	static char name[KSYM_SYMBOL_LEN];
	struct pb_buffer b = pb_buffer(packet, sizeof(packet));
	u8 *outer, *interned, *entry;

	lockdep_assert_held(&naming_lock);
	sprint_symbol(name, address);
	if (!strchr(name, '+'))
		return 0;
	if (strstr(name, "+0x0/"))
		sprint_symbol_no_offset(name, address);

	outer = pb_begin(&b, PF_TRACE_PACKET);
	pb_add_uint(&b, PF_PACKET_SEQUENCE_ID, PBTRACE_KERNEL_SEQUENCE);
	interned = pb_begin(&b, PF_PACKET_INTERNED_DATA);
	entry = pb_begin(&b, PF_INTERNED_KERNEL_SYMBOLS);
	pb_add_uint(&b, PF_ENTRY_IID, address);
	pb_add_string(&b, PF_ENTRY_TEXT, name);
	pb_end(&b, entry);
	pb_end(&b, interned);
	pb_end(&b, outer);
	return b.overflow ? 0 : pbt_log_append(&names, packet, pb_buffer_size(&b));
}

static int name_arrivals(void)
{
	int err = 0;

	mutex_lock(&naming_lock);
	while (arrivals && !err && nr_named < atomic_read(&nr_arrivals)) {
		unsigned long address = READ_ONCE(arrivals[nr_named]);

		/* Its writer is two instructions from storing it, and cannot be preempted. */
		if (address) {
			err = name_symbol(address);
			nr_named += !err;
		}
		cond_resched();
	}
	mutex_unlock(&naming_lock);
	return err;
}

int pbt_symbols_read(struct pbtrace_read *read)
{
	return name_arrivals() ?: pbt_log_read(&names, read);
}

static int module_changes(struct notifier_block *block, unsigned long state, void *module)
{
	/* A module loses its init code once live, and the rest when it goes. */
	if (state != MODULE_STATE_COMING)
		name_arrivals();
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = module_changes };

int pbt_symbols_start(void)
{
	pbt_symbols = vzalloc(2 * NR_SLOTS * sizeof(*pbt_symbols));
	if (!pbt_symbols)
		return -ENOMEM;
	mutex_lock(&naming_lock);
	arrivals = pbt_symbols + NR_SLOTS;
	atomic_set(&nr_arrivals, 0);
	nr_named = 0;
	mutex_unlock(&naming_lock);
	register_module_notifier(&module_notifier);
	return 0;
}

void pbt_symbols_stop(void)
{
	unregister_module_notifier(&module_notifier);
	mutex_lock(&naming_lock);
	arrivals = NULL;
	pbt_log_clear(&names);
	mutex_unlock(&naming_lock);
	vfree(pbt_symbols);
	pbt_symbols = NULL;
}
