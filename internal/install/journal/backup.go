package journal

import (
	"os"
	"path/filepath"
	"time"

	"github.com/waybill-dev/waybill/internal/base/ondisk"
)

// Saved is a file or a folder to back up, with its place in the backup.
type Saved struct{ From, Place string }

// BackUp copies each to a new folder among the backups. If one fails, none is kept.
func (j *Journal) BackUp(label string, all []Saved) (dir string, err error) {
	if err := os.MkdirAll(j.Backups, 0o700); err != nil {
		return "", err
	}
	if dir, err = os.MkdirTemp(j.Backups, time.Now().UTC().Format("20060102-150405-")+label+"-"); err != nil {
		return "", err
	}
	for _, saved := range all {
		if err := ondisk.Copy(saved.From, filepath.Join(dir, saved.Place)); err != nil {
			_ = os.RemoveAll(dir)
			return "", err
		}
	}
	return dir, nil
}
