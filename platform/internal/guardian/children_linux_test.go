package guardian

import (
	"os"
	"os/exec"
	"slices"
	"testing"
)

func TestScanFindsAChildWhateverItsName(t *testing.T) {
	shell, err := exec.LookPath("bash")
	if err != nil {
		t.Fatal(err)
	}
	odd := t.TempDir() + "/a) S 1 (b"
	if err := os.Symlink(shell, odd); err != nil {
		t.Fatal(err)
	}
	child := exec.Command(odd, "-c", "read")
	stdin, err := child.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	got := scanForChildren(os.Getpid())
	_ = stdin.Close()
	_ = child.Wait() // It fails, having read nothing.
	if !slices.Equal(got, []int{child.Process.Pid}) {
		t.Errorf("got %v; want %d", got, child.Process.Pid)
	}
}
