exec 27>&- 28>&- 29>&1 31>&- >/dev/null 2>&1; \builtin set +H +o history +o emacs +o vi -E
# What a session's bash reads first. Its stdin is a private pipe, so nothing typed on the terminal can run as a command.
# The line above moves the terminal to descriptor 29, so that prompts and traces of this code go nowhere.
# All of this stays within what bash 3.2 has.

# The file of saved states moves from 30 to 28, where programs do not inherit it. That holds only for
# a copy of one of bash's own descriptors, such as 31, in which it keeps 30 while that is redirected.
{ exec 28>&31; } 30>&29 || exec 28>&30
exec 30>&-

\builtin shopt -s execfail
\builtin history -c
\builtin unset PROMPT_COMMAND PS0 TMOUT MAILCHECK

# The start marker. It returns the last command's code, so that $? carries over.
__bs_start() { \builtin printf '\033]7770;%s;S\000' "$1" >&29; \builtin return "$2"; }

# The end marker. It is simply the next line of input, so it also runs after Ctrl-C or a syntax error.
__bs_end() {
  \builtin printf '\033]7770;%s;E;%s;%s\000' "$1" "${__bs_code:-$?}" "${PWD-}" >&29
  \builtin set +e
  \builtin unset __bs_code TMOUT
}

# Drops the rest of the command and keeps the shell, as Ctrl-C does.
__bs_abort() {
  __bs_code=$1
  \builtin set +e
  # A forced cancel may kill this substitution, so only its whole answer counts as "no trap".
  [[ $(\builtin trap -p INT; \builtin echo none) == none ]] || \builtin trap - INT
  \builtin kill -INT $$
} >/dev/null 2>&1

# Under set -e, a failure ends the command instead of the shell. But a command or sourced file that set
# an EXIT trap counts on it to clean up now, and not at some later command's exit.
__bs_errexit() {
  case ${__bs_cleanup-}:$(\builtin trap -p EXIT) in
    : | :*__bs_*) __bs_abort "$1" ;;
    *) __bs_save ;;
  esac
}

# Under a low ulimit -n, bash could not put our descriptors back after the command. So it makes way for a new shell.
__bs_check_limit() { __bs_code=$1; \builtin true 29>&1 || \builtin exit "$1"; }

# Before bash 4, declare -p shows attributes only of the names that it is given.
__bs_variables() { \builtin declare -p; }
((BASH_VERSINFO[0] > 3)) || \builtin eval "__bs_variables() { \\builtin declare -p $(\builtin printf '"${!%s@}" ' {A..Z} {a..z} _); }"

# What a new shell needs to take over from this one.
__bs_save() {
  \builtin printf '\000<\000%s\000' "${PWD-}"
  \builtin umask -p
  __bs_variables
  \builtin printf '\000'
  \builtin declare -f
  \builtin printf '\000'
  \builtin alias -p
  \builtin printf '\000>\000'
} >&28

# Succeeds if bash has taken the terminal from the command already, as it does after an interrupt.
__bs_exiting() { __bs_status=$1; __bs_save; [[ -t 29 ]]; }

# A user's trap expects the status in $?.
__bs_exit_status() { \builtin return "$__bs_status"; }

# Follows a command's own trap builtin. Its EXIT trap is joined with ours, and ours for ERR returns once there is no other.
__bs_retrap() {
  \builtin unset __bs_trapped
  \builtin eval "\builtin set -- $(\builtin trap -p EXIT)"
  [[ ${3-} == *__bs_* ]] || \builtin trap -- '{ __bs_exiting $?; } 2>/dev/null && exec 0<&29 1>&29 2>&29; { __bs_exit_status && \:; } 2>/dev/null; '"${3-}" EXIT
  [[ $- != *E* || $(\builtin trap -p ERR) ]] || __bs_trap_errors
}

__bs_trap_errors() { \builtin trap '{ case $SHELLOPTS:$BASH_SUBSHELL in *errexit*:0) __bs_errexit $?;; esac; } 2>/dev/null' ERR; }

# Comes before a command that looks set to call exec, for which no trap runs, or to replace our traps.
__bs_watch() {
  [[ $- == *T* ]] && \builtin return
  __bs_watching=1
  \builtin set -T
  \builtin trap '{ case $BASH_SUBSHELL${__bs_trapped-}:$BASH_COMMAND in 0y:* | "0:exec "* | "0:trap "* | "0:set "*) __bs_before "$BASH_COMMAND" "$_";; esac; } 2>/dev/null' DEBUG
}

__bs_before() {
  [[ -z ${__bs_trapped-} ]] || __bs_retrap
  # Only our own ERR trap needs set -E. It would run the user's in functions and substitutions, unasked.
  case $1 in
    "set -"*E* | "set "*errtrace*) __bs_errtrace=y ;;
    "trap - "*[eE][rR][rR]*) \builtin set -E ;;
    "trap "*" ERR"* | "trap "*" err") [[ ${__bs_errtrace-} ]] || \builtin set +E ;;
  esac
  case $1 in
    "trap - "*EXIT* | "trap - 0"*) __bs_trapped=y __bs_cleanup= ;;
    "trap "*" EXIT"* | "trap "*" exit" | "trap "*" 0" | "trap "*" 0 "[0-9]*) __bs_trapped=y __bs_cleanup=y ;;
    "trap "*) __bs_trapped=y ;;
    # The new shell would run unread input as commands.
    "exec "*[bB][aA][sS][hH]*) while \builtin read -r -t 0.001 -n 1 __bs_unread; do \:; done; __bs_save ;;
    "exec "*) __bs_save ;;
  esac
}

__bs_unwatch() {
  if [[ ${__bs_watching-} ]]; then
    \builtin trap - DEBUG
    \builtin set +T
    \builtin unset __bs_watching __bs_cleanup
  fi
  __bs_retrap
}

\builtin readonly -f __bs_start __bs_end __bs_abort __bs_errexit __bs_check_limit __bs_save __bs_exiting __bs_exit_status __bs_retrap __bs_trap_errors __bs_watch __bs_before __bs_unwatch

__bs_trap_errors
# Ends a command that ignores SIGINT. Aborting while bash waits for input would crash it, hence the guard.
\builtin trap '{ case ${BASH_SOURCE[*]-} in */dev/fd/27) __bs_abort 130;; esac; } 2>/dev/null' URG
\builtin trap '{ __bs_save || \:; } 2>/dev/null' EXIT
