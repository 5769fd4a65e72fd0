package tools

import (
	"bytes"
	"encoding/json"
	"sort"
	"strings"
	"unicode/utf8"
)

const (
	// smallestLimit is what every host can pass on whole, so errors and notices keep to it.
	smallestLimit = 8192
	// largestLimit keeps a result inside gRPC's 4 MiB.
	largestLimit = 3 << 20
)

func resultLimit(hosts int64) int {
	if hosts == 0 {
		return largestLimit
	}
	return int(min(max(hosts, smallestLimit), largestLimit))
}

// A renderer builds a result in which no text is longer than room bytes. It announces whatever it leaves out.
type renderer func(room int) any

// fit returns the JSON of the fullest rendering that is within limit.
func fit(limit int, render renderer) []byte {
	if whole := encode(render(limit)); len(whole) <= limit {
		return whole
	}
	// The search gives a room that is too large, just above one that it saw fit.
	tooLarge := sort.Search(limit, func(room int) bool { return len(encode(render(room))) > limit })
	return encode(render(max(tooLarge-1, 0)))
}

func encode(result any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		panic(err) // Results are made of strings, integers and booleans.
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// first returns at most n bytes from the start of s, in whole characters.
func first(s string, n int) string {
	if n >= len(s) {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// last returns at most n bytes from the end of s, in whole characters.
func last(s string, n int) string {
	start := max(len(s)-n, 0)
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}

// firstLines is like first, but ends with a whole line if that costs less than half.
func firstLines(s string, n int) string {
	cut := first(s, n)
	if end := strings.LastIndexByte(cut, '\n') + 1; len(cut) < len(s) && end > len(cut)/2 {
		return cut[:end]
	}
	return cut
}

// lastLines is like last, but starts with a whole line if that costs less than half.
func lastLines(s string, n int) string {
	cut := last(s, n)
	if len(cut) == len(s) || s[len(s)-len(cut)-1] == '\n' {
		return cut
	}
	if start := strings.IndexByte(cut, '\n') + 1; start < len(cut)/2 {
		return cut[start:]
	}
	return cut
}

// preview returns the start of s, with an ellipsis if there is more.
func preview(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return first(s, n) + "..."
}

// abridge drops the middle of s, since a message starts with its cause and ends with the next step.
func abridge(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return first(s, n/2) + "..." + last(s, n/2)
}
