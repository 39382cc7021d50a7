//go:build !linux

package hold

func processes() (running []process, canList bool) { return nil, false }
