// Package conformance checks a terminal provider against the rules in docs/protocol.md.
//
// The checks launch the provider through go-plugin, and speak only the protocol and the POSIX shell language.
// The program bettershell-conformance runs the same checks outside a Go test.
package conformance

import (
	"testing"

	"github.com/bettershell-go/bettershell/conformance/internal/checks"
	"github.com/bettershell-go/bettershell/conformance/internal/harness"
)

// Test launches the provider that command runs, and makes each check a subtest named RULE/CASE.
// A check is skipped only for a capability that the provider does not declare.
func Test(t *testing.T, command ...string) {
	t.Helper()
	suite, err := harness.Start(t.Context(), command)
	if err != nil {
		t.Fatal(err)
	}
	defer suite.Close()
	harness.Each(checks.All(), func(_ int, check harness.Check) {
		t.Run(check.Name, func(t *testing.T) {
			switch result := suite.Run(t.Context(), check); result.Status {
			case harness.Failed:
				t.Error("\n" + result.Detail)
			case harness.Skipped:
				t.Skip(result.Detail)
			}
		})
	})
}
