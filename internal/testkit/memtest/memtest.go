// Package memtest measures what code allocates, so that a test can bound a cost without timing it.
package memtest

import "runtime"

// Allocated returns the bytes that the whole process allocates while fn runs.
func Allocated(fn func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fn()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}
