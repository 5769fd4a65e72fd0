// Package approvals keeps the "always allow" rules in a file that several hosts share.
package approvals

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const (
	version = 1
	// lockWait bounds the wait for another host's save, in case that host is stopped in the middle of it.
	lockWait  = 10 * time.Second
	lockRetry = 2 * time.Millisecond
)

// A File is the path of a rules file. A missing file has no rules.
type File string

// Default returns the user's file.
func Default() (File, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("there is no place for saved rules: %w", err)
	}
	return File(filepath.Join(dir, "bettershell", "approvals.json")), nil
}

type document struct {
	Version int      `json:"version"`
	Rules   []string `json:"rules"`
}

// Load returns the rules.
func (f File) Load() ([]string, error) {
	data, err := f.Read()
	if err != nil {
		return nil, err
	}
	return f.Decode(data)
}

// Read returns the file's content. It needs no lock, because the file is only ever replaced whole.
func (f File) Read() ([]byte, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Appendf(nil, `{"version": %d}`, version), nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the saved rules: %w", err)
	}
	return data, nil
}

// Decode returns the rules in what Read gave.
func (f File) Decode(data []byte) ([]string, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var doc document
	// A newer file may have rules of another shape, so its version is looked at before the error.
	err := json.Unmarshal(data, &doc)
	if doc.Version > version {
		return nil, fmt.Errorf("%s has version %d, and this BetterShell reads only version %d. "+
			"It is left as it is: upgrade BetterShell, or move the file away", f, doc.Version, version)
	}
	if err == nil {
		err = checkWhole(data, doc)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w). It is left as it is: mend it, or move it away", f, err)
	}
	return doc.Rules, nil
}

// checkWhole refuses a file that holds something that the next save would drop.
func checkWhole(data []byte, doc document) error {
	if doc.Version != version {
		return fmt.Errorf(`it lacks "version": %d`, version)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(new(document))
}

// Update replaces the rules by what change makes of them, and returns those. No other host saves meanwhile.
func (f File) Update(change func(rules []string) ([]string, error)) ([]string, error) {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return nil, fmt.Errorf("cannot save the rules: %w", err)
	}
	// The system releases this lock when its holder dies. The lock's file stays: removing it would let two hold it.
	lock := flock.New(string(f) + ".lock")
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("cannot lock %s to save the rules: %w", lock.Path(), err)
	}
	defer lock.Close()

	before, err := f.Load()
	if err != nil {
		return nil, err
	}
	after, err := change(slices.Clone(before))
	if err != nil || slices.Equal(before, after) {
		return after, err
	}
	if err := f.replace(after); err != nil {
		return nil, fmt.Errorf("cannot save the rules: %w", err)
	}
	return after, nil
}

func (f File) replace(rules []string) error {
	target := string(f)
	if linked, err := filepath.EvalSymlinks(target); err == nil {
		target = linked // a link into the user's dotfiles stays one
	}
	// One name serves under the lock, so killed saves leave no more than one such file.
	temporary := target + ".tmp"
	if err := os.Remove(temporary); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(file)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err = errors.Join(encoder.Encode(document{version, append([]string{}, rules...)}), file.Sync(), file.Close())
	if err == nil {
		err = rename(temporary, target)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	return nil
}

// rename tries again for a moment, because Windows will not replace a file that another host is reading.
func rename(from, to string) error {
	err := os.Rename(from, to)
	for tries := 0; errors.Is(err, fs.ErrPermission) && tries < 100; tries++ {
		time.Sleep(lockRetry)
		err = os.Rename(from, to)
	}
	return err
}
