# Completion of stalltop for bash. The program says what fits: see "stalltop complete" in its manual.
# shellcheck shell=bash

# Fills `words` with those up to the cursor, and `places` with their indices in COMP_WORDS. Bash
# breaks a word at '=' and ':', and those are joined again.
_stalltop_words() {
	local i word line=${COMP_LINE-} joins=''
	for ((i = 0; i <= COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]-}
		[[ $word == [=:] ]] && joins=yes
		[[ $line == [[:blank:]]* && -n $word ]] && joins=''
		line=${line#*"$word"}
		if [[ -n $joins ]] && ((i > 1)); then
			words[${#words[@]} - 1]+=$word
		else
			words+=("$word")
			places+=("$i")
		fi
		joins=''
		[[ $word == [=:] && ! $line == [[:blank:]]* ]] && joins=yes
	done
}

_stalltop_program() {
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif ((COMP_CWORD == $1)); then
		mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]-}")
	else
		compopt -o default 2>/dev/null
	fi
}

_stalltop() {
	local -a words=() places=() answer=()
	local current=${COMP_WORDS[COMP_CWORD]-}

	COMPREPLY=()
	[[ $current == = ]] && current=''
	_stalltop_words
	words=("${words[@]/#\~\//$HOME/}")
	mapfile -t answer < <("${words[0]}" complete "${words[@]:1}" 2>/dev/null)
	case ${answer[0]-} in
	words | list)
		answer=("${answer[@]%%$'\t'*}")
		COMPREPLY=("${answer[@]:1}")
		[[ ${answer[0]} == list ]] && compopt -o nospace 2>/dev/null
		;;
	files)
		compopt -o filenames 2>/dev/null
		mapfile -t COMPREPLY < <(compgen -f -- "$current")
		;;
	folders)
		compopt -o filenames 2>/dev/null
		mapfile -t COMPREPLY < <(compgen -d -- "$current")
		;;
	users) mapfile -t COMPREPLY < <(compgen -u -- "$current") ;;
	pids) mapfile -t COMPREPLY < <(cd /proc && compgen -d -X '*[!0-9]*' -- "$current") ;;
	program*) _stalltop_program "${places[${answer[0]#* }]}" ;;
	esac
	return 0
}

complete -F _stalltop stalltop
