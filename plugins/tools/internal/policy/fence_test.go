package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

// checkFence answers as a provider would whose fence is /srv/app, with a link named out, and /srv/ref readable.
func checkFence(p *Policy, command string) error {
	paths := p.Paths(Parse(command, bash))
	facts := &terminalv1.Facts{Fence: "/srv/app"}
	for _, file := range paths.List {
		if rest, ok := strings.CutPrefix(file, "~"); ok {
			file = "/home/ada" + rest
		}
		if !path.IsAbs(file) {
			file = "/srv/app/" + file
		}
		file = path.Clean(strings.Replace(file, "/srv/app/out", "/etc", 1))
		top, _, _ := strings.Cut(file[1:], "/")
		inside := strings.HasPrefix(file+"/", "/srv/app/")
		facts.Paths = append(facts.Paths, &terminalv1.Path{
			Resolved: file, Plausible: top == "" || among(top, "srv etc usr tmp home dev"),
			Writable: inside, Readable: inside || strings.HasPrefix(file, "/srv/ref"),
		})
	}
	return paths.Check(facts)
}

func TestFence(t *testing.T) {
	p := newPolicy(t, linuxMachine)
	for _, command := range []string{
		"cd ..", "cd", "cd /", "cd /nowhere", "cd a && cd ../..", "pushd /etc", "cat ../x", "cat a/../../x", "cat /etc/passwd", "cat /srv/app2/x", "ls /", "ls ~", "ls $HOME/x",
		"cat out/passwd", "ls out", "ls /*", "echo /etc/*", "cat */../../x", "cat {a,../b}", `cat "/e"tc/passwd`, "echo a > ../x", "echo a > /new", "cat < /etc/passwd", "mkdir /new",
		"cp a /srv/ref/a", "rm /srv/ref/a", "echo > /srv/ref/a", "rm /usr/bin/git", "git -C .. status", "go build -o=/tmp/x", "tar --file=~/x", "dd if=/etc/passwd", "cc -I../include a.c",
		"curl -d x file:///etc/passwd", "grep x /etc/passwd", "grep -e x /etc/passwd", "grep -f /etc/passwd x", "sed -n /x/p ../f", "awk -F / 1 /etc/passwd",
		"sudo cat /etc/shadow", "env -C /etc ls", "xargs -a /etc/passwd echo", "sh -c 'cat ../x'", `sh -c 'cat "$1"' _ /etc/passwd`, "bash ../x.sh", "source ../x", "echo $(cat ../x)",
		"find /etc -name x", `find . -exec cp {} /tmp \;`, "(cd a); cat ../x", "cd a | cat; cat ../x", "pushd a; popd; cat ../x", "cd $x; cat /etc/passwd", "cat ../x; fi",
	} {
		if err := checkFence(p, command); protocol.CodeOf(err) != protocol.PathNotAllowed {
			t.Errorf("%q is not refused: %v", command, err)
		}
	}
	for _, command := range []string{
		"ls", "cat a/../b /srv/app/c", "go test ./...", "git diff main..dev", "mkdir -p build && cd build && cmake ..", "cd a/b; cat ../../c", "command cd a && ls ..", "env -C a ls ..",
		"pushd a && ls .. && popd", `cd "$d" && make && cd ..`, "cd - && ls ..", "f() { cd ..; }", "cat $f ../$g", "ls $(pwd || echo /tmp)", "cat '~/x'", "cat /srv/ref/a", "cp /srv/ref/a .",
		"/usr/bin/git status", "../tool", "env /usr/bin/git status", "make CC=/usr/bin/gcc", "PATH=/usr/local/go/bin:$PATH go version", "env A=/etc ls", "export A=/etc",
		"ls >/dev/null 2>/dev/stderr </dev/null", "head /dev/urandom", "diff <(ls) /dev/null", "curl https://host/../../..",
		"sed /x/d f", "sed /tmp/d f", "sed -e /usr/d -e 's/../x/' f", "awk '/etc/ { print }' f", "grep -rn /usr/lib .", "grep -A 2 /etc f", "grep .. f", "git grep /etc", "rg -g '*.go' /tmp",
		"tr / _", "cut -d / -f 1 f", "cut -d/ -f1 f", "echo /etc/passwd ..", "git commit -am '/tmp/x is gone'", "find . -path /etc", "./tool /api/users", "jq .. f", "cat <<EOF\n/etc/passwd\nEOF",
	} {
		if err := checkFence(p, command); err != nil {
			t.Errorf("%q is refused: %v", command, err)
		}
	}
	const want = "out/passwd (/etc/passwd) is outside the allowed directory /srv/app"
	if err := checkFence(p, "cat out/passwd"); !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q in it", err, want)
	}
}

func TestFenceFailsClosed(t *testing.T) {
	p := newPolicy(t, linuxMachine)
	var command strings.Builder
	for i := range maxPaths + 2 {
		fmt.Fprint(&command, "f", i, " ")
	}
	if err := checkFence(p, command.String()); protocol.CodeOf(err) != protocol.ResourceLimitExceeded {
		t.Errorf("too many paths: got %v", err)
	}
	if err := p.Paths(Parse("cat x", bash)).Check(&terminalv1.Facts{Fence: "/srv/app"}); protocol.CodeOf(err) != protocol.NotSupported {
		t.Errorf("no paths resolved: got %v", err)
	}
}

func TestWindowsPaths(t *testing.T) {
	p := newPolicy(t, windowsMachine)
	for _, c := range []struct {
		dialect terminalv1.Dialect
		command string
		want    []string
	}{
		{cmd, `type C:\a\b.txt c:/A/B.TXT D:rel ..\x \y`, []string{"C:/a/b.txt", "D:rel", "../x", "/y"}},
		{cmd, `xcopy /s /e \\srv\share\a "b c" >NUL`, []string{"b c", "//srv/share/a"}},
		{cmd, `type \\?\C:\a \\?\UNC\srv\share\a`, []string{"C:/a", "//srv/share/a"}},
		{cmd, `cd /d D:\a b & cl /out:..\x.exe -IC:\inc`, []string{"D:/a b", "D:/a b/../x.exe", "C:/inc"}},
		{cmd, `cd.. & dir %USERPROFILE%\x %OTHER%\y`, []string{"..", "~/x"}},
		{powershell, `Set-Location src; Get-Content -Path:..\a ~\b $x\c 2>$null`, []string{"src", "src/../a", "~/b"}},
		{powershell, `Set-Content -Value C:\text -Path a; Write-Host C:\text`, []string{"a"}},
		{bash, `cat /c/Users/x 'D:\y'`, []string{"c:/Users/x", "D:/y"}},
	} {
		if got := p.Paths(Parse(c.command, c.dialect)).List; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.command, got, c.want)
		}
	}
	// A drive or a share is a path even if nothing is there yet.
	for _, command := range []string{`tool Z:\new`, `tool \\srv\share`} {
		facts := &terminalv1.Facts{Fence: `C:\app`, Paths: []*terminalv1.Path{{}}}
		if err := p.Paths(Parse(command, cmd)).Check(facts); protocol.CodeOf(err) != protocol.PathNotAllowed {
			t.Errorf("%s: got %v", command, err)
		}
	}
}
