package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// pace says when garbage is collected: first at a size of heap, and then whenever it has grown by a share.
type pace struct{ firstMB, laterPercent int }

var (
	// usualPace lets most commands end without a collection.
	usualPace = pace{24, 60}
	// wholeSourcePace is for commands that hold whole sources. Much of their heap is the bytes of files, which cost a collection nothing.
	wholeSourcePace = pace{80, 40}
)

func collectorIsSetByUser() bool { return os.Getenv("GOGC") != "" }

func (a *app) collectAt(p pace) {
	if collectorIsSetByUser() {
		return
	}
	const runtimesFirstMB = 4
	a.afterFirstCollection.Stop()
	debug.SetGCPercent(100 * p.firstMB / runtimesFirstMB)
	a.afterFirstCollection = runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, p.laterPercent)
}

// makeRoomForSources comes before a command reads whole sources.
func (a *app) makeRoomForSources() {
	if collectorIsSetByUser() {
		return
	}
	a.afterFirstCollection.Stop()
	debug.SetGCPercent(-1)
	useHugePages(wholeSourcePace.firstMB << 20)
	a.collectAt(wholeSourcePace)
}
