// Package cursor makes the short, stateless tokens that say where a read or a list goes on.
package cursor

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

// A Cursor is a position in something, such as an offset in a command's output.
type Cursor struct {
	Subject  string
	Position uint64
}

// Encode returns a token that Decode accepts only for the same owner and scope.
//
// Its check catches a token that was mistyped or taken from elsewhere. It needs no secret:
// the terminal looks a subject up under the caller's own name, so a forged token reaches nothing of another owner's.
func (c Cursor) Encode(owner, scope string) string {
	body := c.Subject + "." + strconv.FormatUint(c.Position, 36)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q%s", owner, scope, body))
	return fmt.Sprintf("%s.%x", body, sum[:3])
}

// Decode reverses Encode, and reports whether the token is one that Encode gave for this owner and scope.
func Decode(token, owner, scope string) (Cursor, bool) {
	body, _ := cutLast(token)
	subject, digits := cutLast(body)
	position, err := strconv.ParseUint(digits, 36, 63)
	c := Cursor{subject, position}
	return c, err == nil && c.Encode(owner, scope) == token
}

// cutLast cuts from the right, because a subject may have dots of its own.
func cutLast(s string) (before, after string) {
	i := strings.LastIndexByte(s, '.')
	return s[:max(i, 0)], s[i+1:]
}
