// Package doctor reports on everything that is installed: is it intact, active and current?
package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/atomicfile"
	"github.com/waybill-dev/waybill/internal/base/dirs"
	"github.com/waybill-dev/waybill/internal/base/version"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/install/hold"
	"github.com/waybill-dev/waybill/internal/install/installed"
)

const acceptedVersion = 1

// accepted holds the digest with which the drift of each install was accepted.
type accepted struct {
	Version int               `json:"version"`
	Digests map[string]string `json:"digests"`
}

func loadAccepted() (a accepted, file string, err error) {
	state, err := dirs.State()
	if err != nil {
		return a, "", err
	}
	file = filepath.Join(state, "accepted.json")
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return accepted{acceptedVersion, map[string]string{}}, file, nil
	} else if err != nil || json.Unmarshal(data, &a) != nil || a.Version != acceptedVersion || a.Digests == nil {
		return accepted{}, file, fmt.Errorf("%s is damaged or from a newer waybill; delete it, or upgrade", dirs.Shorten(file))
	}
	return a, file, nil
}

// MarkAccepted quiets the drift that the user accepted, as long as the files are as they were then.
// If the record of that cannot be read, nothing is quieted.
func MarkAccepted(items []*installed.Item) {
	a, _, _ := loadAccepted()
	for _, it := range items {
		if it.Accepted = it.Integrity == compare.Differs && it.Digest != "" && a.Digests[it.Key()] == it.Digest; it.Accepted {
			it.Remedies = slices.DeleteFunc(it.Remedies, func(r evidence.Remedy) bool { return r.For == "integrity" })
		}
	}
}

// Diagnose finds and assesses what is installed. It writes only to the cache of downloads.
func Diagnose(ctx context.Context, options installed.Options) (*evidence.Diagnosis, error) {
	found, err := hold.Find(ctx, options)
	if err == nil {
		err = found.Assess(ctx, true, nil)
	}
	if err == nil {
		err = found.Require(options.Name)
	}
	if err != nil {
		return nil, err
	}
	MarkAccepted(found.Items)
	report := &evidence.Diagnosis{Header: version.Header("doctor"), Installs: []evidence.Installed{}, Leftovers: []evidence.Leftover{}}
	if options.Name == "" {
		report.Leftovers = found.Leftovers(options.Hosts)
	}
	report.UpdateTotals, report.UpdateCoverage = installed.Totals(found.Items)
	for _, it := range found.Items {
		if report.Installs = append(report.Installs, it.Installed); it.Freshness == installed.Stale {
			report.KnownUpdates++
		}
	}
	return report, nil
}

// Accept records the present drift of what is installed under options.Name, and returns those installs.
func Accept(ctx context.Context, options installed.Options) (drifted []evidence.Installed, _ error) {
	a, file, err := loadAccepted()
	if err != nil {
		return nil, err
	}
	found, err := hold.Find(ctx, options)
	if err == nil {
		err = errors.Join(found.Require(options.Name), found.Assess(ctx, false, nil))
	}
	if err != nil {
		return nil, err
	}
	for _, it := range found.Items {
		if it.Integrity == compare.Differs && it.Digest != "" {
			a.Digests[it.Key()], drifted = it.Digest, append(drifted, it.Installed)
		}
	}
	if len(drifted) == 0 {
		return nil, fmt.Errorf("%s has no changed files to accept", options.Name)
	}
	data, _ := json.MarshalIndent(a, "", "  ")
	return drifted, atomicfile.Write(file, data, 0o600)
}

// Fails reports whether there is drift that was not accepted, a load failure, a hold that does not stand or a known update.
func Fails(report *evidence.Diagnosis) bool {
	for _, it := range report.Installs {
		if it.Integrity == compare.Differs && !it.Accepted || it.Activation == installed.WillNotLoad || it.Hold != nil && it.Hold.State != hold.Held {
			return true
		}
	}
	return report.KnownUpdates > 0
}
