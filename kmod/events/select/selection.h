/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_SELECTION_H
#define PBT_SELECTION_H

#include "core/session.h"
#include "events/route/route.h"
#include "events/select/scope.h"

#define PBT_SEPARATORS		" \t\r\n,"

struct pbt_tally {
	u64 kept, lost;
};

/* What a session wants of the kernel's events. Changed under pbt_config_lock. */
struct pbt_selection {
	struct pbt_session *session;
	struct pbt_instance *instance;	/* while @active, and until the rings are read */
	bool active;			/* the session records anything at all */
	pid_t unrecorded_tgid;		/* whose system calls are left out */
	u64 paused_ns;			/* when switches were last turned off */
	struct pbt_tally __percpu *unchosen;	/* births, renames and deaths */

	struct list_head subs;
	struct list_head retired;	/* subs that a probe may still be using */
	bool unsettled;			/* some sub was detached since the last commit */
	struct list_head triggers;
	struct pbt_scope scope;
};

int pbt_selection_init(struct pbt_selection *selection, struct pbt_session *session);
void pbt_selection_destroy(struct pbt_selection *selection);

/* Each change, failed or not, is followed by pbt_selection_commit(). */
int pbt_selection_activate(struct pbt_selection *selection);
int pbt_selection_choose(struct pbt_selection *selection, const char *group, const char *name,
			 bool chosen);
void pbt_selection_choose_none(struct pbt_selection *selection);
int pbt_selection_filter(struct pbt_selection *selection, const char *group, const char *name,
			 const char *text);
void pbt_selection_commit(struct pbt_selection *selection, bool others_record);

struct pbt_sub *pbt_selection_find(struct pbt_selection *selection, const char *group,
				   const char *name);
struct pbt_sub *pbt_selection_observe(struct pbt_selection *selection, const char *group,
				      const char *name, const char *filter, pbt_observe_t observe,
				      void *data);
void pbt_selection_note_pause(struct pbt_selection *selection);
void pbt_selection_pause_switches(struct pbt_selection *selection);
void pbt_selection_retire(struct pbt_sub *sub);
void pbt_selection_reroute(struct pbt_selection *selection);

#endif
