package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const megabyte = 1 << 20

func collectorIsSetByUser() bool { return os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" }

// afterCollection calls f once the next garbage collection has ended.
func afterCollection(f func()) runtime.Cleanup {
	return runtime.AddCleanup(new([64]byte), func(f func()) { f() }, f)
}

// collectLate lets most commands end without a collection.
func (a *app) collectLate() {
	if collectorIsSetByUser() {
		return
	}
	const firstMB, runtimesFirstMB, spareMB, laterPercent = 24, 4, 20, 60
	debug.SetGCPercent(100 * firstMB / runtimesFirstMB)
	// While every core is busy nothing sweeps, so the cleanup can be long in coming. The limit holds the heap until then.
	debug.SetMemoryLimit((firstMB + spareMB) * megabyte)
	a.afterFirstCollection = afterCollection(func() {
		debug.SetGCPercent(laterPercent)
		debug.SetMemoryLimit(math.MaxInt64)
	})
}

// makeRoomForSources comes before a command reads whole sources. From then on, garbage is collected when a budget is used up.
func (a *app) makeRoomForSources() {
	if collectorIsSetByUser() {
		return
	}
	const never = -1
	a.afterFirstCollection.Stop()
	debug.SetGCPercent(never)
	debug.SetMemoryLimit(budget(0, 0))
	useHugePages(80 * megabyte)
	afterCollection(renewBudget)
}

// budget returns the memory that the process may hold, given its live heap and what the runtime needs besides.
// The heap has ample room to grow while that keeps the process small, and always a seventh:
// much of it is the bytes of files, which cost a collection nothing.
func budget(live, overhead int64) int64 {
	const least, ample = 110 * megabyte, 245 * megabyte
	return max(least, min(live*8/5, ample), live+live/7+overhead)
}

func renewBudget() {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	size := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	debug.SetMemoryLimit(budget(size(0), size(1)-size(2)-size(3)-size(4)))
	afterCollection(renewBudget)
}
