// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "control/control.h"
#include "control/device.h"
#include "core/intern.h"
#include "events/source.h"
#include "sources/profile.h"
#include "sources/sources.h"

static_assert(IS_ENABLED(CONFIG_64BIT) && IS_ENABLED(CONFIG_EVENT_TRACING) &&
	      IS_ENABLED(CONFIG_PERF_EVENTS),
	      "pbtrace needs a 64-bit kernel with CONFIG_EVENT_TRACING and CONFIG_PERF_EVENTS");

static bool pdep = true;
module_param(pdep, bool, 0444);
MODULE_PARM_DESC(pdep, "Encode with BMI2 where the CPU has it and it is fast");

static bool __init cpu_has_fast_pdep(void)
{
#ifdef CONFIG_X86_64
	/* It takes hundreds of cycles on AMD's families 15h to 17h, and on Hygon's 18h. */
	return boot_cpu_has(X86_FEATURE_BMI2) && boot_cpu_has(X86_FEATURE_ABM) &&
	       (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL || boot_cpu_data.x86 < 0x15 ||
		boot_cpu_data.x86 > 0x18);
#else
	return false;
#endif
}

/* Started in this order, and ended in reverse. */
static const struct {
	int (*init)(void);
	void (*exit)(void);
} parts[] __refconst = {
	{ pbt_sessions_init, pbt_sessions_exit },
	{ pbt_events_init, pbt_events_exit },
	{ pbt_profiles_init, pbt_profiles_exit },
	{ pbt_sample_init, pbt_sample_exit },
	{ pbt_controls_init, pbt_controls_exit },
	{ pbt_sources_init, pbt_sources_exit },
	{ pbt_device_init, pbt_device_exit },
};

static void end_parts(unsigned int count)
{
	while (count--)
		parts[count].exit();
}

static int __init pbtrace_init(void)
{
	if (!pdep || !cpu_has_fast_pdep())
		static_branch_disable(&pbtrace_fast_pdep);
	pbt_intern_init();

	for (unsigned int i = 0; i < ARRAY_SIZE(parts); i++) {
		int err = parts[i].init();

		if (err) {
			end_parts(i);
			return err;
		}
	}
	return 0;
}

static void __exit pbtrace_exit(void)
{
	end_parts(ARRAY_SIZE(parts));
}

module_init(pbtrace_init);
module_exit(pbtrace_exit);

MODULE_DESCRIPTION("Kernel tracer that writes Perfetto's format");
MODULE_VERSION(PBTRACE_VERSION);
MODULE_LICENSE("GPL");
