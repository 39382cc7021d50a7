package cli

import (
	"math"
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
	wholeSourcePace = pace{80, 25}
)

func collectorIsSetByUser() bool { return os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" }

func (a *app) collectAt(p pace) {
	if collectorIsSetByUser() {
		return
	}
	const runtimesFirstMB, spareMB = 4, 20
	debug.SetGCPercent(100 * p.firstMB / runtimesFirstMB)
	// While every core is busy nothing sweeps, so the cleanup can be long in coming. The limit holds the heap until then.
	debug.SetMemoryLimit(int64(p.firstMB+spareMB) << 20)
	a.afterFirstCollection = runtime.AddCleanup(new([64]byte), collectEvery, p.laterPercent)
}

func collectEvery(percent int) {
	debug.SetGCPercent(percent)
	debug.SetMemoryLimit(math.MaxInt64)
}

// makeRoomForSources comes before a command reads whole sources.
func (a *app) makeRoomForSources() {
	if collectorIsSetByUser() {
		return
	}
	const never = -1
	a.afterFirstCollection.Stop()
	collectEvery(never)
	useHugePages(wholeSourcePace.firstMB << 20)
	a.collectAt(wholeSourcePace)
}
