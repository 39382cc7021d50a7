package installed

import (
	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/code"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/review"
)

// Relocate places in a settings file the review of a server or a hook, which was read as a file that holds it alone.
// Whichever hosts would read that file, it is for one.
func Relocate(report *evidence.Review, hostName, settingsFile string) {
	report.Hosts = []string{hostName}
	for i := range report.Changes {
		report.Changes[i].Hosts = report.Hosts
	}
	review.Relocate(report, func(at *evidence.Location) {
		if code.DependencyAt(at.Path) == "" {
			*at = host.FileStart(settingsFile)
		}
	})
	review.Conclude(report, evidence.Reader{})
}
