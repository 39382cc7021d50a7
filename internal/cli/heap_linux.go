package cli

import (
	"bytes"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// useHugePages has the next size bytes of heap come in huge pages, where the kernel gives them only on request.
// Page faults are otherwise a fifth of a small review. The request is made for a block that is never touched, and outlasts it.
func useHugePages(size int) {
	if setting, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled"); bytes.Contains(setting, []byte("[madvise]")) {
		_ = unix.Madvise(make([]byte, size), unix.MADV_HUGEPAGE)
		runtime.GC()
	}
}
