package harness

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Fields maps paths, such as "command.exit_code", to the values wanted there, or to Matchers.
// A path uses the names in terminal.proto. In a list, a number is one element, "#" is the length, and "*" is
// every element, joined by spaces.
type Fields map[string]any

// A Matcher accepts more than one value. It sees the value as text.
type Matcher struct {
	Says  string
	Holds func(value string) bool
}

// Absent is the value of an optional field or a message that is not set.
const Absent = "(absent)"

// Present matches a field that is set, and not empty.
var Present = Matcher{"to be set", func(v string) bool { return v != Absent && v != "" }}

// Matching matches text in which a regular expression is found.
func Matching(pattern string) Matcher {
	return Matcher{"to match `" + pattern + "`", regexp.MustCompile(pattern).MatchString}
}

// Containing matches text that has this part.
func Containing(part string) Matcher {
	return Matcher{fmt.Sprintf("to contain %q", part), func(v string) bool { return strings.Contains(v, part) }}
}

// Lacking matches text that does not have this part.
func Lacking(part string) Matcher {
	return Matcher{fmt.Sprintf("not to contain %q", part), func(v string) bool { return !strings.Contains(v, part) }}
}

// Unlike matches any other value.
func Unlike(other any) Matcher {
	text := asText(other)
	return Matcher{fmt.Sprintf("not to be %q", text), func(v string) bool { return v != text }}
}

// OneOf matches any of these values.
func OneOf(values ...any) Matcher {
	return Matcher{fmt.Sprintf("to be one of %v", values), func(v string) bool {
		return slices.ContainsFunc(values, func(value any) bool { return asText(value) == v })
	}}
}

// Between matches a number from low to high.
func Between[N int | int64 | uint64](low, high N) Matcher {
	return Matcher{fmt.Sprintf("to be from %d to %d", low, high), func(v string) bool {
		n, err := strconv.ParseInt(v, 10, 64)
		return err == nil && int64(low) <= n && n <= int64(high)
	}}
}

// Want ends the check unless each field of the message is as wanted.
func (t *T) Want(message proto.Message, fields Fields) {
	for _, path := range slices.Sorted(maps.Keys(fields)) {
		got := valueAt(message.ProtoReflect(), strings.Split(path, "."))
		matcher, ok := fields[path].(Matcher)
		if !ok {
			wanted := asText(fields[path])
			matcher = Matcher{fmt.Sprintf("= %q", shorten(wanted)), func(v string) bool { return v == wanted }}
		}
		if !matcher.Holds(got) {
			name := message.ProtoReflect().Descriptor().Name()
			t.Fail(fmt.Sprintf("%s.%s %s", name, path, matcher.Says), fmt.Sprintf("%q, in %s", shorten(got), Describe(message)))
		}
	}
}

// Equal ends the check unless what it has worked out from several answers is as wanted.
func (t *T) Equal(what string, got, wanted any) {
	if got, wanted := asText(got), asText(wanted); got != wanted {
		t.Fail(fmt.Sprintf("%s = %q", what, shorten(wanted)), strconv.Quote(shorten(got)))
	}
}

func asText(value any) string {
	if text, ok := value.([]byte); ok {
		return string(text)
	}
	return fmt.Sprint(value)
}

func valueAt(message protoreflect.Message, path []string) string {
	field := message.Descriptor().Fields().ByName(protoreflect.Name(path[0]))
	switch {
	case field == nil:
		panic(fmt.Sprintf("%s has no field %s", message.Descriptor().Name(), path[0]))
	case field.HasPresence() && !message.Has(field):
		return Absent
	case !field.IsList():
		return valueOf(field, message.Get(field), path[1:])
	}
	list := message.Get(field).List()
	if path[1] == "#" {
		return strconv.Itoa(list.Len())
	}
	var values []string
	for i := range list.Len() {
		if path[1] == "*" || path[1] == strconv.Itoa(i) {
			values = append(values, valueOf(field, list.Get(i), path[2:]))
		}
	}
	if values == nil && path[1] != "*" {
		return Absent
	}
	return strings.Join(values, " ")
}

func valueOf(field protoreflect.FieldDescriptor, value protoreflect.Value, rest []string) string {
	switch {
	case len(rest) > 0:
		return valueAt(value.Message(), rest)
	case field.Message() != nil:
		return Describe(value.Message().Interface())
	case field.Enum() != nil:
		if known := field.Enum().Values().ByNumber(value.Enum()); known != nil {
			return string(known.Name())
		}
	}
	return asText(value.Interface())
}
