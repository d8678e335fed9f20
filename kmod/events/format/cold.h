/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Calls from a probe's rare branches. An ordinary call anywhere in a function
 * makes every event pay for saving registers, so these callees save them all.
 */
#ifndef PBT_COLD_H
#define PBT_COLD_H

#include <linux/compiler.h>

/* For clang, "all" leaves out the register of the argument. */
#if defined(CONFIG_X86_64) && defined(CONFIG_CC_IS_GCC)
#include <asm/asm.h>

#define __pbt_cold __visible __no_caller_saved_registers
#define pbt_cold_call(function, argument) \
	asm volatile("call " #function : ASM_CALL_CONSTRAINT : "D"(argument) : "memory", "cc")
#else
#define __pbt_cold
#define pbt_cold_call(function, argument) function(argument)
#endif

#endif
