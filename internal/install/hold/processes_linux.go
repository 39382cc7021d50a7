package hold

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// processes lists the user's own.
func processes() (running []process, canList bool) {
	var uptime float64
	text, _ := os.ReadFile("/proc/uptime")
	if _, err := fmt.Sscan(string(text), &uptime); err != nil {
		return nil, false
	}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if info, err := os.Stat(folder); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
			continue
		}
		argv, _ := os.ReadFile(folder + "/cmdline")
		stat, _ := os.ReadFile(folder + "/stat")
		// The start is the twentieth field after the name, in hundredths of a second.
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 19 {
			ticks, _ := strconv.ParseFloat(fields[19], 64)
			running = append(running, process{strings.Split(string(argv), "\x00"), time.Now().Add(time.Duration((ticks/100 - uptime) * float64(time.Second)))})
		}
	}
	return running, true
}
