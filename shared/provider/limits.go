package provider

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/bettershell-go/bettershell/shared/protocol"
)

const (
	maxCommandBytes = 1 << 20
	// maxPatternBytes keeps the cost of compiling and matching small.
	maxPatternBytes = 4096
	// maxTerminalSize bounds what a screen costs to render.
	maxTerminalSize = 1000
	// maxQuoted is how much of a bad value a message repeats.
	maxQuoted = 200
	// maxListed is how many names a message offers.
	maxListed = 20
)

// A checker keeps the first fault of a request, so that its checks read as a list.
type checker struct{ err error }

func (k *checker) fail(code protocol.Code, format string, args ...any) {
	if k.err == nil {
		k.err = code.Errorf(format, args...)
	}
}

func (k *checker) add(err error) {
	if k.err == nil {
		k.err = err
	}
}

func (k *checker) atLeast(argument string, value *int64, least int64) {
	if value != nil && *value < least {
		k.fail(protocol.ArgumentsNotAllowed, "%s is %d; it must be at least %d", argument, *value, least)
	}
}

// A ceiling is a setting that bounds an argument.
type ceiling struct {
	setting string
	value   int64
}

func (k *checker) bounded(code protocol.Code, argument string, value *int64, fallback int64, most ceiling) int64 {
	if value == nil {
		return min(fallback, most.value)
	}
	k.atLeast(argument, value, 0)
	if *value > most.value {
		k.fail(code, "%s is %d, above the limit of %d (the setting %s); ask for less, or leave it out", argument, *value, most.value, most.setting)
	}
	return *value
}

func (k *checker) duration(argument string, ms *int64, fallback int64, most ceiling) time.Duration {
	return milliseconds(k.bounded(protocol.TimeoutLimitExceeded, argument, ms, fallback, most))
}

func (k *checker) budget(c *config, value *int64) int64 {
	return k.bounded(protocol.OutputLimitExceeded, "max_output_bytes", value, c.OutputBytes, ceiling{"outputBytes", c.OutputBytes})
}

// readWait gives the wait of a read or a write. One for a pattern is as patient as that of a command.
func (k *checker) readWait(c *config, ms *int64, fallback int64, waitFor string) wait {
	if waitFor != "" {
		fallback = c.DefaultWaitMs
	}
	return wait{limit: k.duration("wait_ms", ms, fallback, ceiling{"readWaitMs", c.ReadWaitMs}), pattern: k.pattern("wait_for", waitFor)}
}

func (k *checker) size(argument string, value *int64, fallback int64) int {
	if value == nil {
		return int(fallback)
	}
	if *value < 1 || *value > maxTerminalSize {
		k.fail(protocol.ArgumentsNotAllowed, "%s is %d; it must be from 1 to %d", argument, *value, maxTerminalSize)
	}
	return int(*value)
}

func (k *checker) pattern(argument, text string) *regexp.Regexp {
	if text == "" {
		return nil
	}
	if len(text) > maxPatternBytes {
		k.fail(protocol.ArgumentsNotAllowed, "%s is %d bytes; the limit is %d", argument, len(text), maxPatternBytes)
		return nil
	}
	compiled, err := regexp.Compile("(?m)" + text)
	if err != nil {
		cause := strings.NewReplacer("error parsing regexp: ", "", "(?m)", "").Replace(err.Error())
		k.fail(protocol.ArgumentsNotAllowed, "%s %s is not an RE2 expression: %.300s. Put \\ before a literal ( [ * + or ?", argument, quote(text), cause)
	}
	return compiled
}

func (k *checker) command(text []byte) {
	switch nul := bytes.IndexByte(text, 0); {
	case len(text) > maxCommandBytes:
		k.fail(protocol.ResourceLimitExceeded, "command is %d bytes; the limit is %d (1 MiB), so split it", len(text), maxCommandBytes)
	case len(bytes.TrimSpace(text)) == 0:
		k.fail(protocol.ArgumentsNotAllowed, "command is empty; give the text to run")
	case nul >= 0:
		k.fail(protocol.ArgumentsNotAllowed, `command has a NUL byte at offset %d, which no shell can take; make one with printf '\0' instead`, nul)
	}
}

func (k *checker) execution(c *config) {
	if !c.LocalExecution {
		k.fail(protocol.PermissionDenied, "running commands is turned off (the setting localExecution, or ELIZA_RUNTIME_MODE=cloud)")
	}
}

func milliseconds(n int64) time.Duration { return time.Duration(n) * time.Millisecond }

// quote shows a value in a message: escaped, and short.
func quote(value string) string {
	if len(value) > maxQuoted {
		return strconv.Quote(strings.ToValidUTF8(value[:maxQuoted], "")) + "..."
	}
	return strconv.Quote(value)
}

func listed(names []string) string {
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > maxListed:
		return strings.Join(names[:maxListed], ", ") + " and " + strconv.Itoa(len(names)-maxListed) + " more"
	default:
		return strings.Join(names, ", ")
	}
}
