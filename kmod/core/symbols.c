// SPDX-License-Identifier: GPL-2.0
/*
 * Names for the code addresses in events. Probes collect the addresses in a set
 * that is written once for each. They are looked up when a reader asks, and
 * before a module takes its symbols away.
 */
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <pbtrace/source.h>
#include <pbtrace/messages.h>

#include "core/log.h"
#include "core/set.h"
#include "core/symbols.h"

/* The keys of @addresses. Once that is full, new addresses stay numbers. */
unsigned long *pbt_symbols __read_mostly;
static struct pbt_set addresses;

static DEFINE_MUTEX(naming_lock);
static struct pbt_log names = { .lock = __MUTEX_INITIALIZER(names.lock) };

void pbt_symbol_note(unsigned long address)
{
	/* Kernel addresses have the top bit set. */
	if ((long)address < 0)
		pbt_set_add(&addresses, address);
}

static int name_symbol(unsigned int slot, void *unused)
{
	unsigned long address = addresses.keys[slot];
	static u8 packet[KSYM_SYMBOL_LEN + 64];
	static char name[KSYM_SYMBOL_LEN];
	struct pb_buffer b = pb_buffer(packet, sizeof(packet));
	u8 *outer, *interned;

	lockdep_assert_held(&naming_lock);
	sprint_symbol(name, address);
	if (!strchr(name, '+'))
		return 0;
	if (strstr(name, "+0x0/"))
		sprint_symbol_no_offset(name, address);

	outer = pb_begin(&b, PF_TRACE_PACKET);
	pb_add_uint(&b, PF_PACKET_SEQUENCE_ID, PBTRACE_KERNEL_SEQUENCE);
	interned = pb_begin(&b, PF_PACKET_INTERNED_DATA);
	pf_intern_string(&b, PF_INTERNED_KERNEL_SYMBOLS, address, name);
	pb_end(&b, interned);
	pb_end(&b, outer);
	return b.overflow ? 0 : pbt_log_append(&names, packet, pb_buffer_size(&b));
}

static int name_arrivals(void)
{
	int err;

	mutex_lock(&naming_lock);
	err = pbt_set_take(&addresses, name_symbol, NULL);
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
	int err;

	mutex_lock(&naming_lock);
	err = pbt_set_init(&addresses, PBT_SYMBOL_BITS);
	pbt_symbols = addresses.keys;
	mutex_unlock(&naming_lock);
	return err ?: register_module_notifier(&module_notifier);
}

void pbt_symbols_stop(void)
{
	unregister_module_notifier(&module_notifier);
	mutex_lock(&naming_lock);
	pbt_symbols = NULL;
	pbt_set_destroy(&addresses);
	pbt_log_clear(&names);
	mutex_unlock(&naming_lock);
}
