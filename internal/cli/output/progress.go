package output

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/streamschema/registry/internal/text"
)

// Progress is a bar that is drawn only on a terminal. It is safe for concurrent use.
type Progress struct {
	out   *Printer
	label string
	// total is 0 when it is not known.
	total int64
	// format prints an amount of work.
	format func(int64) string

	mu    sync.Mutex
	done  int64
	drawn time.Time
	shown bool
}

// ByteProgress returns a bar that counts bytes up to total, which is 0 if it is not known.
func (p *Printer) ByteProgress(label string, total int64) *Progress {
	return &Progress{out: p, label: label, total: total, format: megabytes}
}

// CountProgress is [Printer.ByteProgress] for a count of anything else.
func (p *Printer) CountProgress(label string, total int64) *Progress {
	return &Progress{out: p, label: text.Printable(label), total: total, format: func(n int64) string { return fmt.Sprint(n) }}
}

func megabytes(n int64) string { return fmt.Sprintf("%.1f MB", float64(n)/1e6) }

// Add counts more work as done, and redraws the bar unless it was drawn a moment ago.
func (p *Progress) Add(n int64) {
	const width, interval = 24, 100 * time.Millisecond
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done += n
	if !p.out.terminal || time.Since(p.drawn) < interval {
		return
	}
	state := p.format(p.done)
	if p.total > 0 {
		filled := int(min(p.done, p.total) * width / p.total)
		state = fmt.Sprintf("%s%s %s/%s", strings.Repeat("█", filled), strings.Repeat("░", width-filled), state, p.format(p.total))
	}
	p.out.write("\r\x1b[K" + p.label + " " + state)
	p.drawn, p.shown = time.Now(), true
}

// Clear takes the bar away, so that something else can be printed.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown {
		p.out.write("\r\x1b[K")
		p.shown = false
	}
}
