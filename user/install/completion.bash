# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for pbtrace. Commands and options come from the tool's own help.

# Only root may read the kernel's list, and the shell in front of sudo is not root's.
_pbtrace_events() {
	"$1" list --names 2>/dev/null && return
	printf '%s\n' sched:sched_{switch,waking} irq block raw_syscalls workqueue timer kmem net
	find /sys/kernel/pbtrace/sessions/default/events -mindepth 1 -type d -printf '%P\n' \
		2>/dev/null | tr / :
}

# Completes the last of a list of events, as GROUP, GROUP:EVENT or EVENT.
_pbtrace_complete_event() {
	local word=${2##*[,\!]} kept

	# Readline replaces only what follows the last of its word breaks.
	kept=${2%"${2##*["$COMP_WORDBREAKS"]}"}
	mapfile -t COMPREPLY < <(_pbtrace_events "$1" |
		awk -F: -v word="$word" -v before="${2%"$word"}" -v kept=${#kept} '
			function offer(name) {
				if (substr(name, 1, length(word)) == word && !seen[name]++)
					print substr(before name, kept + 1)
			}
			word ~ /:/ { offer($0); next }
			{ offer($1) }
			word != "" && NF > 1 && $1 != "syscall" { offer($2) }')
}

_pbtrace_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_pbtrace() {
	# shellcheck disable=SC2034 # _init_completion sets split
	local cur prev words cword split help i

	_init_completion -s -n : || return
	if ((cword == 1)); then
		_pbtrace_offer "--help --version $("$1" --help | awk '/^  [a-z]/ { print $1 }')"
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${words[1]} == record && ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done

	help=$("$1" "${words[1]}" --help 2>/dev/null) || return
	# What the help calls the value that is being typed, if one is.
	case $(awk -v option="$prev" '$1 == option "," { print $3 } $1 == option { print $2 }
		$2 == option { print $3 }' <<<"$help") in
	EVENTS | WHEN) _pbtrace_complete_event "$1" "$cur" ;;
	FILE) _filedir ;;
	DIR | PATH) _filedir -d ;;
	NAME) _pbtrace_offer "$(ls /sys/kernel/pbtrace/sessions 2>/dev/null)" ;;
	PIDS) _pids ;;
	ORDER) _pbtrace_offer "little big native" ;;
	[[:upper:]][[:upper:]]*) ;;
	*)
		if [[ $cur == -* ]]; then
			_pbtrace_offer "--help $(sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p' <<<"$help")"
		elif [[ ${words[1]} == list ]]; then
			_pbtrace_complete_event "$1" "$cur"
		elif [[ ${help%%$'\n'*} == *FILE* ]]; then
			_filedir
		fi
		;;
	esac
}

complete -F _pbtrace pbtrace
