package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/waybill-dev/waybill/internal/base/dirs"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/host/places"
)

// File is a small file as it was read.
type File struct {
	places.Location
	Data []byte
	Info fs.FileInfo // nil if there is no file
}

// Read reads a file that is to be rewritten. It need not exist.
func Read(location places.Location) (File, error) {
	f := File{Location: location}
	info, err := os.Lstat(location.Abs())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil
	case err == nil && !info.Mode().IsRegular():
		err = errors.New("it is a link or a folder; replace it with a real file")
	case err == nil:
		f.Info = info
		f.Data, err = os.ReadFile(location.Abs())
	}
	if err != nil {
		return f, fmt.Errorf("cannot edit %s: %w", dirs.Shorten(location.Abs()), err)
	}
	return f, nil
}

// ReadAt is Read for a path.
func ReadAt(abs string) (File, error) {
	location, err := places.Locate(abs)
	if err != nil {
		return File{}, err
	}
	return Read(location)
}

// Rewrite returns the step that gives the file new content, or removes it if data is nil. An existing file keeps its mode.
func (f File) Rewrite(data []byte, perm fs.FileMode) (step Step, changes bool) {
	if (f.Info != nil) == (data != nil) && bytes.Equal(f.Data, data) {
		return step, false
	}
	fingerprint := func(data []byte) string {
		entry := snapshot.NewFile(".", data)
		entry.Perm = perm
		return ondisk.Describe([]*snapshot.Entry{entry}).Fingerprint()
	}
	if step.Location = f.Location; f.Info != nil {
		perm = f.Info.Mode().Perm()
		step.Before, step.InPlace = fingerprint(f.Data), data != nil
	}
	if data != nil {
		step.After = fingerprint(data)
		step.Fill = func(root *os.Root, name string) error {
			if err := ondisk.WriteFile(root, name, perm, bytes.NewReader(data)); err != nil || f.Info == nil {
				return err
			}
			return root.Chmod(name, perm)
		}
	}
	return step, true
}

// Action gives "create", "replace" or "remove".
func (s Step) Action() string {
	switch {
	case s.Before == "":
		return "create"
	case s.After == "":
		return "remove"
	}
	return "replace"
}
