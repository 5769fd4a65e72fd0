package host_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

func TestMain(m *testing.M) {
	if fault := os.Getenv(faultVariable); fault != "" {
		misbehave(fault)
		return
	}
	// The plugins go on PATH, as if they were installed.
	bin, err := os.MkdirTemp("", "bettershell-test")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(bin)
	args := []string{"build", "-buildvcs=false", "-ldflags=-w", "-o", bin + string(filepath.Separator)}
	if raceDetector() {
		args = append(args, "-race") // It shares the build cache with this test.
	}
	output, err := exec.Command("go", append(args, "../../plugins/terminal/cmd/...", "../../plugins/tools/cmd/...")...).CombinedOutput()
	if err != nil {
		panic(fmt.Sprintf("building the plugins: %v\n%s", err, output))
	}
	os.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	m.Run()
}

func raceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
