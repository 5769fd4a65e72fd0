//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed dsh.mjs
var dshDriver string

// besideDSH compares with DSH's own bash tools, which the same client drives.
func besideDSH(b *bench) ([]row, error) {
	if _, err := os.Stat(filepath.Join(b.dsh, "node_modules", "@deepseek-ai", "dsh")); err != nil {
		return nil, fmt.Errorf("%w: run `pnpm install` in %s", errSkipped, b.dsh)
	}
	if exec.Command("node", "--eval", "process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)").Run() != nil {
		return nil, fmt.Errorf("%w: DSH needs Node 22 or later on PATH", errSkipped)
	}
	a, err := b.mcp("", "main")
	if err != nil {
		return nil, err
	}
	trials := []trial{a.echo("main"), a.echo("")}
	for _, tool := range []string{"persistent", "single"} {
		// Evaluated text finds its imports from the current directory.
		cmd := exec.Command("node", "--input-type=module", "--eval", dshDriver, tool, b.dir)
		cmd.Dir = b.dsh
		c, err := b.connect(cmd)
		if err != nil {
			return nil, err
		}
		trials = append(trials, timed(func() error {
			var output string
			err := c.request("bash", object{"command": "echo hi"}, &output)
			if err == nil && strings.TrimSpace(output) != "hi" {
				return fmt.Errorf("DSH's %s bash gave %q", tool, output)
			}
			return err
		}))
	}
	t, err := medians(50, trials...)
	return []row{
		{"`echo` in a session", ms(t[0]), ms(t[2]), "DSH's persistent `bash`", times(1.0 / 50)},
		{work: "A single `echo`", figure: ms(t[1]), floor: ms(t[3]), beside: "DSH's `bash`"},
	}, err
}
