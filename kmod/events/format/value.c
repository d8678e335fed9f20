// SPDX-License-Identifier: GPL-2.0
#include "events/format/value.h"

__pbt_cold void pbt_value_note_symbol(unsigned long address)
{
	pbt_symbol_note(address);
}
