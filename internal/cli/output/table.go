package output

import (
	"strings"
	"unicode/utf8"

	"github.com/streamschema/registry/internal/text"
)

// Table prints rows in columns, under a header.
func (p *Printer) Table(header []string, rows [][]string) {
	styled := [][]Span{inStyle(Faint, header)}
	for _, row := range rows {
		styled = append(styled, inStyle(Plain, row))
	}
	p.columns("", styled)
}

func inStyle(s Style, cells []string) []Span {
	spans := make([]Span, len(cells))
	for i, cell := range cells {
		spans[i] = s.Span(cell)
	}
	return spans
}

// columns pads cells so that they line up. A very wide cell shifts the rest of its own row, and
// does not widen the column for the other rows.
func (p *Printer) columns(indent string, rows [][]Span) {
	const widestColumn, gap = 48, 2
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(cell.width(), widestColumn))
		}
	}
	for _, row := range rows {
		line := []Span{{Plain, indent}}
		for i, cell := range row {
			padding := max(widths[i]-cell.width(), 0) + gap
			line = append(line, cell, Span{Plain, strings.Repeat(" ", padding)})
		}
		p.Spans(line...)
	}
}

func (s Span) width() int { return utf8.RuneCountInString(text.Printable(s.text)) }
