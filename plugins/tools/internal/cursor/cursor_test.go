package cursor

import (
	"math"
	"testing"
)

func TestTokenIsBoundToOwnerAndScope(t *testing.T) {
	for _, want := range []Cursor{{"k3-1f", 0}, {"with.dots.", math.MaxInt64}, {"", 36}} {
		token := want.Encode("ann", "output")
		if got, ok := Decode(token, "ann", "output"); !ok || got != want {
			t.Errorf("%s gave %v, %v; want %v", token, got, ok, want)
		}
		for _, other := range [][2]string{{"bob", "output"}, {"ann", "list"}, {"anno", "utput"}} {
			if _, ok := Decode(token, other[0], other[1]); ok {
				t.Errorf("%s was accepted for %v", token, other)
			}
		}
	}
}

func TestDamagedTokenIsRefused(t *testing.T) {
	token := Cursor{"k3-1f", 12345}.Encode("ann", "output")
	for i := range len(token) {
		for _, damaged := range []string{token[:i], token[:i] + "z" + token[i+1:], token[:i] + token[i+1:]} {
			if _, ok := Decode(damaged, "ann", "output"); ok && damaged != token {
				t.Errorf("%q was accepted in place of %q", damaged, token)
			}
		}
	}
}
